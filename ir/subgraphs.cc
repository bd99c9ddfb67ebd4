#include "ir/subgraphs.h"

#include <cstdint>
#include <set>
#include <utility>

#include "ir/ops/control_ops.h"

namespace kiln::ir {

size_t FirstCapture(const Node& node) {
  if (node.op != &ops::kLoop) return 1;
  return ops::kFirstCarried + Decode<ops::LoopAttributes>(node.attributes)->carried;
}

ValueId OpenSubgraph::Capture(const Graph& outer, ValueId value) {
  const auto [entry, added] = captures.try_emplace(value);
  if (!added) return entry->second;
  const Value& source = outer[value];
  return entry->second = source.constant ? graph.AddConstant(source.name, *source.constant)
                                         : graph.AddValue(source.name, source.type);
}

void AttachSubgraphs(const Graph& outer, Node& node, std::vector<OpenSubgraph> subgraphs) {
  std::set<ValueId> captured;
  for (const OpenSubgraph& subgraph : subgraphs) {
    for (const auto& [value, stand_in] : subgraph.captures) {
      if (!outer[value].constant) captured.insert(value);
    }
  }
  node.inputs.insert(node.inputs.end(), captured.begin(), captured.end());
  for (OpenSubgraph& subgraph : subgraphs) {
    for (const ValueId value : captured)
      subgraph.graph.body.inputs.push_back(subgraph.Capture(outer, value));
    node.subgraphs.push_back(std::move(subgraph.graph));
  }
}

void PruneCaptures(const Graph& outer, Node& node) {
  const size_t first = FirstCapture(node);
  std::vector<bool> stays(node.inputs.size());
  for (Graph& subgraph : node.subgraphs) {
    const std::vector<int64_t> uses = CountUses(subgraph);
    for (size_t i = first; i < node.inputs.size(); ++i) {
      const ValueId inner = subgraph.body.inputs[i - 1];
      const Value& value = outer[node.inputs[i]];
      if (value.constant) subgraph[inner] = value;
      if (!value.constant && uses[static_cast<size_t>(inner)] > 0) stays[i] = true;
    }
  }
  const auto prune = [&](std::vector<ValueId>& inputs, size_t shift) {
    size_t kept = first - shift;
    for (size_t i = first; i < stays.size(); ++i) {
      if (stays[i]) inputs[kept++] = inputs[i - shift];
    }
    inputs.resize(kept);
  };
  for (Graph& subgraph : node.subgraphs) prune(subgraph.body.inputs, 1);
  prune(node.inputs, 0);
}

}  // namespace kiln::ir
