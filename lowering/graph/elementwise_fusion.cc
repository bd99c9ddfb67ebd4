#include "lowering/graph/elementwise_fusion.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "ir/ops/core_ops.h"

namespace kiln::lowering {
namespace {

using ir::Formula;
using ir::Node;
using ir::ValueId;

// A kernel keeps a tile of each input and each live term in on-chip memory.
constexpr size_t kMaxFusedInputs = 6;
constexpr size_t kMaxFusedTerms = 32;

using Group = std::vector<const Node*>;  // Users come before their producers.

struct Fused {
  Formula formula;
  std::vector<ValueId> inputs;
};

Formula FormulaOf(const Node& node) {
  return SettingsOf<ir::ops::ElementwiseAttributes>(node).formula;
}

bool IsSingleConstant(const ir::Value& value) {
  return value.constant && value.type.format == ir::Format::kND && value.type.elements() == 1;
}

// A constant that alone gives the result its rank must stay an input.
std::optional<ir::Scalar> AsLiteral(const ir::Graph& graph, const Node& user, ValueId input) {
  const ir::Value& value = graph[input];
  const auto keeps_rank = [&](ValueId other) {
    return !IsSingleConstant(graph[other]) && graph[other].type.rank() >= value.type.rank();
  };
  if (!value.constant || !IsSingleConstant(value) || std::ranges::none_of(user.inputs, keeps_rank))
    return std::nullopt;
  if (IsFloat(value.type.dtype)) return value.constant->ToDoubles()[0];
  return value.constant->ToInts()[0];
}

Fused Compose(const ir::Graph& graph, const Group& group) {
  ir::FormulaBuilder builder;
  std::vector<ValueId> inputs;
  std::map<ValueId, int> terms;
  for (auto node = group.rbegin(); node != group.rend(); ++node) {
    std::vector<int> operands;
    for (const ValueId input : (*node)->inputs) {
      const ir::DType type = graph[input].type.dtype;
      if (const std::optional<ir::Scalar> literal = AsLiteral(graph, **node, input)) {
        operands.push_back(builder.Literal(*literal, type));
        continue;
      }
      if (!terms.contains(input)) {
        terms[input] = builder.Input(static_cast<int>(inputs.size()), type);
        inputs.push_back(input);
      }
      operands.push_back(terms[input]);
    }
    terms[(*node)->outputs[0]] = builder.Inline(FormulaOf(**node), operands);
  }
  return {builder.Build(terms[group.front()->outputs[0]]), std::move(inputs)};
}

std::optional<ValueId> Emit(Rewriter& rewriter, const Node& node, const Fused& fused) {
  if (fused.inputs.size() == 1 && fused.formula.terms.back().kind == ir::Term::Kind::kInput)
    return fused.inputs[0];
  if (fused.inputs == node.inputs) return std::nullopt;
  return rewriter.Elementwise(fused.formula, fused.inputs);
}

// The elementwise node behind `value`, if it can join the group without repeating work.
const Node* Candidate(const Rewriter& rewriter, const Group& group, ValueId value) {
  const Node* producer = rewriter.Producer(value, ir::ops::kElementwise);
  // Work in f64 would take the rest away from the cores with it.
  if (producer == nullptr || UsesNonCoreType(rewriter.graph(), *producer) !=
                                 UsesNonCoreType(rewriter.graph(), *group.front()))
    return nullptr;
  int64_t uses = 0;
  for (const Node* member : group) uses += std::ranges::count(member->inputs, value);
  if (uses != rewriter.Uses(value)) return nullptr;
  if (rewriter.TypeOf(value).shape == rewriter.TypeOf(group.front()->outputs[0]).shape)
    return producer;
  const auto only_casts = [](const ir::Term& term) {
    return term.arity() == 0 || term.op == ir::ScalarOp::kCast;
  };
  return std::ranges::all_of(FormulaOf(*producer).terms, only_casts) ? producer : nullptr;
}

std::optional<ValueId> Fuse(Rewriter& rewriter, const Node& node) {
  if (node.op != &ir::ops::kElementwise) return std::nullopt;
  Group group = {&node};
  Fused fused = Compose(rewriter.graph(), group);
  size_t next = 0;
  while (next < fused.inputs.size()) {
    const Node* producer = Candidate(rewriter, group, fused.inputs[next++]);
    if (producer == nullptr) continue;
    group.push_back(producer);
    Fused larger = Compose(rewriter.graph(), group);
    if (larger.inputs.size() > kMaxFusedInputs || larger.formula.terms.size() > kMaxFusedTerms) {
      group.pop_back();
    } else {
      fused = std::move(larger);
      next = 0;
    }
  }
  return Emit(rewriter, node, fused);
}

}  // namespace

absl::StatusOr<bool> FuseElementwise(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, Fuse);
}

std::optional<ValueId> TidyElementwise(Rewriter& rewriter, const Node& node) {
  return Emit(rewriter, node, Compose(rewriter.graph(), {&node}));
}

}  // namespace kiln::lowering
