#include "lowering/graph/attention_expansion.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/ops/shape_ops.h"
#include "kernels/attention/tiling.h"
#include "lowering/graph/magnitudes.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::DType;
using ir::ValueId;

const ir::NamedLiteral kHidden = {"hidden", -HUGE_VAL};

// All of these fold where shapes are static.
ValueId SizeOf(Rewriter& rewriter, ValueId x, int64_t axis) {
  return rewriter.Add(ops::kShape, {x}, ops::ShapeAttributes{axis, axis + 1});
}
ValueId Positions(Rewriter& rewriter, ValueId x, int64_t axis) {
  return rewriter.Add(ops::kRange,
                      {rewriter.List({0}), SizeOf(rewriter, x, axis), rewriter.List({1})});
}

// Repeats each head of `shared` for the heads of `q` that it serves.
ValueId ForEachHead(Rewriter& rewriter, ValueId shared, ValueId q) {
  const int64_t heads = rewriter.TypeOf(shared).shape[1];
  if (heads == 1 || (heads != ir::kUnknownDim && heads == rewriter.TypeOf(q).shape[1]))
    return shared;
  // A single head of queries broadcasts.
  const ValueId count = rewriter.Elementwise("select(equal($0, 1), $1, $0)",
                                             {SizeOf(rewriter, q, 1), SizeOf(rewriter, shared, 1)});
  const ValueId served = rewriter.Elementwise(
      "div($0, div($1, $2))",
      {rewriter.Add(ops::kRange, {rewriter.List({0}), count, rewriter.List({1})}), count,
       SizeOf(rewriter, shared, 1)});
  return rewriter.Add(ops::kGather, {shared, served}, ops::AxisAttributes{1});
}

ValueId Hide(Rewriter& rewriter, ValueId scores, ValueId visible) {
  return rewriter.Elementwise("select($0, $1, hidden)", {visible, scores}, {kHidden});
}

ValueId WithMask(Rewriter& rewriter, ValueId scores, ValueId mask) {
  const DType type = rewriter.TypeOf(mask).dtype;
  if (type == DType::kBool) return Hide(rewriter, scores, mask);
  // In 16 bits, a finite mask could make a score infinite.
  const DType sum = rewriter.TypeOf(scores).dtype == DType::kF64 ? DType::kF64 : DType::kF32;
  return rewriter.Elementwise("add($0, $1)",
                              {rewriter.Cast(scores, sum), rewriter.Cast(mask, sum)});
}

// Where a mask lets a query look. Only -inf lies below the lowest finite value.
ValueId VisibleIn(Rewriter& rewriter, ValueId mask) {
  const DType type = rewriter.TypeOf(mask).dtype;
  if (type == DType::kBool) return mask;
  const double lowest = -LargestOf(type);
  return rewriter.Elementwise("not(less($0, lowest))", {mask}, {{"lowest", lowest}});
}

// Some boards saturate, so that no score is -inf. This finds the queries that see no key from the
// conditions alone.
ValueId SeesNoKey(Rewriter& rewriter, const std::vector<ValueId>& conditions) {
  ValueId visible = conditions[0];
  for (size_t i = 1; i < conditions.size(); ++i)
    visible = rewriter.Elementwise("and($0, $1)", {visible, conditions[i]});
  ValueId any = rewriter.Cast(visible, DType::kF16);
  if (rewriter.TypeOf(any).rank() > 0)
    any = rewriter.Add(ops::kReduce, {any, rewriter.List({-1})},
                       ops::ReduceAttributes{ops::Reduction::kMax});
  return rewriter.Elementwise("equal($0, 0)", {any});
}

