#include "lowering/graph/precision_plan.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ir/ops/control_ops.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/ops/shape_ops.h"
#include "lowering/graph/magnitudes.h"
#include "lowering/graph/rewriter.h"
#include "lowering/graph/value_needs.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::DType;
using ir::Node;
using ir::ScalarOp;
using ir::Term;
using ir::ValueId;

// What a value is computed from. Each kind may also draw on those before it.
enum class Origin : uint8_t {
  kConstants,
  kPositions,  // Sizes, indices and bools.
  kInputs,     // Floats that the caller gives, before any layer has worked on them.
  kActivations,
};

// What is known, when compiling, about a value's magnitudes beside the narrow type's range.
enum class Range : uint8_t {
  kInside,
  kDoubtful,  // Some elements may lie outside it. A product may still take the value narrowed.
  kOutside,   // Products keep their types too.
};

bool Normalises(const Node& node) { return node.op->traits.normalises; }

bool Accumulates(const Node& node) {
  if (node.op != &ops::kReduce) return false;
  const ops::Reduction kind = SettingsOf<ops::ReduceAttributes>(node).kind;
  return kind == ops::Reduction::kSum || kind == ops::Reduction::kMean;
}

bool IsIndex(DType type) { return type == DType::kI32 || type == DType::kI64; }

// A value outside a subgraph, and the one inside that stands for it or gives it.
struct Link {
  ValueId outer, inner;
};

struct Border {
  std::vector<Link> entering, leaving;
  std::vector<std::pair<ValueId, ValueId>> carried;  // From an iteration's output to its input.
};

Border BorderOf(const Node& node, const ir::Block& inner) {
  const size_t skipped = node.op == &ops::kLoop ? 1 : 0;  // The number and `go`.
  Border border;
  for (size_t i = skipped; i < inner.inputs.size(); ++i)
    border.entering.push_back({node.inputs[i + 1], inner.inputs[i]});
  for (size_t i = 0; i < node.outputs.size(); ++i)
    border.leaving.push_back({node.outputs[i], inner.outputs[i + skipped]});
  const int64_t carried = skipped != 0 ? SettingsOf<ops::LoopAttributes>(node).carried : 0;
  for (int64_t i = 0; i < carried; ++i) {
    border.carried.emplace_back(inner.outputs[i + 1], inner.inputs[i + 1]);
    border.leaving.push_back({node.outputs[i], inner.inputs[i + 1]});
  }
  return border;
}

// Facts only ever grow. Each sweep covers the subgraphs too, and says whether what a loop carries
// calls for another.
class Planner {
 public:
  Planner(const ir::Graph& graph, const GraphOptions& options)
      : graph_(graph),
        narrow_(FloatTypeOf(options.precision)),
        wide_cube_(options.chip == nullptr || options.chip->cube_f32),
        facts_(graph.values.size()) {
    for (const Node& node : graph.body.nodes) {
      for (const ir::Graph& subgraph : node.subgraphs) {
        Planner& inner = inner_[&node].emplace_back(subgraph, options);
        inner.border_ = BorderOf(node, subgraph.body);
        if (node.op == &ops::kLoop) inner.At(subgraph.body.inputs[0]).origin = Origin::kPositions;
      }
    }
  }

  GraphPlan Run() && {
    for (const ValueId input : graph_.body.inputs) At(input).origin = OriginOfGiven(input);
    while (SweepForward(&Facts::origin, &Planner::FindOrigins)) continue;
    while (SweepNeeds()) continue;
    while (SweepForward(&Facts::range, &Planner::FindRange)) continue;
    return Plan();
  }

 private:
  struct Facts {
    Origin origin = Origin::kConstants;
    Needs needs;
    Range range = Range::kInside;
    bool stays = true;             // Of the first result of a node.
    std::optional<float> largest;  // Of a float constant, once it has been looked at.
  };

  Facts& At(ValueId value) { return facts_[static_cast<size_t>(value)]; }
  DType DTypeOf(ValueId value) const { return graph_[value].type.dtype; }

  std::span<Planner> Inside(const Node& node) {
    return node.subgraphs.empty() ? std::span<Planner>() : inner_.at(&node);
  }

  template <typename Fact>
  bool SweepForward(Fact Facts::*fact, void (Planner::*find)(const Node&)) {
    const auto raise = [&](Facts& to, const Facts& from) {
      return std::exchange(to.*fact, std::max(to.*fact, from.*fact)) < from.*fact;
    };
    bool again = false;
    for (const Node& node : graph_.body.nodes) {
      if (node.subgraphs.empty()) (this->*find)(node);
      for (Planner& inner : Inside(node)) {
        for (const Link& link : inner.border_.entering) raise(inner.At(link.inner), At(link.outer));
        again |= inner.SweepForward(fact, find);
        for (const Link& link : inner.border_.leaving) raise(At(link.outer), inner.At(link.inner));
      }
    }
    for (const auto& [from, to] : border_.carried) again |= raise(At(to), At(from));
    return again;
  }

