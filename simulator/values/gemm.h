// The product of two float32 matrices that lie in blocks of 16 columns.
#ifndef KILN_SIMULATOR_VALUES_GEMM_H_
#define KILN_SIMULATOR_VALUES_GEMM_H_

#include <cstddef>
#include <cstdint>

#include "ir/dtype.h"

namespace kiln::simulator {

inline constexpr int64_t kGemmBlock = 16;
inline constexpr int64_t kFewRows = 3;

// Element (r, c) of a factor is at r * 16 + (c / 16) * block_stride + c % 16.
struct GemmProblem {
  int64_t m = 0;
  int64_t n = 0;  // A multiple of 16.
  int64_t k = 0;
  const float* a = nullptr;
  int64_t a_block_stride = 0;
  const std::byte* b = nullptr;
  ir::DType b_dtype = ir::DType::kF32;  // It may have 16 bits if m is at most kFewRows.
  int64_t b_block_stride = 0;
  float* c = nullptr;
  int64_t c_row_stride = 0;
  int64_t c_block_stride = 0;
  bool accumulate = false;
};

// Each sum takes its terms in order. It is fastest when b fits the first-level cache.
void Gemm(const GemmProblem& problem);

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_VALUES_GEMM_H_
