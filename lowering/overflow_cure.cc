#include "lowering/overflow_cure.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "ir/interpreter.h"
#include "ir/ops/core_ops.h"
#include "lowering/graph/conv_groups.h"
#include "lowering/graph/magnitudes.h"
#include "lowering/graph/precision_plan.h"
#include "lowering/graph/value_needs.h"

namespace kiln::lowering {
namespace {

using Names = absl::flat_hash_set<std::string>;

// Whether the plan stores in the narrow type a value of the node that is too large for it.
bool Overflows(const ir::Graph& graph, const ir::Node& node, const ValuePlan& plan,
               const Names& large) {
  if (plan.stays || node.op == &ir::ops::kReduce) return false;
  if (node.op == &ir::ops::kElementwise && !plan.narrowable) return false;
  for (size_t i = 0; IsCubeOp(node) && i < node.inputs.size(); ++i) {
    if (!StaysWide(node, i) && large.contains(graph[node.inputs[i]].name)) return true;
  }
  return large.contains(graph[node.outputs[0]].name);
}

// Null if there is none.
ir::Node* FirstOverflowing(ir::Graph& graph, const GraphPlan& plan, const Names& large) {
  auto inner = plan.subgraphs.begin();
  for (ir::Node& node : graph.body.nodes) {
    for (ir::Graph& subgraph : node.subgraphs) {
      if (ir::Node* found = FirstOverflowing(subgraph, *inner++, large)) return found;
    }
    if (!node.attributes.contains(ir::kKeepsType) &&
        Overflows(graph, node, plan.values[static_cast<size_t>(node.outputs[0])], large))
      return &node;
  }
  return nullptr;
}

// A narrowed depthwise conv may take its input to be finite.
void AddDepthwiseReaders(const ir::Graph& graph, const Names& not_finite,
                         std::vector<std::string>& kept) {
  for (const ir::Node& node : graph.body.nodes) {
    for (const ir::Graph& subgraph : node.subgraphs)
      AddDepthwiseReaders(subgraph, not_finite, kept);
    if (node.op == &ir::ops::kConv && !node.attributes.contains(ir::kKeepsType) &&
        not_finite.contains(graph[node.inputs[0]].name) &&
        IsDepthwise(graph[node.inputs[1]].type,
                    ir::Decode<ir::ops::ConvAttributes>(node.attributes)->groups) &&
        std::ranges::count(kept, node.name) == 0)
      kept.push_back(node.name);
  }
}

}  // namespace

absl::StatusOr<std::vector<std::string>> NodesThatOverflow(ir::Graph graph,
                                                           std::span<const ir::Tensor> inputs,
                                                           const CompileOptions& options) {
  GraphOptions for_chip = options.graph;
  for_chip.chip = &options.chip;
  for (const GraphPass& pass : GraphPassesFor(for_chip.kernels, options.chip)) {
    if (pass.name == kFirstPassAfterFusion) break;
    KILN_RETURN_IF_ERROR(RunGraphPass(pass, graph, for_chip).status());
  }

  // Rounding errors before a node may take a value just below the limit over it.
  const double limit = 0.99 * LargestOf(FloatTypeOf(for_chip.precision));
  Names large;
  Names not_finite;
  const auto note = [&](const ir::Value& value, const ir::Tensor& tensor) {
    const ir::DType type = tensor.type().dtype;
    if (!IsFloat(type) || !IsCoreType(type)) return;
    const Magnitudes magnitudes = MagnitudesOf(tensor);
    if (magnitudes.largest > limit) large.insert(value.name);
    if (!magnitudes.all_finite) not_finite.insert(value.name);
  };
  const auto observe = [&](const ir::Node& /*node*/, const ir::Value& value,
                           const ir::Tensor& tensor) { note(value, tensor); };
  KILN_RETURN_IF_ERROR(ir::Interpret(graph, inputs, observe).status());
  for (size_t i = 0; i < inputs.size(); ++i) note(graph[graph.body.inputs[i]], inputs[i]);

  std::vector<std::string> kept;
  // A node that keeps its type takes some of those after it along, so each calls for a new plan.
  while (ir::Node* node = FirstOverflowing(graph, PlanPrecision(graph, for_chip), large)) {
    if (std::ranges::count(kept, node->name) == 0) kept.push_back(node->name);
    node->attributes[ir::kKeepsType] = int64_t{1};
  }
  AddDepthwiseReaders(graph, not_finite, kept);
  return kept;
}

}  // namespace kiln::lowering
