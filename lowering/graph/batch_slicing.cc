#include "lowering/graph/batch_slicing.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "ir/builder.h"
#include "ir/ops/core_ops.h"
#include "lowering/graph/slicing_cost.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::Node;
using ir::ValueId;

// The number of images, or 0 if the node does not treat each by itself.
int64_t BatchOf(const ir::Graph& graph, const Node& node) {
  const bool suits =
      node.op == &ops::kConv || node.op == &ops::kPool || node.op == &ops::kElementwise ||
      node.op == &ops::kRelayout ||
      (node.op == &ops::kConcat && ir::Decode<ops::AxisAttributes>(node.attributes)->axis == 1);
  const ir::TensorType& result = graph[node.outputs[0]].type;
  return suits && result.is_static() && result.rank() == 4 && result.format <= ir::Format::kNC1HWC0
             ? result.shape[0]
             : 0;
}

// How many nodes from the first on can be sliced together.
size_t StretchOf(const ir::Graph& graph, std::span<const Node> nodes) {
  const int64_t batch = BatchOf(graph, nodes[0]);
  absl::flat_hash_set<ValueId> results;
  for (const Node& node : nodes) {
    if (batch < 2 || BatchOf(graph, node) != batch) break;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const ValueId input = node.inputs[i];
      if (input != ValueId::kAbsent && (!graph[input].type.is_static() ||
                                        (!IsBatched(graph, node, i) && results.contains(input))))
        return results.size();
    }
    results.insert(node.outputs[0]);
  }
  return results.size();
}

absl::Status AddSliced(ir::Graph& graph, std::span<const Node> nodes, int64_t parts) {
  ir::GraphBuilder builder(graph, ir::Folding::kNever);
  const int64_t batch = BatchOf(graph, nodes[0]);
  std::vector<Node> joins;
  for (const Node& node : nodes)
    joins.push_back({.name = node.name, .op = &ops::kConcat, .outputs = node.outputs});
  for (int64_t part = 0; part < parts; ++part) {
    absl::flat_hash_map<ValueId, ValueId> sliced;
    for (size_t n = 0; const Node& node : nodes) {
      builder.set_node_name(node.name);
      std::vector<ValueId> inputs = node.inputs;
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (!IsBatched(graph, node, i)) continue;
        const auto [entry, is_new] = sliced.try_emplace(inputs[i]);
        if (is_new)
          entry->second = builder.Add(ops::kSlice, {inputs[i], builder.List({part * batch / parts}),
                                                    builder.List({(part + 1) * batch / parts})});
        if (is_new) graph[entry->second].name = ir::PartName(graph[inputs[i]].name);
        inputs[i] = entry->second;
      }
      const ValueId result = sliced[node.outputs[0]] =
          builder.Add(*node.op, inputs, node.attributes);
      graph[result].name = ir::PartName(graph[node.outputs[0]].name);
      joins[n++].inputs.push_back(result);
    }
  }
  std::ranges::move(joins, std::back_inserter(graph.body.nodes));
  return builder.status();
}

}  // namespace

absl::StatusOr<bool> SliceBatches(ir::Graph& graph, const GraphOptions& options) {
  if (options.chip == nullptr) return false;
  const std::vector<Node> all = std::exchange(graph.body.nodes, {});
  bool changed = false;
  for (std::span<const Node> rest = all; !rest.empty();) {
    const size_t stretch = StretchOf(graph, rest);
    const std::vector<int64_t> parts = stretch > 1
                                           ? ChooseParts(graph, rest.first(stretch), *options.chip)
                                           : std::vector<int64_t>{1};
    for (auto first = parts.begin(); first != parts.end();) {
      const auto last = std::find_if(first, parts.end(), [&](int64_t n) { return n != *first; });
      const std::span<const Node> nodes = rest.first(last - first);
      if (*first > 1) KILN_RETURN_IF_ERROR(AddSliced(graph, nodes, *first));
      if (*first == 1) std::ranges::copy(nodes, std::back_inserter(graph.body.nodes));
      changed |= *first > 1;
      rest = rest.subspan(nodes.size());
      first = last;
    }
  }
  if (changed) ir::RemoveUnused(graph);
  return changed;
}

}  // namespace kiln::lowering
