#include "ir/ops/quantization_ops.h"

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "ir/formula_text.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/definition.h"
#include "ir/ops/evaluate.h"

namespace kiln::ir::ops {
namespace {

template <const OpSchema& kOp, auto kFunction>
auto AsElementwise(const OpCall& call) -> decltype((kElementwise.*kFunction)(call)) {
  KILN_ASSIGN_OR_RETURN(Formula formula, QuantizationFormula(kOp, call));
  return (kElementwise.*
          kFunction)({Encode(ElementwiseAttributes{std::move(formula)}), call.inputs});
}

absl::StatusOr<std::vector<TensorType>> InferDynamicQuantize(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}}));
  KILN_RETURN_IF_ERROR(Decode<NoAttributes>(call.attributes).status());
  TensorType codes = *TypeOf(call, 0);
  if (std::exchange(codes.dtype, DType::kI8) != DType::kF32) return Needs("f32", call, 0);
  return std::vector<TensorType>{codes, {DType::kF32}, {DType::kI8}};
}

absl::StatusOr<Tensor> Apply(const OpSchema& op, const Attributes& attributes,
                             const std::vector<Tensor>& inputs) {
  std::vector<Operand> operands;
  operands.reserve(inputs.size());
  for (const Tensor& input : inputs) operands.push_back({&input.type(), &input});
  KILN_ASSIGN_OR_RETURN(const std::vector<Tensor> results, Evaluate(op, {attributes, operands}));
  return results[0];
}

absl::StatusOr<Tensor> Apply(const char* text, const std::vector<Tensor>& inputs) {
  Scanner scanner(text);
  const std::vector types(inputs.size(), DType::kF32);
  KILN_ASSIGN_OR_RETURN(Formula formula, ParseFormula(scanner, {types, {}}));
  return Apply(kElementwise, Encode(ElementwiseAttributes{std::move(formula)}), inputs);
}

absl::StatusOr<std::vector<Tensor>> EvaluateDynamicQuantize(const OpCall& call) {
  const Tensor& x = *call.inputs[0].value;
  KILN_ASSIGN_OR_RETURN(const Tensor most,
                        Apply(kReduce, Encode(ReduceAttributes{Reduction::kMax, false}), {x}));
  KILN_ASSIGN_OR_RETURN(const Tensor least,
                        Apply(kReduce, Encode(ReduceAttributes{Reduction::kMin, false}), {x}));
  KILN_ASSIGN_OR_RETURN(const Tensor scale, Apply(kDynamicScale, {most, least}));
  KILN_ASSIGN_OR_RETURN(const Tensor zero, Apply(kDynamicZero, {least, scale}));
  KILN_ASSIGN_OR_RETURN(const Tensor codes, Apply(kDynamicCode, {x, scale, zero}));
  return std::vector{codes, scale, Tensor::FromDoubles(DType::kI8, {}, zero.ToDoubles())};
}

}  // namespace

constinit const OpSchema kDynamicQuantize =
    OpSchema{"dynamic_quantize", InferDynamicQuantize, EvaluateDynamicQuantize}.With(
        {.reads_all_inputs = true});

absl::StatusOr<Formula> QuantizationFormula(const OpSchema& op, const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}, {"scale"}, {"zero"}}));
  KILN_RETURN_IF_ERROR(Decode<NoAttributes>(call.attributes).status());
  const std::array types = {TypeOf(call, 0)->dtype, TypeOf(call, 1)->dtype, TypeOf(call, 2)->dtype};
  if (!IsInteger(types[2])) return Needs("an integer zero point", call, 2);
  if (&op == &kDequantize && (types[0] != types[2] || !IsFloat(types[1])))
    return Needs("a float scale, and codes of the zero point's type", call, 0);
  const absl::string_view real = NameOf(IsFloat(types[1]) ? types[1] : DType::kF32);
  const std::string text =
      &op == &kQuantize ? absl::StrCat(NameOf(types[2]), "(add(round(f32(", real,
                                       "(div(f32($0), f32($1))))), f32($2)))")
                        : absl::StrCat(real, BitsOf(types[0]) <= 16
                                                 ? "(mul(sub(f32($0), f32($2)), f32($1)))"
                                                 : "(mul(f32(sub(i32($0), i32($2))), f32($1)))");
  Scanner scanner(text);
  return ParseFormula(scanner, {types, {}});
}

constinit const OpSchema kQuantize = {"quantize", AsElementwise<kQuantize, &OpSchema::infer>,
                                      AsElementwise<kQuantize, &OpSchema::evaluate>};
constinit const OpSchema kDequantize = {"dequantize", AsElementwise<kDequantize, &OpSchema::infer>,
                                        AsElementwise<kDequantize, &OpSchema::evaluate>};

}  // namespace kiln::ir::ops
