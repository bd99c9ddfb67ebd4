#include "simulator/values/integer_gemm.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/arithmetic.h"
#include "simulator/values/blocks.h"
#include "simulator/values/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/values/integer_gemm.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, so that each pass sees them.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace kiln::simulator::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using D = hn::CappedTag<int32_t, kGemmBlock>;
using V = hn::Vec<D>;

constexpr D kD;
constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(kD));
constexpr int kWidest = HWY_TARGET == HWY_AVX3 ? 4 : 2;
constexpr int kTallest = 5;
constexpr int64_t kByteBlock = 2 * kGemmBlock;

// The pieces hold two neighbouring terms of a sum in each word, as halves. B's fits the first-level
// cache.
constexpr int64_t kPairs = 64;
constexpr int64_t kWidth = 64;
constexpr int64_t kHeight = int64_t{50} * kTallest;

// Adds the products of the low halves and of the high ones.
template <bool kVnni>
HWY_INLINE V AddDots(V sum, V a, V b) {
#if HWY_TARGET == HWY_AVX3
  // Highway has no target for the processors that add only this instruction.
  if constexpr (kVnni) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
#endif
#if HWY_TARGET == HWY_SCALAR
  const auto low = [](V x) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(x)); };
  return hn::Add(
      sum, hn::Add(hn::Mul(low(a), low(b)), hn::Mul(hn::ShiftRight<16>(a), hn::ShiftRight<16>(b))));
#else
  const hn::Repartition<int16_t, D> halves;
  V other = hn::Zero(kD);
  const V some = hn::ReorderWidenMulAccumulate(kD, hn::BitCast(halves, a), hn::BitCast(halves, b),
                                               hn::Zero(kD), other);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(some, other));
#endif
}

// Each row takes kPairs words. The terms past `depth` are whatever the block holds.
void PackA(const Array& a, int64_t row, int64_t first, int64_t rows, int64_t depth,
           int16_t* piece) {
  const hn::CappedTag<int16_t, kByteBlock> halves;
  const hn::Rebind<int8_t, decltype(halves)> bytes;
  for (int64_t at = 0; at < depth; at += kByteBlock) {
    const auto* source = reinterpret_cast<const int8_t*>(BlockOf(a, row, first + at).data);
    for (int64_t r = 0; r < rows; ++r) {
      for (size_t i = 0; i < kByteBlock; i += hn::Lanes(halves)) {
        hn::StoreU(hn::PromoteTo(halves, hn::LoadU(bytes, source + r * a.strides[0] + i)), halves,
                   piece + r * 2 * kPairs + at + i);
      }
    }
  }
}

// Each pair of rows takes kWidth words. An odd row is paired with zeros.
void PackB(const Array& b, int64_t first, int64_t column, int64_t depth, int64_t columns,
           int32_t* piece) {
  const hn::Rebind<int8_t, D> bytes;
  const int64_t stride = b.strides[0];
  for (int64_t c = 0; c < columns; c += kLanes) {
    const auto* source = reinterpret_cast<const int8_t*>(BlockOf(b, first, column + c).data);
    const auto row = [&](int64_t r) HWY_ATTR {
      return hn::PromoteTo(kD, hn::LoadU(bytes, source + r * stride));
    };
    for (int64_t r = 0; r < depth; r += 2) {
      const V high = r + 1 < depth ? hn::ShiftLeft<16>(row(r + 1)) : hn::Zero(kD);
      hn::StoreU(hn::Or(hn::And(row(r), hn::Set(kD, 0xFFFF)), high), kD,
                 piece + r / 2 * kWidth + c);
    }
  }
}

struct Pieces {
  const int16_t* a;
  const int32_t* b;
  int64_t pairs;
  int64_t rows;
  int64_t columns;
  int32_t* c;
  int64_t c_row_stride;
  int64_t c_block_stride;
  bool accumulate;
};

template <int kRows, int kVectors, bool kVnni>
HWY_NOINLINE void Patch(const Pieces& p, int64_t row, int64_t column) {
  V sums[kRows][kVectors];
  int32_t* c[kVectors];
  const int64_t stride = p.c_row_stride;
#pragma GCC unroll 4
  for (int v = 0; v < kVectors; ++v) {
    const int64_t at = column + v * kLanes;
    c[v] = p.c + at / kGemmBlock * p.c_block_stride + at % kGemmBlock + row * stride;
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r)
      sums[r][v] = p.accumulate ? hn::LoadU(kD, c[v] + r * stride) : hn::Zero(kD);
  }
  const int16_t* a = p.a + row * 2 * kPairs;
  const int32_t* b = p.b + column;
  for (const int16_t* const end = a + 2 * p.pairs; a != end; a += 2, b += kWidth) {
    V terms[kVectors];
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) terms[v] = hn::LoadU(kD, b + v * kLanes);
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r) {
      int32_t pair = 0;
      std::memcpy(&pair, a + 2 * kPairs * r, sizeof pair);
      const V factor = hn::Set(kD, pair);
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) sums[r][v] = AddDots<kVnni>(sums[r][v], factor, terms[v]);
    }
  }
#pragma GCC unroll 4
  for (int v = 0; v < kVectors; ++v) {
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r) hn::StoreU(sums[r][v], kD, c[v] + r * stride);
  }
}

template <int kRows, int kVectors>
void Panel(const Pieces& p, int64_t row, int64_t column) {
#if HWY_TARGET == HWY_AVX3
  static const bool kVnni = __builtin_cpu_supports("avx512vnni");
  for (; kVnni && p.rows - row >= kRows; row += kRows) Patch<kRows, kVectors, true>(p, row, column);
#endif
  for (; p.rows - row >= kRows; row += kRows) Patch<kRows, kVectors, false>(p, row, column);
  if constexpr (kRows > 1) Panel<kRows - 1, kVectors>(p, row, column);
}

template <int kVectors>
void Columns(const Pieces& p, int64_t column) {
  for (; p.columns - column >= kVectors * kLanes; column += kVectors * kLanes)
    Panel<kTallest, kVectors>(p, 0, column);
  if constexpr (kVectors > 1) Columns<kVectors / 2>(p, column);
}

}  // namespace

void IntegerGemm(int64_t m, int64_t n, int64_t k, bool accumulate, const Arrays& arrays) {
  alignas(64) std::array<int16_t, kHeight * 2 * kPairs> a;
  alignas(64) std::array<int32_t, kPairs * kWidth> b;
  for (int64_t row = 0; row < m; row += kHeight) {
    for (int64_t first = 0; first < std::max<int64_t>(k, 1); first += 2 * kPairs) {
      const int64_t rows = std::min(kHeight, m - row);
      const int64_t depth = std::min(2 * kPairs, k - first);
      PackA(arrays[1], row, first, rows, depth, a.data());
      for (int64_t column = 0; column < n; column += kWidth) {
        const int64_t columns = std::min(kWidth, n - column);
        PackB(arrays[2], first, column, depth, columns, b.data());
        Columns<kWidest>({a.data(), b.data(), CeilDiv(depth, 2), rows, columns,
                          reinterpret_cast<int32_t*>(BlockOf(arrays[0], row, column).data),
                          arrays[0].strides[0], arrays[0].strides[1], accumulate || first > 0},
                         0);
      }
    }
  }
}

}  // namespace kiln::simulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::simulator {

HWY_EXPORT(IntegerGemm);

void IntegerGemm(int64_t m, int64_t n, int64_t k, bool accumulate, const Arrays& arrays) {
  HWY_DYNAMIC_DISPATCH(IntegerGemm)(m, n, k, accumulate, arrays);
}

}  // namespace kiln::simulator
#endif
