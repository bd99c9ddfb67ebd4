// One sweep over a graph, in which a rule may replace each node by new ones.
#ifndef KILN_LOWERING_GRAPH_REWRITER_H_
#define KILN_LOWERING_GRAPH_REWRITER_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "ir/builder.h"
#include "ir/graph.h"

namespace kiln::lowering {

// Use counts stay exact throughout, and whatever loses its last use goes at once. So a weight is
// freed as soon as its replacement exists.
class Rewriter : public ir::GraphBuilder {
 public:
  // Gives a value of the same type to stand for the node's result, or nullopt to keep the node. The
  // node's inputs are already the rewritten ones; its output has the id it had before the sweep.
  using Rule =
      absl::FunctionRef<std::optional<ir::ValueId>(Rewriter& rewriter, const ir::Node& node)>;

  // Offers the rule each node that has one result and no subgraphs, in order. Returns whether the
  // graph changed.
  static absl::StatusOr<bool> Run(ir::Graph& graph, Rule rule);

  // The same for the nodes of one op, which may have several results. The rule replaces them all.
  using Expansion =
      absl::FunctionRef<std::vector<ir::ValueId>(Rewriter& rewriter, const ir::Node& node)>;
  static absl::StatusOr<bool> Expand(ir::Graph& graph, const ir::OpSchema& op, Expansion expansion);

  const ir::Graph& graph() const { return graph_; }

  // These know the values that existed when the rule was called.
  int64_t Uses(ir::ValueId value) const { return states_[static_cast<size_t>(value)].uses; }
  // Null unless a node of this op gives the value.
  const ir::Node* Producer(ir::ValueId value, const ir::OpSchema& op) const;
  // Also null if the value has a second use.
  const ir::Node* SoleProducer(ir::ValueId value, const ir::OpSchema& op) const;

  // Whether a value that an earlier call of the rule made is still there.
  bool IsLive(ir::ValueId value) const;

  // Gives one of ir::kMarks to the nodes that this call of the rule adds. They also inherit the
  // marks of the nodes that they replace.
  void Mark(const char* mark) { marks_[mark] = int64_t{1}; }

 private:
  struct State {
    int64_t uses = 0;
    ir::Node* producer = nullptr;
    ir::ValueId replacement = ir::ValueId::kAbsent;
    bool dropped = false;
  };

  explicit Rewriter(ir::Graph& graph);

  State& StateOf(ir::ValueId value) { return states_[static_cast<size_t>(value)]; }
  void Redirect(std::vector<ir::ValueId>& values);
  // The expansion gives no values to keep a node.
  static absl::StatusOr<bool> Sweep(ir::Graph& graph, Expansion expansion);
  absl::StatusOr<bool> Visit(ir::Node& node, Expansion expansion);
  // What the value is a view, another format or a rounding of, if anything.
  ir::ValueId SameElements(ir::ValueId value);
  void Keep(ir::Node node);
  void DropUnused(std::vector<ir::ValueId> candidates);

  ir::Graph& graph_;
  std::vector<State> states_;  // By value.
  std::deque<ir::Node> kept_;
  ir::Attributes marks_;  // For the nodes of the current call.
};

// The attributes of a node that has passed inference.
template <typename Settings>
Settings SettingsOf(const ir::Node& node) {
  return ir::Decode<Settings>(node.attributes).value();
}

// A node with such a type runs on the control CPU or the host, and so needs no fusing, narrowing or
// layout.
bool UsesNonCoreType(const ir::Graph& graph, const ir::Node& node);

// kAbsent if the node leaves it out.
inline ir::ValueId OptionalInput(const ir::Node& node, size_t index) {
  return index < node.inputs.size() ? node.inputs[index] : ir::ValueId::kAbsent;
}

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_REWRITER_H_
