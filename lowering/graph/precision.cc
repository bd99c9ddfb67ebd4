#include "lowering/graph/precision.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/status.h"
#include "ir/inference.h"
#include "ir/ops/core_ops.h"
#include "lowering/graph/magnitudes.h"
#include "lowering/graph/precision_plan.h"
#include "lowering/graph/rewriter.h"
#include "lowering/graph/value_needs.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::DType;
using ir::Formula;
using ir::FormulaBuilder;
using ir::Node;
using ir::ScalarOp;
using ir::Term;
using ir::ValueId;

// Whether f16 holds each literal as a normal number, as it does 0 and the infinities.
bool LiteralsFitF16(const Formula& formula) {
  return std::ranges::all_of(formula.terms, [&](const Term& term) {
    const double magnitude = std::abs(term.literal_as_double());
    return term.kind != Term::Kind::kLiteral || !IsFloat(term.type) || !std::isnormal(magnitude) ||
           (magnitude >= SmallestNormalOf(DType::kF16) && magnitude <= LargestOf(DType::kF16));
  });
}

// The steps, casts aside, whose operands have this type.
std::vector<ScalarOp> StepsOn(const Formula& formula, DType type) {
  std::vector<ScalarOp> steps;
  for (const Term& term : formula.terms) {
    if (term.arity() > 0 && term.op != ScalarOp::kCast &&
        formula.terms[term.operands[term.arity() - 1]].type == type)
      steps.push_back(term.op);
  }
  return steps;
}

// Whether f16 does these steps about as well as f32 and one rounding would.
bool AreCheap(const std::vector<ScalarOp>& steps) {
  static constexpr std::array kCheap = {ScalarOp::kNeg,       ScalarOp::kAbs,   ScalarOp::kAdd,
                                        ScalarOp::kSub,       ScalarOp::kMul,   ScalarOp::kMax,
                                        ScalarOp::kMin,       ScalarOp::kEqual, ScalarOp::kLess,
                                        ScalarOp::kLessEqual, ScalarOp::kSelect};
  // A product may overflow before a second step brings it back into range.
  if (steps.size() > 2 ||
      (steps.size() == 2 && steps[0] == ScalarOp::kMul && steps[1] == ScalarOp::kMul))
    return false;
  return std::ranges::all_of(steps, [](ScalarOp op) { return std::ranges::count(kCheap, op) > 0; });
}

// Adds `formula` with its float arithmetic done in `arithmetic`, over inputs that are stored as
// `inputs`. Casts within it still round.
int AddRetyped(FormulaBuilder& builder, const Formula& formula, const std::vector<DType>& inputs,
               DType arithmetic) {
  std::vector<int> copies;
  for (Term term : formula.terms) {
    const DType type = IsFloat(term.type) ? arithmetic : term.type;
    for (int i = 0; i < term.arity(); ++i) term.operands[i] = copies[term.operands[i]];
    if (term.kind == Term::Kind::kInput) {
      copies.push_back(builder.Cast(builder.Input(term.input, inputs[term.input]), type));
    } else if (term.kind == Term::Kind::kLiteral) {
      copies.push_back(builder.Literal(term.literal, type));
    } else if (term.op == ScalarOp::kCast) {
      copies.push_back(builder.Cast(builder.Cast(term.operands[0], term.type), type));
    } else {
      copies.push_back(builder.Apply(term.op, term.operands));
    }
  }
  return copies.back();
}

std::vector<DType> DTypesOf(const Rewriter& rewriter, const std::vector<ValueId>& values) {
  std::vector<DType> types(values.size());
  std::ranges::transform(values, types.begin(),
                         [&](ValueId value) { return rewriter.TypeOf(value).dtype; });
  return types;
}

bool Reduces(const Node& node, ops::Reduction kind) {
  return node.op == &ops::kReduce && SettingsOf<ops::ReduceAttributes>(node).kind == kind;
}

