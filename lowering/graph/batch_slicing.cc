#include "lowering/graph/batch_slicing.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/builder.h"
#include "ir/ops/core_ops.h"
#include "ir/storage.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::Node;
using ir::ValueId;

// Each part reads the weights again, and pays for its launches.
constexpr int64_t kMostParts = 16;
// A layer's images may fill this much of L2. The rest is left for weights.
constexpr int64_t kMostL2Quarters = 3;

// The number of images, or 0 if the node does not treat each by itself.
int64_t BatchOf(const ir::Graph& graph, const Node& node) {
  const bool suits = node.op == &ops::kConv || node.op == &ops::kPool ||
                     node.op == &ops::kElementwise || node.op == &ops::kRelayout;
  const ir::TensorType& result = graph[node.outputs[0]].type;
  return suits && result.is_static() && result.rank() == 4 && result.format <= ir::Format::kNC1HWC0
             ? result.shape[0]
             : 0;
}

bool IsBatched(const ir::Graph& graph, const Node& node, size_t input) {
  if (node.op != &ops::kElementwise && input < ops::kFirstEpilogueInput) return input == 0;
  const ir::TensorType& type = graph[node.inputs[input]].type;
  return type.rank() == 4 && type.shape[0] > 1;
}

int64_t BatchedBytes(const ir::Graph& graph, const Node& node) {
  int64_t bytes = ir::StorageBytes(graph[node.outputs[0]].type);
  for (size_t i = 0; i < node.inputs.size(); ++i)
    bytes += IsBatched(graph, node, i) ? ir::StorageBytes(graph[node.inputs[i]].type) : 0;
  return bytes;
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
  const int64_t l2 = options.chip->l2_bytes;
  const std::vector<Node> all = std::exchange(graph.body.nodes, {});
  bool changed = false;
  for (std::span<const Node> rest = all; !rest.empty();) {
    const size_t stretch = StretchOf(graph, rest);
    size_t count = 0;  // Up to the last node that needs it.
    int64_t most = 0;
    for (size_t i = 0; i < stretch; ++i) {
      const int64_t bytes = BatchedBytes(graph, rest[i]);
      if (bytes > l2 * kMostL2Quarters / 4) count = i + 1;
      most = std::max(most, bytes);
    }
    const int64_t parts = std::min(CeilDiv(most, l2 * 3 / 5), BatchOf(graph, rest[0]));
    if (count < 2 || parts > kMostParts) count = 0;
    if (count > 0) KILN_RETURN_IF_ERROR(AddSliced(graph, rest.first(count), parts));
    changed |= count > 0;
    const size_t taken = std::max<size_t>(stretch, 1);
    std::ranges::copy(rest.subspan(count, taken - count), std::back_inserter(graph.body.nodes));
    rest = rest.subspan(taken);
  }
  if (changed) ir::RemoveUnused(graph);
  return changed;
}

}  // namespace kiln::lowering
