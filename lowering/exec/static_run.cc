#include "lowering/exec/static_run.h"

#include "absl/container/flat_hash_set.h"
#include "ir/ops/core_ops.h"

namespace kiln::lowering {

void StaticRun::Add(const ir::Node& node) {
  nodes_.push_back(&node);
  for (const ir::ValueId output : node.outputs) producers_[output] = &node;
}

StaticRun::Cut StaticRun::Take() {
  Cut cut;
  absl::flat_hash_map<ir::ValueId, ir::ValueId> copies;
  absl::flat_hash_map<ir::ValueId, int64_t> uses_inside;
  const auto copy = [&](ir::ValueId id) {
    const auto [entry, added] = copies.try_emplace(id, static_cast<ir::ValueId>(copies.size()));
    if (added) cut.graph.values.push_back(graph_[id]);
    if (added && !Gives(id) && !graph_[id].constant) {
      cut.inputs.push_back(id);
      cut.graph.body.inputs.push_back(entry->second);
    }
    return entry->second;
  };
  for (const ir::Node* node : nodes_) {
    ir::Node& own = cut.graph.body.nodes.emplace_back(*node);
    for (ir::ValueId& input : own.inputs) {
      if (input == ir::ValueId::kAbsent) continue;
      ++uses_inside[input];
      input = copy(input);
    }
    for (ir::ValueId& output : own.outputs) output = copy(output);
  }

  absl::flat_hash_map<ir::ValueId, ir::ValueId> sources;  // What each value is a reshape of.
  absl::flat_hash_set<ir::ValueId> exported;
  for (const ir::Node* node : std::exchange(nodes_, {})) {
    for (const ir::ValueId output : node->outputs) {
      const ir::ValueId source = ir::ops::IsView(*node->op) ? sources.at(node->inputs[0]) : output;
      sources[output] = source;
      if (uses_inside[output] == uses_[static_cast<size_t>(output)]) continue;
      if (source != output) cut.views.emplace_back(output, source);
      if (!exported.insert(source).second) continue;
      cut.outputs.push_back(source);
      cut.graph.body.outputs.push_back(copies.at(source));
      cut.graph.output_names.push_back(graph_[source].name);
    }
  }
  producers_.clear();
  return cut;
}

}  // namespace kiln::lowering
