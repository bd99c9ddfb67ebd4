#include "lowering/exec/placement.h"

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_set.h"
#include "ir/ops/control_ops.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/random_key.h"
#include "ir/ops/search_ops.h"
#include "ir/ops/shape_ops.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using Values = absl::flat_hash_set<ir::ValueId>;

constexpr int64_t kMostHostElements = 64;

bool IsSmall(const ir::TensorType& type) {
  return type.is_static() && type.elements() <= kMostHostElements;
}

// Whether the node is light work, given that its inputs are small.
bool SuitsHost(const ir::Graph& graph, const ir::Node& node) {
  static constexpr std::array kNeverGrow = {&ops::kConcat,    &ops::kElementwise, &ops::kGather,
                                            &ops::kReduce,    &ops::kReshape,     &ops::kSlice,
                                            &ops::kTranspose, &ops::kNonZero};
  const ir::TensorType& result = graph[node.outputs[0]].type;
  if (std::ranges::count(kNeverGrow, node.op) > 0) return IsSmall(result) || !result.is_static();
  return (node.op == &ops::kExpand || node.op == &ops::kRange) && IsSmall(result);
}

// The values that the host needs, and those that they might be computed from there.
Values FindSteering(const ir::Graph& graph, std::span<const ir::ValueId> after_end) {
  Values steering(after_end.begin(), after_end.end());
  for (auto node = graph.body.nodes.rbegin(); node != graph.body.nodes.rend(); ++node) {
    const bool passes_on = steering.contains(node->outputs[0]) && SuitsHost(graph, *node);
    const size_t selectors = node->op == &ops::kLoop   ? ops::kFirstCarried
                             : node->subgraphs.empty() ? 0
                                                       : 1;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (passes_on || i < selectors || node->op->IsHostInput(i)) steering.insert(node->inputs[i]);
    }
  }
  return steering;
}

bool IsStatic(const ir::Graph& graph, const ir::Node& node) {
  if (node.op->traits.updates_first_input) return false;  // A section never writes its inputs.
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] == ir::ValueId::kAbsent) continue;
    const ir::Value& input = graph[node.inputs[i]];
    const bool steers = node.op->IsHostInput(i) || node.op->IsTilingInput(i);
    if (!input.type.is_static() || (steers && !input.constant)) return false;
  }
  return std::ranges::all_of(node.outputs,
                             [&](ir::ValueId id) { return graph[id].type.is_static(); });
}

// Exporters take the shapes of tensors that a fusion has left without another use.
void SkipUnread(const ir::Graph& graph, std::vector<Placement>& placements) {
  Values read(graph.body.outputs.begin(), graph.body.outputs.end());
  for (size_t index = placements.size(); index-- > 0;) {
    const ir::Node& node = graph.body.nodes[index];
    if (placements[index] == Placement::kDynamic &&
        std::ranges::none_of(node.outputs, [&](ir::ValueId id) { return read.contains(id); }))
      placements[index] = Placement::kTypesOnly;
    const bool reads_all = placements[index] != Placement::kTypesOnly && node.op != &ops::kShape;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (reads_all || node.op->IsHostInput(i)) read.insert(node.inputs[i]);
    }
  }
}

}  // namespace

std::vector<Placement> PlaceNodes(const ir::Graph& graph, std::span<const ir::ValueId> on_host,
                                  std::span<const ir::ValueId> steering) {
  const Values steers = FindSteering(graph, steering);
  Values host_results(on_host.begin(), on_host.end());
  Values device_results;
  const auto runs_on_host = [&](const ir::Node& node) {
    if (node.op == &ops::kShape || node.op == &ops::kFail || node.op == &ops::kRandomKey)
      return true;
    const bool needed = steers.contains(node.outputs[0]);
    const auto is_host_result = [&](ir::ValueId id) { return host_results.contains(id); };
    const auto is_at_hand = [&](ir::ValueId id) {
      return id == ir::ValueId::kAbsent || is_host_result(id) ||
             (IsSmall(graph[id].type) &&
              (graph[id].constant || (needed && !device_results.contains(id))));
    };
    return SuitsHost(graph, node) && std::ranges::all_of(node.inputs, is_at_hand) &&
           (needed || std::ranges::any_of(node.inputs, is_host_result));
  };
  std::vector<Placement> placements;
  for (const ir::Node& node : graph.body.nodes) {
    if (!node.subgraphs.empty()) {
      placements.push_back(Placement::kControlFlow);
    } else if (runs_on_host(node)) {
      placements.push_back(Placement::kHost);
      host_results.insert(node.outputs.begin(), node.outputs.end());
    } else {
      placements.push_back(IsStatic(graph, node) ? Placement::kSection : Placement::kDynamic);
      device_results.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  SkipUnread(graph, placements);
  return placements;
}

}  // namespace kiln::lowering
