#include "simulator/values/gemm.h"

#include <algorithm>

#include "simulator/values/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/values/gemm.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, so that each pass sees them.
#include "hwy/highway.h"
#include "simulator/values/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace kiln::simulator::HWY_NAMESPACE {
namespace {

static_assert(kGemmBlock == kSimdFloats);

// Sums held in registers at once: three quarters of them.
constexpr int kSums = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 24 : 12;
constexpr int kWidest = kSums / 6;

constexpr int64_t ColumnOffset(int64_t column, int64_t block_stride) {
  return column / kGemmBlock * block_stride + column % kGemmBlock;
}

// kRows rows by kVectors vectors of the result, from (row, column).
template <int kRows, int kVectors, DType kB = DType::kF32>
HWY_NOINLINE void Patch(const GemmProblem& p, int64_t row, int64_t column) {
  V sums[kRows][kVectors];
  constexpr int64_t kSize = ir::SizeOf(kB);
  const std::byte* b[kVectors];
  float* c[kVectors];
  const int64_t c_row_stride = p.c_row_stride;
#pragma GCC unroll 8
  for (int v = 0; v < kVectors; ++v) {
    b[v] = p.b + ColumnOffset(column + v * kLanes, p.b_block_stride) * kSize;
    c[v] = p.c + ColumnOffset(column + v * kLanes, p.c_block_stride) + row * c_row_stride;
#pragma GCC unroll 12
    for (int r = 0; r < kRows; ++r) {
      sums[r][v] = p.accumulate ? hn::LoadU(kD, c[v] + r * c_row_stride) : hn::Zero(kD);
    }
  }
  const float* a_block = p.a + row * kGemmBlock;
  for (int64_t first = 0; first < p.k; first += kGemmBlock, a_block += p.a_block_stride) {
    const float* const end = a_block + std::min(kGemmBlock, p.k - first);
    int64_t at = first * kGemmBlock;
#pragma GCC unroll 2
    for (const float* a = a_block; a != end; ++a, at += kGemmBlock) {
      V terms[kVectors];
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) terms[v] = LoadAs<kB>(b[v] + at * kSize);
#pragma GCC unroll 12
      for (int r = 0; r < kRows; ++r) {
        const V factor = hn::Set(kD, a[r * kGemmBlock]);
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::MulAdd(factor, terms[v], sums[r][v]);
      }
    }
  }
#pragma GCC unroll 8
  for (int v = 0; v < kVectors; ++v) {
#pragma GCC unroll 12
    for (int r = 0; r < kRows; ++r) hn::StoreU(sums[r][v], kD, c[v] + r * c_row_stride);
  }
}

// The rows from `row` to `end`. A last patch of very few rows cannot keep the multipliers busy, so
// the rows before it are cut shorter too.
template <int kRows, int kVectors>
void Panel(const GemmProblem& p, int64_t row, int64_t end, int64_t column) {
  constexpr int kNext = kRows * 2 / 3;
  for (; end - row >= kRows; row += kRows) {
    const int64_t after = end - row - kRows;
    if (kNext > 1 && after > 0 && after < kNext / 2) break;
    Patch<kRows, kVectors>(p, row, column);
  }
  if constexpr (kNext > 0) {
    if (row < end) Panel<kNext, kVectors>(p, row, end, column);
  }
}

template <int kVectors>
void Columns(const GemmProblem& p, int64_t rows, int64_t column) {
  for (; p.n - column >= kVectors * kLanes; column += kVectors * kLanes) {
    Panel<std::min(kSums / kVectors, 12), kVectors>(p, 0, rows, column);
  }
  if constexpr (kVectors > 1) Columns<kVectors - 1>(p, rows, column);
}

// The last kRows rows. They are few, so each patch takes many columns.
template <int kRows, int kVectors, DType kB>
void LastRows(const GemmProblem& p, int64_t column) {
  for (; p.n - column >= kVectors * kLanes; column += kVectors * kLanes)
    Patch<kRows, kVectors, kB>(p, p.m - kRows, column);
  if constexpr (kVectors > 1) LastRows<kRows, kVectors / 2, kB>(p, column);
}

}  // namespace

void Gemm(const GemmProblem& problem) {
  const int64_t rest = problem.m % 6 % 4;
  if (rest < problem.m) Columns<kWidest>(problem, problem.m - rest, 0);
  WithCoreFloat(problem.b_dtype, [&]<DType kB>() HWY_ATTR {
    if (rest == 1) LastRows<1, 8, kB>(problem, 0);
    if (rest == 2) LastRows<2, 4, kB>(problem, 0);
    if (rest == 3) LastRows<3, kWidest, kB>(problem, 0);
  });
}

}  // namespace kiln::simulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::simulator {

HWY_EXPORT(Gemm);

void Gemm(const GemmProblem& problem) { HWY_DYNAMIC_DISPATCH(Gemm)(problem); }

}  // namespace kiln::simulator
#endif
