#include "lowering/graph/legalize.h"

#include <optional>
#include <vector>

#include "ir/ops/core_ops.h"
#include "ir/ops/geometry.h"
#include "ir/ops/shape_ops.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::Dims;
using ir::DType;
using ir::Node;
using ir::ValueId;

// The reduced axes that do not have size 1, in runs with no larger kept axis between them.
std::vector<Dims> RunsOf(const Dims& shape, const Dims& axes) {
  std::vector<Dims> runs;
  bool in_run = false;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1) continue;
    const bool reduced = std::ranges::count(axes, axis) > 0;
    if (reduced && !in_run) runs.emplace_back();
    if (reduced) runs.back().push_back(axis);
    in_run = reduced;
  }
  return runs;
}

std::optional<ValueId> SplitReduction(Rewriter& rewriter, const Node& node) {
  if (node.op != &ops::kReduce || UsesNonCoreType(rewriter.graph(), node)) return std::nullopt;
  const ir::TensorType x = rewriter.TypeOf(node.inputs[0]);
  const ir::TensorType result = rewriter.TypeOf(node.outputs[0]);
  const ValueId listed = OptionalInput(node, 1);
  if (!x.ranked || (listed != ValueId::kAbsent && !rewriter.ConstantOf(listed)))
    return std::nullopt;
  const auto [kind, keep_dims] = SettingsOf<ops::ReduceAttributes>(node);
  const std::vector<Dims> runs =
      RunsOf(x.shape,
             ops::ResolveReducedAxes({node.attributes, rewriter.graph().OperandsOf(node)}).value());
  if (x.is_static() ? runs.size() == 1 && keep_dims : runs.size() <= 1) return std::nullopt;

  const bool accumulates =
      runs.size() > 1 && kind != ops::Reduction::kMax && kind != ops::Reduction::kMin;
  // A mean of integers rounds, so it divides only once.
  const bool divides = accumulates && kind == ops::Reduction::kMean && !IsFloat(x.dtype);

  ValueId y = node.inputs[0];
  if (divides || (accumulates && IsFloat(x.dtype)))
    y = rewriter.Cast(y, divides ? DType::kI64 : DType::kF32);
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
    // With open sizes the last step lists all the axes, and so gives the result its shape.
    const bool shapes = !x.is_static() && run + 1 == runs.rend();
    y = rewriter.Add(
        ops::kReduce, {y, shapes ? listed : rewriter.List(*run)},
        ops::ReduceAttributes{divides ? ops::Reduction::kSum : kind, keep_dims || !shapes});
  }
  if (divides) {
    const ValueId sizes =
        rewriter.Add(ops::kGather, {rewriter.Add(ops::kShape, {node.inputs[0]}), listed});
    const ValueId count =
        rewriter.Add(ops::kReduce, {sizes}, ops::ReduceAttributes{ops::Reduction::kProd, false});
    y = rewriter.Elementwise("div($0, $1)", {y, count});
  }
  y = rewriter.Cast(y, x.dtype);
  return x.is_static() ? rewriter.Reshape(y, result.shape) : y;
}

}  // namespace

absl::StatusOr<bool> SplitReductions(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, SplitReduction);
}

}  // namespace kiln::lowering
