#include "lowering/graph/nan_spread.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <vector>

#include "ir/ops/core_ops.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::ScalarOp;
using ir::Term;

bool PassesNanOn(const ir::Formula& formula) {
  constexpr std::array kOps = {ScalarOp::kCast, ScalarOp::kAdd,     ScalarOp::kSub, ScalarOp::kMul,
                               ScalarOp::kDiv,  ScalarOp::kMulAdd,  ScalarOp::kMax, ScalarOp::kMin,
                               ScalarOp::kTanh, ScalarOp::kSigmoid, ScalarOp::kErf};
  return std::ranges::all_of(formula.terms, [&](const Term& term) {
    return IsFloat(term.type) && (term.arity() == 0 || std::ranges::count(kOps, term.op) > 0);
  });
}

}  // namespace

absl::flat_hash_set<ir::ValueId> MixedByNextLayer(const ir::Graph& graph) {
  absl::flat_hash_set<ir::ValueId> seen(graph.body.outputs.begin(), graph.body.outputs.end());
  absl::flat_hash_set<ir::ValueId> mixed;
  for (const ir::Node& node : std::views::reverse(graph.body.nodes)) {
    // A subgraph may use any value before it.
    if (!node.subgraphs.empty()) break;
    const bool is_mixed = node.outputs.size() == 1 && !seen.contains(node.outputs[0]);
    if (is_mixed) mixed.insert(node.outputs[0]);
    const bool passes = is_mixed && node.op == &ops::kElementwise &&
                        PassesNanOn(SettingsOf<ops::ElementwiseAttributes>(node).formula);
    const bool mixes = node.op == &ops::kConv && SettingsOf<ops::ConvAttributes>(node).groups == 1;
    if (!passes) seen.insert(node.inputs.begin() + (mixes ? 1 : 0), node.inputs.end());
  }
  return mixed;
}

bool IsClamped(const ir::Formula& formula) {
  constexpr double kLargestHalf = 65504;
  struct Bounded {
    bool below = false;
    bool above = false;
  };
  std::vector<Bounded> bounds(formula.terms.size());
  for (size_t i = 0; i < bounds.size(); ++i) {
    const Term& term = formula.terms[i];
    if (term.kind == Term::Kind::kLiteral && std::abs(term.literal_as_double()) <= kLargestHalf)
      bounds[i] = {true, true};
    if (term.arity() == 0 || !IsFloat(term.type)) continue;
    const Bounded a = bounds[term.operands[0]];
    const Bounded b = bounds[term.operands[term.arity() - 1]];
    if (term.op == ScalarOp::kCast) bounds[i] = a;
    if (term.op == ScalarOp::kMax) bounds[i] = {a.below || b.below, a.above && b.above};
    if (term.op == ScalarOp::kMin) bounds[i] = {a.below && b.below, a.above || b.above};
  }
  return bounds.back().below && bounds.back().above;
}

}  // namespace kiln::lowering
