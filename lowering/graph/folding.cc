#include "lowering/graph/folding.h"

#include <optional>
#include <vector>

#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

// The one tensor of an empty type.
std::optional<ir::Tensor> OnlyValueOf(const ir::TensorType& type) {
  if (!type.is_static() || type.elements() > 0) return std::nullopt;
  return ir::Tensor::Allocate(type).value();
}

std::optional<ir::ValueId> Fold(Rewriter& rewriter, const ir::Node& node) {
  if (const auto empty = OnlyValueOf(rewriter.TypeOf(node.outputs[0])))
    return rewriter.Constant(*empty);

  std::vector<ir::Operand> operands = rewriter.graph().OperandsOf(node);
  std::vector<std::optional<ir::Tensor>> empties(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    std::optional<ir::Tensor>& empty = empties[i];
    if (operands[i].type != nullptr) empty = OnlyValueOf(*operands[i].type);
    if (empty) operands[i].value = &*empty;
  }
  const auto results =
      ir::TryFold(*node.op, {node.attributes, operands}, ir::Folding::kUnlessItGrows);
  if (!results.ok()) return rewriter.Fail(results.status());
  if (const auto& folded = *results) return rewriter.Constant(folded->front());
  return std::nullopt;
}

}  // namespace

absl::StatusOr<bool> FoldConstants(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, Fold);
}

absl::StatusOr<bool> RemoveDeadCode(ir::Graph& graph, const GraphOptions& /*options*/) {
  return ir::RemoveUnused(graph);
}

}  // namespace kiln::lowering