std::optional<ValueId> Expand(Rewriter& rewriter, const ir::Node& node, ir::KernelSource kernels) {
  if (node.op != &ops::kAttention) return std::nullopt;
  auto [scale, softcap, axes, fill, zeroed_rows] = SettingsOf<ops::AttentionAttributes>(node);
  std::swap(axes[1][2], axes[1][3]);
  const ValueId q = rewriter.Transpose(node.inputs[0], axes[0]);
  const ValueId k = ForEachHead(rewriter, rewriter.Transpose(node.inputs[1], axes[1]), q);
  ValueId v = ForEachHead(rewriter, rewriter.Transpose(node.inputs[2], axes[2]), q);
  const ValueId mask = OptionalInput(node, ops::kAttentionMask);
  const ValueId lengths = OptionalInput(node, ops::kAttentionLengths);
  const ValueId offsets = OptionalInput(node, ops::kAttentionOffsets);

  ValueId scores = rewriter.Add(
      ops::kMatMul, {rewriter.Elementwise("mul($0, scale)", {q}, {{"scale", scale}}), k});
  if (softcap > 0)
    scores = rewriter.Elementwise("mul(tanh(div($0, cap)), cap)", {scores}, {{"cap", softcap}});
  const ValueId unmasked = scores;
  if (const ValueId shown = OptionalInput(node, ops::kAttentionShown); shown != ValueId::kAbsent) {
    const DType type = rewriter.TypeOf(scores).dtype == DType::kF64 ? DType::kF64 : DType::kF32;
    scores = rewriter.Elementwise("select($0, $1, fill)", {shown, rewriter.Cast(scores, type)},
                                  {{"fill", fill}});
  }
  std::vector<ValueId> conditions;
  if (mask != ValueId::kAbsent) {
    scores = WithMask(rewriter, scores, mask);
    conditions.push_back(VisibleIn(rewriter, mask));
  }
  if (lengths != ValueId::kAbsent) {
    const ValueId keys = Positions(rewriter, v, 2);
    const ValueId limit = rewriter.Reshape(lengths, {-1, 1, 1, 1});
    conditions.push_back(rewriter.Elementwise("less($0, $1)", {keys, limit}));
    scores = Hide(rewriter, scores, conditions.back());
    // What lies past the length may be NaN, which a weight of 0 would not remove.
    v = rewriter.Elementwise("select(less($0, $1), $2, 0)",
                             {rewriter.Reshape(keys, {-1, 1}), limit, v});
  }
  if (offsets != ValueId::kAbsent) {
    conditions.push_back(rewriter.Elementwise(
        "less_equal(sub($0, $1), $2)",
        {Positions(rewriter, v, 2), rewriter.Reshape(Positions(rewriter, scores, 2), {-1, 1}),
         rewriter.Reshape(offsets, {-1, 1, 1, 1})}));
    scores = Hide(rewriter, scores, conditions.back());
  }
  ValueId weights = rewriter.Add(ops::kSoftmax, {scores}, ops::SoftmaxAttributes{3});
  if (zeroed_rows == ops::ZeroedRows::kAll)
    weights = rewriter.Elementwise("select(equal($0, $0), $0, 0)", {weights});
  if (zeroed_rows == ops::ZeroedRows::kHidden && scores != unmasked) {
    const ValueId peak = rewriter.Add(ops::kReduce, {scores, rewriter.List({3})},
                                      ops::ReduceAttributes{ops::Reduction::kMax});
    weights =
        kernels == ir::KernelSource::kKiln || conditions.empty()
            ? rewriter.Elementwise("select(equal($0, hidden), 0, $1)", {peak, weights}, {kHidden})
            : rewriter.Elementwise("select(or(equal($0, hidden), $2), 0, $1)",
                                   {peak, weights, SeesNoKey(rewriter, conditions)}, {kHidden});
  }
  const ValueId y =
      rewriter.Add(ops::kMatMul, {rewriter.Cast(weights, rewriter.TypeOf(v).dtype), v});
  ir::Dims stored(4);
  for (int64_t i = 0; i < 4; ++i) stored[axes[ops::kAttentionResult][i]] = i;
  return rewriter.Transpose(y, stored);
}

}  // namespace

absl::StatusOr<bool> ExpandAttention(ir::Graph& graph, const GraphOptions& options) {
  return Rewriter::Run(graph, [&](Rewriter& rewriter, const ir::Node& node) {
    return Expand(rewriter, node, options.kernels);
  });
}

bool HasAttentionKernel(const ir::Graph& graph, const ir::Node& attention, const tile::Chip* chip) {
  const auto settings = SettingsOf<ops::AttentionAttributes>(attention);
  const auto size_of_heads = [&](size_t input) {
    const ir::TensorType& type = graph[attention.inputs[input]].type;
    return type.ranked ? type.shape[settings.axes[input][3]] : ir::kUnknownDim;
  };
  const int64_t depth = std::max(size_of_heads(0), size_of_heads(1));
  const int64_t width = size_of_heads(2);
  if (UsesNonCoreType(graph, attention) || !ir::IsKnown(depth) || !ir::IsKnown(width) ||
      std::max(depth, width) > ops::kMaxHeadSize)
    return false;
  return chip == nullptr || kernels::attention::AttentionFits(
                                depth, width, graph[attention.inputs[0]].type.dtype, *chip);
}

absl::StatusOr<bool> ExpandUnfitAttention(ir::Graph& graph, const GraphOptions& options) {
  return Rewriter::Run(graph, [&](Rewriter& rewriter, const ir::Node& node) {
    const bool fits =
        node.op != &ops::kAttention || HasAttentionKernel(rewriter.graph(), node, options.chip);
    return fits ? std::nullopt : Expand(rewriter, node, options.kernels);
  });
}

}  // namespace kiln::lowering
