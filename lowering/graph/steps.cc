#include "lowering/graph/steps.h"

#include <vector>

#include "ir/ops/core_ops.h"

namespace kiln::lowering {

std::optional<std::pair<ir::ValueId, double>> Step::WithNumber() const {
  for (const int side : {0, 1}) {
    const std::optional<double>& number = operands[side].number;
    if (number && !operands[1 - side].number) return std::pair(operands[1 - side].value, *number);
  }
  return std::nullopt;
}

std::optional<Step> StepOf(const Rewriter& rewriter, const ir::Node& node) {
  if (node.op != &ir::ops::kElementwise || UsesNonCoreType(rewriter.graph(), node))
    return std::nullopt;
  const std::vector<ir::Term> terms =
      SettingsOf<ir::ops::ElementwiseAttributes>(node).formula.terms;
  if (terms.back().arity() == 0) return std::nullopt;
  Step step;
  step.op = terms.back().op;
  for (int i = 0; i < terms.back().arity(); ++i) {
    const ir::Term& term = terms[terms.back().operands[i]];
    StepOperand& operand = step.operands[i];
    if (term.kind == ir::Term::Kind::kApply) return std::nullopt;
    if (term.kind == ir::Term::Kind::kLiteral) {
      operand.number = term.literal_as_double();
      continue;
    }
    operand.value = node.inputs[term.input];
    const std::optional<ir::Tensor> constant = rewriter.ConstantOf(operand.value);
    if (constant && constant->type().elements() == 1) operand.number = constant->ToDoubles()[0];
  }
  return step;
}

std::optional<Step> StepOf(const Rewriter& rewriter, ir::ValueId value, ir::ScalarOp op) {
  const ir::Node* node =
      value == ir::ValueId::kAbsent ? nullptr : rewriter.Producer(value, ir::ops::kElementwise);
  const std::optional<Step> step = node != nullptr ? StepOf(rewriter, *node) : std::nullopt;
  return step && step->op == op ? step : std::nullopt;
}

ir::ValueId BeforeCasts(const Rewriter& rewriter, ir::ValueId value) {
  while (const std::optional<Step> cast = StepOf(rewriter, value, ir::ScalarOp::kCast)) {
    const ir::ValueId source = cast->operands[0].value;
    if (source == ir::ValueId::kAbsent || !IsFloat(rewriter.TypeOf(source).dtype) ||
        !IsFloat(rewriter.TypeOf(value).dtype))
      break;
    value = source;
  }
  return value;
}

}  // namespace kiln::lowering
