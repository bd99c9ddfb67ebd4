#include "kernels/range/tiling.h"

#include <algorithm>

#include "base/status.h"
#include "ir/ops/shape_ops.h"
#include "ir/tile/expr.h"
#include "ir/tile/isa.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/walk/tiling.h"

namespace kiln::kernels::range {

int64_t Capacity(const tile::Chip& chip) {
  constexpr int64_t kBytesPerElement = 64;
  return RoundDown(RoomForTiles(chip, tile::Memory::kUB) / kBytesPerElement,
                   tile::kOnChipAlignment);
}

namespace {

absl::StatusOr<Tiling> Tile(const Context& context) {
  const ir::TensorType& y = context.output();
  // The scalar unit makes i64, an element at a time.
  const double cycles_each = y.dtype == ir::DType::kI64 ? 16 : 0.2;
  const int64_t cores = CoresFor(static_cast<double>(y.elements()) * cycles_each, context.chip);
  const int64_t tile =
      Balanced(CeilDiv(y.elements(), cores), Capacity(context.chip), tile::kOnChipAlignment);
  Tiling tiling{0, std::clamp<int64_t>(CeilDiv(y.elements(), tile), 1, cores),
                Pack(RangeTiling<int64_t>{y.elements(), tile})};
  for (const size_t input : {0, 2}) {
    const ir::Tensor& number = *context.call.inputs[input].value;
    tiling.data.push_back(ir::IsFloat(y.dtype)
                              ? tile::WordOf(static_cast<float>(number.ToDoubles()[0]))
                              : number.ToInts()[0]);
  }
  return tiling;
}

}  // namespace

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "range", .tile = Tile, .keys = FirstKeys<1>, .op = &ir::ops::kRange},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::range
