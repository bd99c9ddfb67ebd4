#include "simulator/values/integer_cube.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "base/arithmetic.h"
#include "simulator/values/blocks.h"
#include "simulator/values/gemm.h"
#include "simulator/values/integer_gemm.h"

namespace kiln::simulator {
namespace {

using tile::Parameter;

constexpr int64_t kBlock = kGemmBlock;

int32_t WrappingAdd(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) + static_cast<uint32_t>(b));
}

template <typename Element>
Element* RowOf(const Array& matrix, int64_t row, int64_t column) {
  return reinterpret_cast<Element*>(BlockOf(matrix, row, column).data);
}

}  // namespace

void MmadIntegers(const tile::Issue& issue, const Arrays& arrays) {
  const auto [m, n, k, unused] = issue.extents;
  IntegerGemm(m, RoundUp(n, kBlock), k, issue.parameters[Parameter::kAccumulate] != 0, arrays);
}

void StoreIntegers(const tile::Issue& issue, const Arrays& arrays) {
  const auto zero_point = static_cast<float>(issue.parameters[Parameter::kZeroPoint]);
  for (int64_t column = 0; column < issue.extents[1]; column += kBlock) {
    const int64_t columns = std::min(kBlock, issue.extents[1] - column);
    if (arrays.size() == 2) {
      CopyPlane(issue.extents[0], columns, BlockOf(arrays[0], 0, column),
                BlockOf(arrays[1], 0, column));
      continue;
    }
    std::array<int32_t, kBlock> bias{};
    std::copy_n(RowOf<const int32_t>(arrays[2], 0, column), columns, bias.begin());
    for (int64_t row = 0; row < issue.extents[0]; ++row) {
      std::array<int32_t, kBlock> sums;
      std::transform(bias.begin(), bias.end(), RowOf<const int32_t>(arrays[1], row, column),
                     sums.begin(), WrappingAdd);
      if (arrays.size() < 4) {
        std::copy_n(sums.begin(), columns, RowOf<int32_t>(arrays[0], row, column));
        continue;
      }
      std::transform(sums.begin(), sums.begin() + columns, RowOf<const float>(arrays[3], 0, column),
                     RowOf<int8_t>(arrays[0], row, column), [&](int32_t sum, float scale) {
                       const float value = std::rint(static_cast<float>(sum) * scale) + zero_point;
                       return static_cast<int8_t>(
                           std::isnan(value) ? 0 : std::clamp<float>(value, INT8_MIN, INT8_MAX));
                     });
    }
  }
}

}  // namespace kiln::simulator