ir::PrecisionRule RuleOf(const Node& node) {
  // Unlike other reductions, these two may be far larger than their inputs.
  const bool grows = Reduces(node, ops::Reduction::kSum) || Reduces(node, ops::Reduction::kProd);
  return grows || node.outputs.size() != 1 ? ir::PrecisionRule::kKeepsTypes
                                           : node.op->traits.precision;
}

// Each rewritten node ends in a cast back to its old type. Its users look through that cast, and
// it stays only where one of them does not.
class PrecisionLowering {
 public:
  PrecisionLowering(const GraphPlan& plan, DType narrow) : narrow_(narrow), plans_(plan.values) {}

  std::optional<ValueId> Lower(Rewriter& rewriter, const Node& node) {
    const ValuePlan plan = plans_[static_cast<size_t>(node.outputs[0])];
    if (plan.stays) return std::nullopt;
    rewriter.Mark(ir::kNarrowed);
    const std::optional<ValueId> lowered = node.op == &ops::kElementwise
                                               ? LowerElementwise(rewriter, node, plan.narrowable)
                                               : LowerOther(rewriter, node);
    if (!lowered) return std::nullopt;
    const ValueId restored = rewriter.Cast(*lowered, rewriter.TypeOf(node.outputs[0]).dtype);
    if (restored != *lowered && !rewriter.ConstantOf(restored)) computed_[restored] = *lowered;
    return restored;
  }

 private:
  bool IsWide(const Rewriter& rewriter, ValueId value) const {
    return value != ValueId::kAbsent && IsFloat(rewriter.TypeOf(value).dtype) &&
           rewriter.TypeOf(value).dtype != narrow_;
  }

  // Whether the narrow form of a wide value costs nothing in a run.
  bool IsFree(const Rewriter& rewriter, ValueId value) const {
    return computed_.contains(value) || rewriter.ConstantOf(value);
  }

  ValueId Narrow(Rewriter& rewriter, ValueId value) {
    if (const auto found = computed_.find(value); found != computed_.end()) return found->second;
    if (const auto found = converted_.find(value);
        found != converted_.end() && rewriter.IsLive(found->second))
      return found->second;
    return converted_[value] = rewriter.Cast(value, narrow_);
  }

  std::optional<ValueId> LowerOther(Rewriter& rewriter, const Node& node) {
    std::vector<size_t> wide;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (IsWide(rewriter, node.inputs[i]) && !StaysWide(node, i)) wide.push_back(i);
    }
    const auto is_computed = [&](size_t i) { return computed_.contains(node.inputs[i]); };
    const auto is_free = [&](size_t i) { return IsFree(rewriter, node.inputs[i]); };
    const ir::PrecisionRule rule = RuleOf(node);
    const bool follows =
        rule == ir::PrecisionRule::kFollowsInputs &&
        (std::ranges::any_of(wide, is_computed) || std::ranges::all_of(wide, is_free));
    if (wide.empty() || !(follows || rule == ir::PrecisionRule::kNarrows)) return std::nullopt;
    std::vector<ValueId> inputs = node.inputs;
    for (const size_t i : wide) inputs[i] = Narrow(rewriter, inputs[i]);
    return rewriter.Add(*node.op, inputs, node.attributes);
  }

  std::optional<ValueId> LowerElementwise(Rewriter& rewriter, const Node& node, bool narrowable) {
    std::vector<ValueId> inputs = node.inputs;
    // A constant beside integer codes is a scale, which is often too small for 16 bits.
    const auto is_integer = [&](ValueId value) { return IsInteger(rewriter.TypeOf(value).dtype); };
    const bool has_codes = is_integer(node.outputs[0]) || std::ranges::any_of(inputs, is_integer);
    for (ValueId& input : inputs) {
      const auto index = static_cast<size_t>(input);
      const bool stays = has_codes || (index < plans_.size() && plans_[index].stays);
      if (IsWide(rewriter, input) && (stays ? computed_.contains(input) : IsFree(rewriter, input)))
        input = Narrow(rewriter, input);
    }
    const bool narrows = narrowable && IsWide(rewriter, node.outputs[0]);
    if (!narrows && inputs == node.inputs) return std::nullopt;

    const Formula formula = SettingsOf<ops::ElementwiseAttributes>(node).formula;
    const std::vector<DType> types = DTypesOf(rewriter, inputs);
    const auto is_plain = [](const Term& term) {
      return term.type == DType::kF32 && !term.Applies(ScalarOp::kCast);
    };
    const bool stays_in_f16 = narrows && narrow_ == DType::kF16 && LiteralsFitF16(formula) &&
                              std::ranges::count(types, DType::kF16) == std::ssize(types) &&
                              std::ranges::all_of(formula.terms, is_plain) &&
                              AreCheap(StepsOn(formula, DType::kF32));
    FormulaBuilder builder;
    const int result =
        AddRetyped(builder, formula, types, stays_in_f16 ? DType::kF16 : DType::kF32);
    const Formula lowered =
        builder.Build(builder.Cast(result, narrows ? narrow_ : formula.terms.back().type));
    if (inputs.size() == 1 && lowered.terms.back().kind == Term::Kind::kInput) return inputs[0];
    return rewriter.Elementwise(lowered, inputs);
  }

  DType narrow_;
  std::span<const ValuePlan> plans_;  // By value, for those that the graph had at first.
  // The narrow forms of wide values: those that a node now computes, and those made by a cast.
  absl::flat_hash_map<ValueId, ValueId> computed_;
  absl::flat_hash_map<ValueId, ValueId> converted_;
};

