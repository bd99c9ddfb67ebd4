#include "lowering/graph/state.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/suggest.h"
#include "ir/builder.h"
#include "ir/inference.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/sequential_ops.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::Dims;
using ir::Node;
using ir::ValueId;

struct State {
  ValueId input, output;  // As the model has them.
  std::string output_name;
  Dims to_stored, from_stored;  // Permutations.
  ValueId stored = ValueId::kAbsent;
  ValueId next = ValueId::kAbsent;
};

class Binder {
 public:
  Binder(ir::Graph& graph, const GraphOptions& options)
      : graph_(graph),
        options_(options),
        builder_(graph, ir::Folding::kNever),
        uses_(ir::CountUses(graph)),
        nodes_(std::exchange(graph.body.nodes, {})) {
    for (const Node& node : nodes_) {
      for (const ValueId output : node.outputs) producers_[output] = &node;
    }
  }

  absl::Status Add(ValueId input, const std::string& output_name) {
    const ir::Value given = graph_[input];
    const auto name = std::ranges::find(graph_.output_names, output_name);
    if (name == graph_.output_names.end())
      return Invalid("the model has no output \"", output_name, "\"",
                     DidYouMean(output_name, graph_.output_names));
    const auto output = graph_.body.outputs.begin() + (name - graph_.output_names.begin());
    State& state = states_.emplace_back(State{input, *output, output_name});
    graph_.body.outputs.erase(output);
    graph_.output_names.erase(name);
    const ir::TensorType& result = graph_[state.output].type;
    if (!given.type.ranked || std::ranges::count_if(given.type.shape, std::not_fn(ir::IsKnown)) > 1)
      return Invalid("it is ", ToString(given.type),
                     ", but only the size that grows may be open; fix the others with --dims");
    const auto suits = [](int64_t own, int64_t other) {
      return own == other || !ir::IsKnown(own) || !ir::IsKnown(other);
    };
    if (result.dtype != given.type.dtype ||
        (result.ranked && !std::ranges::equal(given.type.shape, result.shape, suits)))
      return Invalid("it is ", ToString(given.type), ", but its output is ", ToString(result),
                     "; leave a size that grows open");

    state.to_stored.resize(given.type.rank());
    std::iota(state.to_stored.begin(), state.to_stored.end(), 0);
    std::stable_partition(state.to_stored.begin(), state.to_stored.end(),
                          [&](int64_t axis) { return !ir::IsKnown(given.type.shape[axis]); });
    state.from_stored.resize(given.type.rank());
    ir::TensorType type{given.type.dtype == ir::DType::kF32 ? FloatTypeOf(options_.precision)
                                                            : given.type.dtype};
    for (const int64_t axis : state.to_stored) {
      state.from_stored[axis] = std::ssize(type.shape);
      type.shape.push_back(given.type.shape[axis]);
    }
    state.stored = graph_.AddValue(given.name, type);
    builder_.set_node_name(given.name);
    Replace(input, state, state.stored);
    if (options_.kernels == ir::KernelSource::kKiln && ir::IsCoreType(type.dtype))
      FindUpdate(states_.size() - 1);
    return builder_.status();
  }

  absl::StatusOr<size_t> Finish() && {
    for (Node& node : nodes_) {
      builder_.set_node_name(node.name);
      if (!Rewrite(node)) {
        for (ValueId& input : node.inputs) input = Now(input);
        KILN_RETURN_IF_ERROR(ir::Retype(graph_, node));
        graph_.body.nodes.push_back(node);
      }
      KILN_RETURN_IF_ERROR(builder_.status());
    }
    for (ValueId& output : graph_.body.outputs) output = Now(output);
    for (const State& state : states_) {
      builder_.set_node_name(state.output_name);
      graph_.body.inputs.erase(std::ranges::find(graph_.body.inputs, state.input));
      graph_.body.inputs.push_back(state.stored);
      graph_.body.outputs.push_back(
          state.next != ValueId::kAbsent ? state.next : AsStored(state, Now(state.output)));
      graph_.output_names.push_back(state.output_name);
    }
    KILN_RETURN_IF_ERROR(builder_.status());
    ir::RemoveUnused(graph_);
    return states_.size();
  }

 private:
  ValueId Now(ValueId value) const {
    const auto found = replacements_.find(value);
    return found == replacements_.end() ? value : found->second;
  }

  ValueId Permuted(ValueId value, const Dims& perm) {
    return std::ranges::is_sorted(perm) ? value : builder_.Transpose(value, perm);
  }

  ValueId AsStored(const State& state, ValueId value) {
    return builder_.Cast(Permuted(value, state.to_stored), graph_[state.stored].type.dtype);
  }

