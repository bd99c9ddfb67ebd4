#include "ir/ops/quantization_ops.h"

#include <array>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "ir/formula_text.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/definition.h"

namespace kiln::ir::ops {
namespace {

template <const OpSchema& kOp, auto kFunction>
auto AsElementwise(const OpCall& call) -> decltype((kElementwise.*kFunction)(call)) {
  KILN_ASSIGN_OR_RETURN(Formula formula, QuantizationFormula(kOp, call));
  return (kElementwise.*
          kFunction)({Encode(ElementwiseAttributes{std::move(formula)}), call.inputs});
}

}  // namespace

absl::StatusOr<Formula> QuantizationFormula(const OpSchema& op, const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}, {"scale"}, {"zero"}}));
  KILN_RETURN_IF_ERROR(Decode<NoAttributes>(call.attributes).status());
  const std::array types = {TypeOf(call, 0)->dtype, TypeOf(call, 1)->dtype, TypeOf(call, 2)->dtype};
  if (!IsInteger(types[2])) return Needs("an integer zero point", call, 2);
  if (&op == &kDequantize && (types[0] != types[2] || !IsFloat(types[1])))
    return Needs("a float scale, and codes of the zero point's type", call, 0);
  const absl::string_view real = NameOf(IsFloat(types[1]) ? types[1] : DType::kF32);
  const std::string text = &op == &kQuantize
                               ? absl::StrCat(NameOf(types[2]), "(add(round(f32(", real,
                                              "(div(f32($0), f32($1))))), f32($2)))")
                               : absl::StrCat(real, "(mul(f32(sub(i32($0), i32($2))), f32($1)))");
  Scanner scanner(text);
  return ParseFormula(scanner, {types, {}});
}

constinit const OpSchema kQuantize = {"quantize", AsElementwise<kQuantize, &OpSchema::infer>,
                                      AsElementwise<kQuantize, &OpSchema::evaluate>};
constinit const OpSchema kDequantize = {"dequantize", AsElementwise<kDequantize, &OpSchema::infer>,
                                        AsElementwise<kDequantize, &OpSchema::evaluate>};

}  // namespace kiln::ir::ops
