// The product with weights that stay integer codes in device memory.
#ifndef KILN_IR_OPS_PACKED_MATMUL_H_
#define KILN_IR_OPS_PACKED_MATMUL_H_

#include <cstdint>

#include "ir/op_schema.h"

namespace kiln::ir::ops {

// packed_matmul(a, words, scales, zeros?): [..., K] x [K, N], with sums in float32.
//
// `words` is i32[K / (32 / bits), N], rounded up. Each holds the signed codes of neighbouring rows,
// the first in its lowest bits. `scales` and `zeros` are floats, with a row for each `group` rows
// of the weights. A weight is (code - zero) * scale, which a kernel may round to a's type.
extern const OpSchema kPackedMatMul;
struct PackedMatMulAttributes {
  int64_t bits = 8;   // 4 or 8.
  int64_t group = 0;  // A power of two from kLeastGroup on, or 0 if all rows share their scales.
  void Fields(auto&& visit) {
    visit("bits", bits);
    visit("group", group);
  }
  int64_t per_word() const { return 32 / bits; }
};
inline constexpr int64_t kLeastGroup = 16;

// The words for an i8[K, N] of codes.
absl::StatusOr<Tensor> PackCodes(const Tensor& codes, int64_t bits);

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_PACKED_MATMUL_H_