  void Replace(ValueId value, const State& state, ValueId stored) {
    replacements_[value] =
        Permuted(builder_.Cast(stored, graph_[value].type.dtype), state.from_stored);
  }

  const Node* Producer(ValueId value, const ir::OpSchema& op) const {
    const auto found = producers_.find(value);
    return found != producers_.end() && found->second->op == &op ? found->second : nullptr;
  }

  void FindUpdate(size_t index) {
    const State& state = states_[index];
    if (!graph_[state.input].type.is_static()) {
      const Node* concat = Producer(state.output, ops::kConcat);
      if (concat != nullptr && concat->inputs.size() == 2 && concat->inputs[0] == state.input &&
          SettingsOf<ops::AxisAttributes>(*concat).axis == state.to_stored[0])
        updates_[concat] = index;
      return;
    }
    ValueId value = state.output;
    while (const Node* reshape = Producer(value, ops::kReshape)) value = reshape->inputs[0];
    const Node* scatter = Producer(value, ops::kScatter);
    if (scatter == nullptr || !scatter->attributes.empty() || !graph_[value].type.is_static())
      return;
    // Nothing else may read what is overwritten.
    for (value = scatter->inputs[0]; uses_[static_cast<size_t>(value)] == 1;) {
      if (value == state.input) updates_[scatter] = index;
      const Node* reshape = Producer(value, ops::kReshape);
      if (reshape == nullptr) return;
      value = reshape->inputs[0];
    }
  }

  // Whether it has replaced the node.
  bool Rewrite(const Node& node) {
    if (const auto found = updates_.find(&node); found != updates_.end()) {
      Update(node, states_[found->second]);
      return true;
    }
    return replacements_.contains(node.outputs[0]);
  }

  void Update(const Node& node, State& state) {
    const ValueId result = node.outputs[0];
    if (node.op == &ops::kConcat) {
      state.next = builder_.Add(ops::kAppend, {state.stored, AsStored(state, Now(node.inputs[1]))});
    } else {
      const ir::TensorType whole = builder_.TypeOf(state.stored);
      const ir::TensorType rows = builder_.TypeOf(result);
      const ValueId updated = builder_.Add(
          ops::kScatterInto, {builder_.Reshape(state.stored, rows.shape), Now(node.inputs[1]),
                              builder_.Cast(Now(node.inputs[2]), whole.dtype)});
      replacements_[result] = builder_.Cast(updated, rows.dtype);
      state.next = builder_.Reshape(updated, whole.shape);
    }
    Replace(state.output, state, state.next);
  }

  ir::Graph& graph_;
  const GraphOptions& options_;
  ir::GraphBuilder builder_;
  std::vector<int64_t> uses_;
  std::vector<Node> nodes_;  // The model's own.
  std::map<ValueId, const Node*> producers_;
  std::vector<State> states_;
  std::map<const Node*, size_t>
      updates_;  // The nodes that become updates in place, and of which state.
  std::map<ValueId, ValueId> replacements_;
};

}  // namespace

std::optional<std::string> StateOutputOf(std::span<const std::string> pairs,
                                         absl::string_view input) {
  using Halves = std::pair<absl::string_view, absl::string_view>;
  for (const std::string& pair : pairs) {
    // Names such as "h:0" hold colons of their own, so the middle one separates them.
    size_t colon = pair.find(':');
    for (int64_t skip = std::ranges::count(pair, ':') / 2; skip > 0; --skip)
      colon = pair.find(':', colon + 1);
    if (colon == std::string::npos) continue;
    const absl::string_view pattern = absl::string_view(pair).substr(0, colon);
    const Halves around = absl::StrSplit(pattern, absl::MaxSplits('*', 1));
    absl::string_view middle = input;
    if (absl::ConsumePrefix(&middle, around.first) && absl::ConsumeSuffix(&middle, around.second) &&
        (middle.empty() || absl::StrContains(pattern, "*")))
      return absl::StrReplaceAll(pair.substr(colon + 1), {{"*", middle}});
  }
  return std::nullopt;
}

absl::StatusOr<size_t> BindState(ir::Graph& graph, std::span<const std::string> pairs,
                                 const GraphOptions& options) {
  if (pairs.empty()) return 0;
  Binder binder(graph, options);
  for (const ValueId input : graph.body.inputs) {
    const std::string name = graph[input].name;
    if (const std::optional<std::string> output = StateOutputOf(pairs, name))
      KILN_RETURN_IF_ERROR(
          Annotate(binder.Add(input, *output), absl::StrCat("the state \"", name, "\"")));
  }
  return std::move(binder).Finish();
}

}  // namespace kiln::lowering
