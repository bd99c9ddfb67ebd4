#include "lowering/exec/views.h"

#include <span>
#include <vector>

#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/geometry.h"
#include "ir/storage.h"

namespace kiln::lowering {
namespace {

std::optional<int64_t> SliceOffset(const ir::TensorType& input, const ir::TensorType& output,
                                   std::span<const ir::ops::SliceAxis> slice) {
  const ir::Storage storage = ir::StorageOf(input);
  int64_t elements = 0;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const auto [start, step, count] = slice[axis];
    if (step != 1 && count > 1) return std::nullopt;
    if (count == input.shape[axis]) continue;
    if (!PartsAreContiguous(output, axis)) return std::nullopt;
    elements += start / storage.axes[axis].block * storage.axes[axis].outer_stride;
  }
  return elements * ir::SizeOf(input.dtype);
}

// For a gather of one constant index along the outermost axis.
std::optional<int64_t> GatherOffset(const ir::Graph& graph, const ir::Node& node) {
  const ir::TensorType& x = graph[node.inputs[0]].type;
  const std::optional<ir::Tensor>& indices = graph[node.inputs[1]].constant;
  if (!indices || indices->type().elements() != 1 || x.format != ir::Format::kND ||
      x.elements() == 0)
    return std::nullopt;
  const int64_t given = ir::Decode<ir::ops::AxisAttributes>(node.attributes)->axis;
  const int64_t axis = given < 0 ? given + x.rank() : given;
  const int64_t length = x.shape[axis];
  const int64_t index = indices->ToInts()[0];
  if (index < -length || index >= length || !PartsAreContiguous(x, axis)) return std::nullopt;
  return (index + length) % length * (ir::StorageBytes(x) / length);
}

}  // namespace

absl::StatusOr<std::optional<int64_t>> ViewOffset(const ir::Graph& graph, const ir::Node& node) {
  if (ir::ops::IsView(*node.op)) return 0;
  if (node.op == &ir::ops::kGather) return GatherOffset(graph, node);
  if (node.op != &ir::ops::kSlice) return std::nullopt;
  const ir::TensorType& output = graph[node.outputs[0]].type;
  if (output.elements() == 0) return std::nullopt;
  const std::vector<ir::Operand> operands = graph.OperandsOf(node);
  KILN_ASSIGN_OR_RETURN(const auto slice, ir::ops::ResolveSlice({node.attributes, operands}));
  return SliceOffset(*operands[0].type, output, slice);
}

bool PartsAreContiguous(const ir::TensorType& type, int64_t axis) {
  // In these formats the storage axes start with the origin's, in order.
  if (type.format != ir::Format::kND && type.format != ir::Format::kNC1HWC0) return false;
  const ir::Dims shape = ir::StorageOf(type).shape;
  return ir::Product(std::span(shape.data(), axis)) == 1;
}

}  // namespace kiln::lowering
