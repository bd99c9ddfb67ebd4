#include "lowering/graph/vendor_ops.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "ir/formula_steps.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/ops/shape_ops.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::DType;
using ir::Node;
using ir::ScalarOp;
using ir::Term;
using ir::ValueId;

std::optional<ValueId> CountIndicesFromStart(Rewriter& rewriter, const Node& node) {
  const std::optional<ir::Tensor> known = rewriter.ConstantOf(node.inputs[1]);
  if (known && std::ranges::all_of(known->ToInts(), [](int64_t index) { return index >= 0; }))
    return std::nullopt;
  const int64_t axis = SettingsOf<ops::AxisAttributes>(node).axis;
  const ValueId listed =
      rewriter.Add(ops::kShape, {node.inputs[0]}, ops::ShapeAttributes{axis, axis + 1});
  const ValueId size =
      rewriter.Cast(rewriter.Reshape(listed, {}), rewriter.TypeOf(node.inputs[1]).dtype);
  const ValueId indices =
      rewriter.Elementwise("select(less($0, 0), add($0, $1), $0)", {node.inputs[1], size});
  return rewriter.Add(ops::kGather, {node.inputs[0], indices}, node.attributes);
}

std::optional<ValueId> SuitOperands(Rewriter& rewriter, const Node& node) {
  if (node.op == &ops::kGather) return CountIndicesFromStart(rewriter, node);
  if (node.op != &ops::kConv && node.op != &ops::kMatMul && node.op != &ops::kNorm)
    return std::nullopt;
  const DType type = rewriter.TypeOf(node.inputs[0]).dtype;
  if (!IsCoreType(type)) return std::nullopt;  // The host runs it.
  std::vector<ValueId> inputs = node.inputs;
  for (ValueId& input : inputs) {
    if (input != ValueId::kAbsent && IsFloat(type)) input = rewriter.Cast(input, type);
  }
  if (inputs == node.inputs) return std::nullopt;
  return rewriter.Add(*node.op, inputs, node.attributes);
}

// Adds a term and all that it needs. Those in `copies` are there already.
int CopyTerm(const ir::Formula& formula, int index, std::map<int, int>& copies,
             ir::FormulaBuilder& builder, std::optional<DType> floats) {
  if (const auto found = copies.find(index); found != copies.end()) return found->second;
  Term term = formula.terms[index];
  if (term.kind == Term::Kind::kLiteral)
    return builder.Literal(term.literal, floats.value_or(term.type));
  for (int i = 0; i < term.arity(); ++i)
    term.operands[i] = CopyTerm(formula, term.operands[i], copies, builder, floats);
  return term.op == ScalarOp::kCast ? builder.Cast(term.operands[0], term.type)
                                    : builder.Apply(term.op, term.operands);
}

bool IsExactIn(DType type, const ir::Scalar& number) {
  const double value = std::visit([](auto held) { return static_cast<double>(held); }, number);
  return ir::Tensor::FromDoubles(type, {}, {&value, 1}).ToDoubles()[0] == value;
}

// If the formula is T(step(f32(a), f32(b))) for inputs of a 16-bit type T, takes the casts away.
// The vendor then rounds the step's numbers to T, so they must be exact in it.
std::optional<DType> DropWidening(ir::SteppedFormula& stepped) {
  const std::vector<Term>& terms = stepped.formula.terms;
  const DType type = terms.back().type;
  if (stepped.steps.size() < 3 || !IsFloat(type) || !terms.back().Applies(ScalarOp::kCast))
    return std::nullopt;
  const ir::FormulaStep inner = stepped.steps[stepped.steps.size() - 2];
  const auto widens_input = [&](int index) {
    const Term& source = terms[terms[index].operands[0]];
    return terms[index].Applies(ScalarOp::kCast) && terms[index].type == DType::kF32 &&
           source.kind == Term::Kind::kInput && source.type == type;
  };
  if (terms[inner.term].type != DType::kF32 || !std::ranges::all_of(inner.operands, widens_input))
    return std::nullopt;
  const auto survives = [&](const ir::Scalar& number) { return IsExactIn(type, number); };
  if (!std::ranges::all_of(inner.numbers, survives)) return std::nullopt;
  stepped.steps = {inner};
  return type;
}

std::optional<ValueId> Split(Rewriter& rewriter, const Node& node) {
  if (node.op != &ops::kElementwise) return std::nullopt;
  const ir::Formula whole = SettingsOf<ops::ElementwiseAttributes>(node).formula;
  // The host computes in f64, and takes a whole formula at once.
  if (!std::ranges::all_of(whole.terms, ir::IsCoreType, &Term::type)) return std::nullopt;
  ir::SteppedFormula stepped = ir::CutIntoSteps(whole);
  const std::optional<DType> narrow = DropWidening(stepped);
  const std::vector<Term>& terms = stepped.formula.terms;
  std::map<int, ValueId> results;
  const auto value_of = [&](int index) {
    const Term& term = terms[narrow ? terms[index].operands[0] : index];
    if (term.kind == Term::Kind::kInput) return node.inputs[term.input];
    if (term.kind == Term::Kind::kApply) return results.at(index);
    const auto* integer = std::get_if<int64_t>(&term.literal);
    return integer != nullptr ? rewriter.Constant(ir::Tensor::FromInts(term.type, {}, {integer, 1}))
                              : rewriter.Number(term.type, term.literal_as_double());
  };
  std::optional<ValueId> result;
  for (const ir::FormulaStep& step : stepped.steps) {
    ir::FormulaBuilder builder;
    std::map<int, int> copies;
    std::vector<ValueId> inputs;
    for (const int operand : step.operands) {
      if (copies.contains(operand)) continue;
      const DType type = rewriter.TypeOf(inputs.emplace_back(value_of(operand))).dtype;
      copies[operand] = builder.Input(static_cast<int>(inputs.size()) - 1, type);
    }
    // An input that no term reads still has a say in the result's shape.
    for (int i = 0; &step == &stepped.steps.back() && i < std::ssize(node.inputs); ++i) {
      const auto reads = [&](const Term& term) {
        return term.kind == Term::Kind::kInput && term.input == i;
      };
      if (std::ranges::none_of(terms, reads)) inputs.push_back(node.inputs[i]);
    }
    ir::Formula part = builder.Build(CopyTerm(stepped.formula, step.term, copies, builder, narrow));
    if (part == whole && inputs == node.inputs) return std::nullopt;
    result = results[step.term] = rewriter.Elementwise(std::move(part), std::move(inputs));
  }
  return result;
}

}  // namespace

absl::StatusOr<bool> SuitVendorOperands(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, SuitOperands);
}

absl::StatusOr<bool> SplitFormulas(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, Split);
}

}  // namespace kiln::lowering
