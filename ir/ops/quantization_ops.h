// Between real numbers and their integer codes. All inputs broadcast. These ops mark where products
// can be done in integers; the pass lower_quantization leaves no quantize or dequantize.
#ifndef KILN_IR_OPS_QUANTIZATION_OPS_H_
#define KILN_IR_OPS_QUANTIZATION_OPS_H_

#include "absl/status/statusor.h"
#include "ir/formula.h"
#include "ir/op_schema.h"

namespace kiln::ir::ops {

// quantize(x, scale, zero): round(x / scale) + zero, saturated to the integer type of `zero`.
extern const OpSchema kQuantize;

// dequantize(x, scale, zero): (x - zero) * scale, in the type of `scale`.
extern const OpSchema kDequantize;

// dynamic_quantize(x): for f32, ONNX's DynamicQuantizeLinear with signed codes. Its results are the
// i8 codes, the f32[] scale and the i8[] zero point. It is the one of these ops that has a kernel.
extern const OpSchema kDynamicQuantize;
// Its steps, in f32. The scale is made from the largest and the least element, the zero point from
// the least and the scale, and a code from an element, the scale and the zero point.
inline constexpr const char* kDynamicScale =
    "select(equal(#0=sub(max($0, 0), min($1, 0)), 0), 1, div(#0, 255))";
inline constexpr const char* kDynamicZero = "sub(round(div(neg(min($0, 0)), $1)), 128)";
inline constexpr const char* kDynamicCode = "i8(f16(add(round(div($0, $1)), $2)))";

// What quantize or dequantize computes, as an elementwise op on the same inputs.
absl::StatusOr<Formula> QuantizationFormula(const OpSchema& op, const OpCall& call);

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_QUANTIZATION_OPS_H_
