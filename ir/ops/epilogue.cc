#include "ir/ops/epilogue.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/definition.h"
#include "ir/ops/formula_evaluator.h"

namespace kiln::ir::ops {
namespace {

DType SumType(const OpCall& call) {
  return IsFloat(TypeOf(call, 0)->dtype) ? TypeOf(call, 0)->dtype : DType::kI32;
}

}  // namespace

OpCall WithoutEpilogueInputs(const OpCall& call) {
  return {call.attributes, call.inputs.first(std::min(call.inputs.size(), kFirstEpilogueInput))};
}

absl::StatusOr<TensorType> InferEpilogue(const OpCall& call, const Formula& epilogue,
                                         TensorType plain, int channel_axis) {
  if (epilogue.terms.empty()) {
    if (call.inputs.size() <= kFirstEpilogueInput) return plain;
    return Invalid("takes at most ", kFirstEpilogueInput, " inputs, but has ", call.inputs.size());
  }
  if (TypeOf(call, 3) != nullptr || call.attributes.contains("activation") ||
      call.attributes.contains("part_depth") || !plain.ranked || call.inputs.size() > kSumsInput)
    return Invalid("an epilogue needs a known rank, and no scales, activation or parts");
  std::vector<DType> types(kSumsInput + 1, SumType(call));
  for (size_t i = kFirstEpilogueInput; i < call.inputs.size(); ++i) {
    const TensorType* type = TypeOf(call, i);
    if (type == nullptr) return Invalid("input ", i, " is missing");
    const TensorType needed = type->rank() == 0   ? TensorType()
                              : type->rank() == 1 ? TensorType{.shape = {plain.shape[channel_axis]}}
                                                  : plain;
    if (type->shape != needed.shape || type->format != needed.format ||
        std::ranges::count(type->shape, kUnknownDim) > 0)
      return Needs("one number, one for each channel, or one for each element", call, i);
    types[i] = type->dtype;
  }
  for (const Term& term : epilogue.terms) {
    const auto input = static_cast<size_t>(term.input);
    if (term.kind == Term::Kind::kInput && term.input != kSumsInput &&
        (input < kFirstEpilogueInput || input >= call.inputs.size()))
      return Invalid("the epilogue cannot read input ", term.input);
  }
  const auto is_sum = [](const Term& term) {
    return term.kind == Term::Kind::kInput && term.input == kSumsInput;
  };
  if (std::ranges::none_of(epilogue.terms, is_sum))
    return Invalid("the epilogue does not read the sums");
  KILN_RETURN_IF_ERROR(CheckFormula(epilogue, types));
  plain.dtype = epilogue.terms.back().type;
  return plain;
}

absl::Status FillByEpilogue(const OpCall& call, const Formula& epilogue,
                            std::span<const double> sums, int channel_axis, Tensor& result) {
  std::vector<Operand> operands(call.inputs.begin(), call.inputs.end());
  operands.resize(kSumsInput + 1);
  std::deque<Tensor> tensors;
  const auto put = [&](size_t input, Tensor tensor) {
    const Tensor& kept = tensors.emplace_back(std::move(tensor));
    operands[input] = {&kept.type(), &kept};
  };
  put(kSumsInput, Tensor::FromDoubles(SumType(call), result.type().shape, sums));
  for (size_t i = kFirstEpilogueInput; i < call.inputs.size(); ++i) {
    TensorType type = *TypeOf(call, i);
    if (type.rank() != 1) continue;
    type.shape.resize(result.type().rank() - channel_axis, 1);
    put(i, call.inputs[i].value->WithType(type));
  }
  EvaluateFormula(epilogue, operands, result);
  return absl::OkStatus();
}

}  // namespace kiln::ir::ops
