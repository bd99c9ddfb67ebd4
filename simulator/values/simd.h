// The inner loops on floats, compiled for each instruction set and chosen at run time.
#ifndef KILN_SIMULATOR_VALUES_SIMD_H_
#define KILN_SIMULATOR_VALUES_SIMD_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/dtype.h"
#include "ir/scalar_op.h"

namespace kiln::simulator {

// No loop takes more floats at once than this.
inline constexpr int64_t kSimdFloats = 16;

// The instruction set that the loops run with.
const char* SimdName();
// Holds the process to "avx2" or to "none". Gives false for any other text but an empty one.
bool LimitSimd(std::string_view limit);

// `count` rows of `length` elements, which start `stride` elements apart.
struct Rows {
  int64_t count = 0;
  int64_t length = 0;
  int64_t stride = 0;
};

// Between rows of a float type and packed rows of floats.
void Widen(ir::DType dtype, const std::byte* source, Rows rows, float* packed);
void Narrow(const float* packed, ir::DType dtype, std::byte* target, Rows rows);

// Whether one of the floats is finite, but too large for a 16-bit `dtype`. False for other types.
bool Overflows(const float* values, int64_t count, ir::DType dtype);

// Any op that takes floats, but kCast. A bool is 0 or 1. `count` is a multiple of kSimdFloats, and
// `out` may be one of the operands.
void ApplyFloats(ir::ScalarOp op, const float* a, const float* b, const float* c, float* out,
                 int64_t count);

// Packs rows of kSimdFloats sums, adding one row of bias and scaling what is then negative.
void FinishSums(const float* sums, Rows rows, const float* bias,
                std::optional<float> negative_slope, float* packed);

// The same, straight into rows of a float type. Gives whether one of them overflowed.
bool StoreSums(const float* sums, Rows rows, const float* bias, std::optional<float> negative_slope,
               ir::DType dtype, std::byte* target, int64_t target_stride);

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_VALUES_SIMD_H_
