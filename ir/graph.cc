#include "ir/graph.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace kiln::ir {

ValueId Graph::AddValue(std::string name, TensorType type) {
  values.push_back({std::move(name), std::move(type)});
  return static_cast<ValueId>(values.size() - 1);
}

ValueId Graph::AddConstant(std::string name, Tensor tensor) {
  const ValueId id = AddValue(std::move(name), tensor.type());
  values.back().constant = std::move(tensor);
  return id;
}

std::vector<Operand> Graph::OperandsOf(const Node& node) const {
  std::vector<Operand> operands(node.inputs.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (node.inputs[i] == ValueId::kAbsent) continue;
    const Value& value = (*this)[node.inputs[i]];
    operands[i] = {&value.type, value.constant ? &*value.constant : nullptr, value.name,
                   value.partial ? &*value.partial : nullptr};
  }
  return operands;
}

void AddOutput(Graph& graph, const std::string& name, ValueId value) {
  if (std::ranges::count(graph.output_names, name) > 0) return;
  graph.output_names.push_back(name);
  graph.body.outputs.push_back(value);
}

std::vector<int64_t> CountUses(const Graph& graph) {
  std::vector<int64_t> uses(graph.values.size());
  for (const Node& node : graph.body.nodes) {
    for (const ValueId input : node.inputs) {
      if (input != ValueId::kAbsent) ++uses[static_cast<size_t>(input)];
    }
  }
  for (const ValueId output : graph.body.outputs) ++uses[static_cast<size_t>(output)];
  return uses;
}

bool RemoveUnused(Graph& graph) {
  std::vector<Value> kept;
  std::vector<ValueId> new_ids(graph.values.size(), ValueId::kAbsent);
  const auto is_kept = [&](ValueId id) {
    return new_ids[static_cast<size_t>(id)] != ValueId::kAbsent;
  };
  const auto keep = [&](std::vector<ValueId>& ids) {
    for (ValueId& id : ids) {
      if (id == ValueId::kAbsent) continue;
      if (!is_kept(id)) {
        new_ids[static_cast<size_t>(id)] = static_cast<ValueId>(kept.size());
        kept.push_back(std::move(graph[id]));
      }
      id = new_ids[static_cast<size_t>(id)];
    }
  };

  std::vector<Node>& nodes = graph.body.nodes;
  keep(graph.body.inputs);
  keep(graph.body.outputs);
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (std::ranges::any_of(node->outputs, is_kept)) {
      keep(node->outputs);
      keep(node->inputs);
    } else {
      node->outputs.clear();
    }
  }
  graph.values = std::move(kept);
  return std::erase_if(nodes, [](const Node& node) { return node.outputs.empty(); }) > 0;
}

std::string Describe(const Node& node) {
  return absl::StrCat("node \"", node.name, "\" (", node.op->name, ")");
}

}  // namespace kiln::ir