  bool SweepNeeds() {
    bool again = false;
    for (const Node& node : std::views::reverse(graph_.body.nodes)) {
      if (node.subgraphs.empty()) PassNeedsBack(node);
      for (Planner& inner : Inside(node)) {
        for (const Link& link : inner.border_.leaving)
          inner.At(link.inner).needs.Add(At(link.outer).needs);
        again |= inner.SweepNeeds();
        for (const Link& link : inner.border_.entering)
          At(link.outer).needs.Add(inner.At(link.inner).needs);
      }
    }
    for (const auto& [from, to] : border_.carried) {
      const Needs before = At(from).needs;
      At(from).needs.Add(At(to).needs);
      again |= At(from).needs != before;
    }
    return again;
  }

  GraphPlan Plan() {
    GraphPlan plans;
    for (const Facts& facts : facts_) plans.values.push_back({.stays = facts.needs.wide()});
    const auto plan = [&](ValueId value) -> ValuePlan& {
      return plans.values[static_cast<size_t>(value)];
    };
    for (const Node& node : graph_.body.nodes) {
      const bool stays = plan(node.outputs[0]).stays = At(node.outputs[0]).stays;
      for (const ValueId input : node.inputs) {
        if (input != ValueId::kAbsent) plan(input).narrowable |= !stays && !Accumulates(node);
      }
      for (Planner& inner : Inside(node)) plans.subgraphs.push_back(inner.Plan());
    }
    for (const ValueId output : graph_.body.outputs) plan(output).narrowable = false;
    return plans;
  }

  void FindOrigins(const Node& node) {
    for (const ValueId output : node.outputs)
      At(output).origin = std::max(At(output).origin, OriginOf(node, output));
  }

  void FindRange(const Node& node) { At(node.outputs[0]).stays = Decide(node); }

  Origin OriginOfGiven(ValueId value) const {
    if (IsFloat(DTypeOf(value))) return Origin::kInputs;
    return IsIndex(DTypeOf(value)) || DTypeOf(value) == DType::kBool ? Origin::kPositions
                                                                     : Origin::kActivations;
  }

  Origin LatestInput(const Node& node) {
    Origin origin = Origin::kConstants;
    for (const ValueId input : node.inputs) {
      if (input != ValueId::kAbsent) origin = std::max(origin, At(input).origin);
    }
    return origin;
  }

  // Whether it is a matmul with so short a sum that it is no layer, but an outer product or a
  // change of coordinates.
  bool IsShallow(const Node& node) const {
    constexpr int64_t kMostDepth = 4;
    const ir::TensorType& a = graph_[node.inputs[0]].type;
    if (node.op != &ops::kMatMul || !a.ranked) return false;
    const int64_t depth =
        a.shape[a.rank() - (SettingsOf<ops::MatMulAttributes>(node).transpose_a ? 2 : 1)];
    return ir::IsKnown(depth) && depth <= kMostDepth;
  }

  Origin OriginOf(const Node& node, ValueId output) {
    const Origin latest = LatestInput(node);
    if (latest == Origin::kConstants) return latest;
    if (IsCubeOp(node))
      return latest == Origin::kPositions && IsShallow(node) ? latest : Origin::kActivations;
    const auto is_sums = [&](ValueId input) {
      return input != ValueId::kAbsent && IsIndex(DTypeOf(input)) &&
             At(input).origin == Origin::kActivations;
    };
    if (node.op == &ops::kShape ||
        (IsIndex(DTypeOf(output)) && std::ranges::none_of(node.inputs, is_sums)))
      return Origin::kPositions;
    return Embeds(node) || (Normalises(node) && latest == Origin::kInputs) ? Origin::kActivations
                                                                           : latest;
  }

  // A table with one number for each index holds positions, not embeddings.
  bool Embeds(const Node& node) const {
    if (node.op != &ops::kGather) return false;
    const ir::Value& table = graph_[node.inputs[0]];
    return table.constant && table.type.dtype != DType::kBool &&
           table.type.elements() > table.type.shape[SettingsOf<ops::AxisAttributes>(node).axis];
  }

  // As rotary embeddings and Fourier features do.
  bool MultipliesAngles(const Node& node) {
    return node.op == &ops::kMatMul && At(node.outputs[0]).needs.angle &&
           (IsShallow(node) || LatestInput(node) < Origin::kActivations);
  }

