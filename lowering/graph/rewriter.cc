#include "lowering/graph/rewriter.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/status.h"
#include "ir/inference.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/core_types.h"

namespace kiln::lowering {

using ir::Node;
using ir::ValueId;

Rewriter::Rewriter(ir::Graph& graph)
    : GraphBuilder(graph, ir::Folding::kUnlessItGrows), graph_(graph) {
  for (const int64_t uses : ir::CountUses(graph)) states_.push_back({uses});
}

absl::StatusOr<bool> Rewriter::Run(ir::Graph& graph, Rule rule) {
  return Sweep(graph, [&](Rewriter& rewriter, const Node& node) {
    const std::optional<ValueId> replacement =
        node.outputs.size() == 1 && node.subgraphs.empty() ? rule(rewriter, node) : std::nullopt;
    return replacement ? std::vector{*replacement} : std::vector<ValueId>();
  });
}

absl::StatusOr<bool> Rewriter::Expand(ir::Graph& graph, const ir::OpSchema& op,
                                      Expansion expansion) {
  return Sweep(graph, [&](Rewriter& rewriter, const Node& node) {
    return node.op == &op ? expansion(rewriter, node) : std::vector<ValueId>();
  });
}

absl::StatusOr<bool> Rewriter::Sweep(ir::Graph& graph, Expansion expansion) {
  Rewriter rewriter(graph);
  bool changed = false;
  // From here on, the graph's body holds only what the rule has just added.
  for (Node& node : std::exchange(graph.body.nodes, {})) {
    const absl::StatusOr<bool> replaced = rewriter.Visit(node, expansion);
    if (!replaced.ok()) return Annotate(replaced.status(), ir::Describe(node));
    changed |= *replaced;
  }
  rewriter.Redirect(graph.body.outputs);
  for (Node& node : rewriter.kept_) {
    if (node.op != nullptr) graph.body.nodes.push_back(std::move(node));
  }
  return ir::RemoveUnused(graph) || changed;
}

const Node* Rewriter::Producer(ValueId value, const ir::OpSchema& op) const {
  const Node* node = states_[static_cast<size_t>(value)].producer;
  return node != nullptr && node->op == &op ? node : nullptr;
}

const Node* Rewriter::SoleProducer(ValueId value, const ir::OpSchema& op) const {
  return Uses(value) == 1 ? Producer(value, op) : nullptr;
}

bool Rewriter::IsLive(ValueId value) const {
  return static_cast<size_t>(value) >= states_.size() ||
         !states_[static_cast<size_t>(value)].dropped;
}

void Rewriter::Redirect(std::vector<ValueId>& values) {
  for (ValueId& value : values) {
    if (value != ValueId::kAbsent && StateOf(value).replacement != ValueId::kAbsent)
      value = StateOf(value).replacement;
  }
}

absl::StatusOr<bool> Rewriter::Visit(Node& node, Expansion expansion) {
  Redirect(node.inputs);
  // An input that has become a constant may decide more of the types.
  KILN_RETURN_IF_ERROR(ir::Retype(graph_, node));

  const size_t first_new = graph_.values.size();
  const size_t first_added = kept_.size();
  marks_.clear();
  set_node_name(node.name);
  const std::vector<ValueId> replacements = expansion(*this, node);
  KILN_RETURN_IF_ERROR(status());

  states_.resize(graph_.values.size());
  for (Node& added : std::exchange(graph_.body.nodes, {})) {
    for (const ValueId input : added.inputs) {
      if (input != ValueId::kAbsent) ++StateOf(input).uses;
    }
    graph_[added.outputs[0]].name = ir::PartName(graph_[node.outputs[0]].name);
    Keep(std::move(added));
  }

  std::vector<ValueId> candidates;
  for (size_t i = first_new; i < states_.size(); ++i) candidates.push_back(static_cast<ValueId>(i));
  for (size_t i = 0; i < replacements.size(); ++i) {
    const ValueId result = node.outputs[i];
    for (ValueId same = replacements[i];
         same != ValueId::kAbsent && static_cast<size_t>(same) >= first_new;
         same = SameElements(same))
      graph_[same].name = graph_[result].name;
    StateOf(result).replacement = replacements[i];
    StateOf(replacements[i]).uses += std::exchange(StateOf(result).uses, 0);
    candidates.push_back(result);
  }
  Keep(std::move(node));
  DropUnused(std::move(candidates));
  for (size_t i = first_added; i + 1 < kept_.size(); ++i)
    kept_[i].attributes.insert(marks_.begin(), marks_.end());
  return !replacements.empty();
}

ValueId Rewriter::SameElements(ValueId value) {
  const Node* node = StateOf(value).producer;
  if (node == nullptr) return ValueId::kAbsent;
  const auto rounds = [](const ir::Term& term) {
    return IsFloat(term.type) &&
           (term.kind == ir::Term::Kind::kInput || term.Applies(ir::ScalarOp::kCast));
  };
  const bool same = node->op == &ir::ops::kRelayout || node->op == &ir::ops::kReshape ||
                    (node->op == &ir::ops::kElementwise && node->inputs.size() == 1 &&
                     std::ranges::all_of(
                         SettingsOf<ir::ops::ElementwiseAttributes>(*node).formula.terms, rounds));
  return same ? node->inputs[0] : ValueId::kAbsent;
}

void Rewriter::Keep(Node node) {
  Node& kept = kept_.emplace_back(std::move(node));
  for (const ValueId output : kept.outputs) StateOf(output).producer = &kept;
}

void Rewriter::DropUnused(std::vector<ValueId> candidates) {
  while (!candidates.empty()) {
    const ValueId value = candidates.back();
    candidates.pop_back();
    State& state = StateOf(value);
    if (state.uses > 0 || std::exchange(state.dropped, true)) continue;
    graph_[value].constant.reset();
    if (state.producer == nullptr || state.producer->outputs.size() > 1) continue;
    for (const char* mark : ir::kMarks) {
      if (state.producer->attributes.contains(mark)) Mark(mark);
    }
    for (const ValueId input : std::exchange(*state.producer, {}).inputs) {
      if (input != ValueId::kAbsent && --StateOf(input).uses == 0) candidates.push_back(input);
    }
  }
}

bool UsesNonCoreType(const ir::Graph& graph, const Node& node) {
  return ir::ops::UsesNonCoreType({node.attributes, graph.OperandsOf(node)});
}

}  // namespace kiln::lowering