absl::StatusOr<bool> LowerAsPlanned(ir::Graph& graph, const GraphPlan& plan, DType narrow) {
  bool changed_inside = false;
  auto inner = plan.subgraphs.begin();
  for (Node& node : graph.body.nodes) {
    for (ir::Graph& subgraph : node.subgraphs) {
      KILN_ASSIGN_OR_RETURN(const bool changed,
                            Annotate(LowerAsPlanned(subgraph, *inner++, narrow), Describe(node)));
      changed_inside |= changed;
    }
  }
  PrecisionLowering lowering(plan, narrow);
  KILN_ASSIGN_OR_RETURN(const bool changed,
                        Rewriter::Run(graph, [&](Rewriter& rewriter, const Node& node) {
                          return lowering.Lower(rewriter, node);
                        }));
  if (changed_inside) KILN_RETURN_IF_ERROR(ir::Retype(graph));
  return changed || changed_inside;
}

std::optional<ValueId> WidenBias(Rewriter& rewriter, const Node& node) {
  const ValueId bias = OptionalInput(node, 2);
  if (bias == ValueId::kAbsent || ir::SizeOf(rewriter.TypeOf(bias).dtype) != 2) return std::nullopt;
  std::vector<ValueId> inputs = node.inputs;
  inputs[2] = rewriter.Cast(bias, DType::kF32);
  return rewriter.Add(*node.op, inputs, node.attributes);
}

std::optional<ValueId> Widen(Rewriter& rewriter, const Node& node) {
  if (node.op == &ops::kConv || node.op == &ops::kMatMul) return WidenBias(rewriter, node);
  if (node.op != &ops::kElementwise || UsesNonCoreType(rewriter.graph(), node)) return std::nullopt;
  const Formula formula = SettingsOf<ops::ElementwiseAttributes>(node).formula;
  if (StepsOn(formula, DType::kBF16).empty() && AreCheap(StepsOn(formula, DType::kF16)))
    return std::nullopt;
  FormulaBuilder builder;
  const int result = AddRetyped(builder, formula, DTypesOf(rewriter, node.inputs), DType::kF32);
  return rewriter.Elementwise(builder.Build(builder.Cast(result, formula.terms.back().type)),
                              node.inputs);
}

}  // namespace

absl::StatusOr<bool> LowerPrecision(ir::Graph& graph, const GraphOptions& options) {
  // A subgraph, whose outputs have no names, is lowered along with the outermost graph.
  if (options.precision == Precision::kKeep || graph.output_names.empty()) return false;
  return LowerAsPlanned(graph, PlanPrecision(graph, options), FloatTypeOf(options.precision));
}

absl::StatusOr<bool> WidenArithmetic(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, Widen);
}

}  // namespace kiln::lowering