  void PassNeedsBack(const Node& node) {
    const Needs own = At(node.outputs[0]).needs;
    Needs passed = own;
    if (Normalises(node)) passed = {.exact = own.exact};
    if (IsCubeOp(node) || node.op == &ops::kShape) passed = {.angle = MultipliesAngles(node)};
    // Inputs may be times or coordinates, whose differences are far smaller than they are.
    passed.exact |= At(node.outputs[0]).origin == Origin::kInputs &&
                    std::ranges::any_of(TermsOf(node), [](const Term& term) {
                      return term.Applies(ScalarOp::kSub);
                    });
    const std::vector<Needs> of_node = NeedsOf(graph_, node);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == ValueId::kAbsent) continue;
      Needs& input = At(node.inputs[i]).needs;
      input.Add(passed);
      input.Add(of_node[i]);
    }
  }

  // A bound that clips nothing, or a number that is only compared, does not show in the result.
  Range RangeOfLiterals(const Node& node, bool has_codes) const {
    const std::vector<Term> terms = TermsOf(node);
    Range range = Range::kInside;
    for (const Term& term : terms) {
      for (int i = 0; i < term.arity() && IsFloat(term.type); ++i) {
        const Term& operand = terms[term.operands[i]];
        if (operand.kind != Term::Kind::kLiteral) continue;
        const double value = operand.literal_as_double();
        const bool is_bound = term.op == (value > 0 ? ScalarOp::kMin : ScalarOp::kMax);
        if (IsHuge(std::abs(value), narrow_) && !is_bound) return Range::kOutside;
        if (IsTiny(std::abs(value), narrow_) && !has_codes) range = Range::kDoubtful;
      }
    }
    return range;
  }

  Range RangeOfConstants(const Node& node) {
    // A constant beside integer codes is a scale, which is read in its own type anyway.
    const bool has_codes =
        node.op == &ops::kElementwise &&
        std::ranges::any_of(node.inputs, [&](ValueId input) { return IsInteger(DTypeOf(input)); });
    Range range = RangeOfLiterals(node, has_codes);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const ValueId input = node.inputs[i];
      if (input == ValueId::kAbsent || !IsFloat(DTypeOf(input)) ||
          (node.op == &ops::kAttention && StaysWide(node, i)))
        continue;
      const std::optional<ir::Tensor>& constant = graph_[input].constant;
      if (!constant) continue;
      std::optional<float>& largest = At(input).largest;
      if (!largest) largest = MagnitudesOf(*constant).largest;
      if (IsHuge(*largest, narrow_)) return Range::kOutside;
      if (IsTiny(*largest, narrow_) && !has_codes && !StaysWide(node, i))
        range = std::max(range, IsCubeOp(node) ? Range::kOutside : Range::kDoubtful);
    }
    return LosesAChannel(node) ? std::max(range, Range::kDoubtful) : range;
  }

  // Trained weights often have channels that are all but dead. They matter only if scaled up again.
  bool LosesAChannel(const Node& node) {
    const Needs needs = At(node.outputs[0]).needs;
    if ((node.op != &ops::kConv && node.op != &ops::kMatMul) || !(needs.amplified || needs.divisor))
      return false;
    const std::optional<ir::Tensor>& weights = graph_[node.inputs[1]].constant;
    if (!weights || !IsFloat(weights->type().dtype)) return false;
    const int axis = node.op == &ops::kConv
                         ? 0
                         : weights->type().rank() -
                               (SettingsOf<ops::MatMulAttributes>(node).transpose_b ? 2 : 1);
    return std::ranges::any_of(LargestAlong(*weights, axis),
                               [&](float largest) { return IsTiny(largest, narrow_); });
  }

  Range RangeOfInputs(const Node& node) {
    const Needs needs = At(node.outputs[0]).needs;
    Range range = Range::kInside;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const ValueId input = node.inputs[i];
      if (input == ValueId::kAbsent || StaysWide(node, i)) continue;
      // A bias or a mask may be far larger than the differences between logits.
      if (needs.logits && node.op == &ops::kElementwise && At(input).origin <= Origin::kInputs)
        range = std::max(range, Range::kDoubtful);
      if (!IsFloat(DTypeOf(input))) continue;
      range = std::max(range, At(input).range);
      if (needs.maskable && At(input).origin == Origin::kInputs)
        range = std::max(range, Range::kDoubtful);
    }
    return range;
  }

  // Whether the node keeps its types. It also sets the range of the result.
  bool Decide(const Node& node) {
    if (UsesNonCoreType(graph_, node)) return true;
    if (node.op == &ops::kShape) return false;
    Facts& result = At(node.outputs[0]);
    Range own = RangeOfConstants(node);
    if (node.attributes.contains(ir::kKeepsType)) own = std::max(own, Range::kDoubtful);
    Range given = RangeOfInputs(node);
    const bool is_cube = IsCubeOp(node);
    // Where the cube has no float32, a wide product is slow, and an overflow is still reported.
    if (is_cube && !(given == Range::kOutside && wide_cube_) && !result.needs.divisor)
      given = Range::kInside;
    result.range = std::max({result.range, own, Normalises(node) ? own : given});
    if (std::max(own, given) != Range::kInside || result.origin <= Origin::kPositions) return true;
    if (!is_cube) return result.needs.wide();
    return MultipliesAngles(node) || result.needs.logarithm;
  }

  const ir::Graph& graph_;
  DType narrow_;
  bool wide_cube_;            // The cube can multiply float32.
  std::vector<Facts> facts_;  // By value.
  absl::flat_hash_map<const Node*, std::vector<Planner>> inner_;
  Border border_;  // Of a subgraph.
};

}  // namespace

GraphPlan PlanPrecision(const ir::Graph& graph, const GraphOptions& options) {
  return Planner(graph, options).Run();
}

}  // namespace kiln::lowering
