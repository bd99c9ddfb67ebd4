#include "lowering/graph/split_k.h"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/ops/core_ops.h"
#include "ir/ops/geometry.h"
#include "kernels/matmul/tiling.h"
#include "kernels/walk/tiling.h"
#include "lowering/graph/cube_fusion.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::ValueId;

// The kernel keeps a line on one core. Parts of 16-bit float sums would be rounded, so those stay
// whole.
std::optional<ValueId> SplitReduce(Rewriter& rewriter, const ir::Node& node,
                                   const tile::Chip& chip) {
  const ir::TensorType x = rewriter.TypeOf(node.inputs[0]);
  const ir::TensorType result = rewriter.TypeOf(node.outputs[0]);
  const ops::Reduction kind = SettingsOf<ops::ReduceAttributes>(node).kind;
  const ValueId listed = OptionalInput(node, 1);
  const bool has_parts = x.dtype == ir::DType::kF32 || kind == ops::Reduction::kMax ||
                         kind == ops::Reduction::kMin ||
                         (kind == ops::Reduction::kSum && !IsFloat(x.dtype));
  if (!x.is_static() || x.elements() == 0 || !has_parts ||
      (listed != ValueId::kAbsent && !rewriter.ConstantOf(listed)))
    return std::nullopt;
  const ir::Dims axes =
      ops::ResolveReducedAxes({node.attributes, rewriter.graph().OperandsOf(node)}).value();
  const int64_t lines = result.elements();
  const int64_t length = x.elements() / lines;
  // The vector unit has no 64-bit integers, so the scalar unit reads those one by one.
  const int64_t size = ir::SizeOf(x.dtype);
  const double line_cycles = size == sizeof(int64_t)
                                 ? static_cast<double>(length * 2 * chip.scalar_access_cycles)
                                 : static_cast<double>(length * size) / chip.global_read_rate;
  if (axes.empty() || ir::Product(std::span(x.shape).subspan(axes.front())) != length ||
      line_cycles < static_cast<double>(8 * chip.Cycles(chip.launch_us)))
    return std::nullopt;
  int64_t parts = kernels::CoresFor(line_cycles * static_cast<double>(lines), chip) / lines;
  while (parts > 1 && length % parts != 0) --parts;
  if (parts < 4) return std::nullopt;
  const ops::ReduceAttributes settings{kind};
  const ValueId partial = rewriter.Add(
      ops::kReduce,
      {rewriter.Reshape(node.inputs[0], {lines, parts, length / parts}), rewriter.List({2})},
      settings);
  return rewriter.Reshape(rewriter.Add(ops::kReduce, {partial, rewriter.List({1})}, settings),
                          result.shape);
}

std::optional<ValueId> SplitMatMul(Rewriter& rewriter, const ir::Node& node,
                                   const tile::Chip& chip) {
  const auto settings = SettingsOf<ops::MatMulAttributes>(node);
  const ir::TensorType result = rewriter.TypeOf(node.outputs[0]);
  std::vector<ir::Operand> operands = rewriter.graph().OperandsOf(node);
  ir::TensorType b = *operands[1].type;
  if (!result.is_static() || !operands[0].type->is_static() || !b.is_static() ||
      !IsFloat(result.dtype) || result.elements() == 0 || result.rank() == ir::kMaxRank ||
      settings.part_depth != 0)
    return std::nullopt;
  if (operands[1].value != nullptr) b.format = ir::Format::kNZ;  // As the layout pass will make it.
  operands[1].type = &b;
  const int64_t depth =
      kernels::matmul::ChoosePartDepth({{node.attributes, operands}, {&result, 1}, chip});
  if (depth == 0) return std::nullopt;
  const ValueId parts = rewriter.Add(ops::kMatMul, {node.inputs[0], node.inputs[1]},
                                     ops::MatMulAttributes{.transpose_a = settings.transpose_a,
                                                           .transpose_b = settings.transpose_b,
                                                           .part_depth = depth});
  return SpellOutEpilogue(
      rewriter, node,
      rewriter.Reshape(rewriter.Add(ops::kReduce, {parts, rewriter.List({0})}), result.shape));
}

}  // namespace

absl::StatusOr<bool> SplitLongSums(ir::Graph& graph, const GraphOptions& options) {
  if (options.chip == nullptr) return false;
  return Rewriter::Run(
      graph, [&](Rewriter& rewriter, const ir::Node& node) -> std::optional<ValueId> {
        if (UsesNonCoreType(rewriter.graph(), node)) return std::nullopt;
        if (node.op == &ops::kReduce) return SplitReduce(rewriter, node, *options.chip);
        return node.op == &ops::kMatMul ? SplitMatMul(rewriter, node, *options.chip) : std::nullopt;
      });
}

}  // namespace kiln::lowering
