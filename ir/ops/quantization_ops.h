// Between real numbers and their integer codes. All inputs broadcast. These ops mark where products
// can be done in integers; the pass lower_quantization leaves none of them.
#ifndef KILN_IR_OPS_QUANTIZATION_OPS_H_
#define KILN_IR_OPS_QUANTIZATION_OPS_H_

#include "absl/status/statusor.h"
#include "ir/formula.h"
#include "ir/op_schema.h"

namespace kiln::ir::ops {

// quantize(x, scale, zero): round(x / scale) + zero, saturated to the type of `zero`.
extern const OpSchema kQuantize;

// dequantize(x, scale, zero): (x - zero) * scale, in the type of `scale`.
extern const OpSchema kDequantize;

// What one of them computes, as an elementwise op on the same inputs.
absl::StatusOr<Formula> QuantizationFormula(const OpSchema& op, const OpCall& call);

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_QUANTIZATION_OPS_H_
