#include "lowering/graph/conv_groups.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "base/arithmetic.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/shape_ops.h"
#include "ir/storage.h"
#include "lowering/graph/magnitudes.h"
#include "lowering/graph/nan_spread.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::Dims;
using ir::Node;
using ir::ValueId;

// An axis seen as `count` runs of `size` channels.
struct Runs {
  int64_t count;
  int64_t size;
};

// Pads each run with zeros to `size` channels, or crops it.
ValueId Resized(Rewriter& rewriter, ValueId x, int axis, Runs runs, int64_t size) {
  if (x == ValueId::kAbsent || size == runs.size) return x;
  const auto with_axis_as = [&](ValueId value, const Dims& sizes) {
    const ValueId shape = rewriter.Add(
        ops::kConcat,
        {rewriter.Add(ops::kShape, {x}, ops::ShapeAttributes{0, axis}), rewriter.List(sizes),
         rewriter.Add(ops::kShape, {x}, ops::ShapeAttributes{axis + 1, 4})});
    return rewriter.Add(ops::kReshape, {value, shape}, ops::ReshapeAttributes{.allow_zero = true});
  };
  const ValueId split = with_axis_as(x, {runs.count, runs.size});
  const int rank = (rewriter.TypeOf(x).ranked ? rewriter.TypeOf(x).rank() : 4) + 1;
  Dims pads(size_t{2} * rank);
  pads[rank + axis + 1] = size - runs.size;
  return with_axis_as(rewriter.Add(ops::kPad, {split, rewriter.List(pads)}), {runs.count * size});
}

// A conv's operands, while they are rewritten.
struct Conv {
  ValueId x, w, bias, scales;
  ops::ConvAttributes settings;
  int64_t inputs, outputs;  // Of one group.

  void PadOutputs(Rewriter& rewriter, Runs runs, int64_t size) {
    for (ValueId* value : {&w, &bias, &scales}) *value = Resized(rewriter, *value, 0, runs, size);
  }
  ValueId Add(Rewriter& rewriter) const {
    return rewriter.Add(ops::kConv, {x, w, bias, scales}, settings);
  }
};

ValueId AsDepthwise(Rewriter& rewriter, Conv conv) {
  conv.settings.groups *= conv.outputs;
  std::vector<int64_t> sources(conv.settings.groups);
  for (int64_t i = 0; i < conv.settings.groups; ++i) sources[i] = i / conv.outputs;
  conv.x = rewriter.Add(ops::kGather, {conv.x, rewriter.List(sources)}, ops::AxisAttributes{1});
  return conv.Add(rewriter);
}

ValueId WithPaddedGroups(Rewriter& rewriter, Conv conv, int64_t block) {
  const int64_t groups = conv.settings.groups;
  const int64_t inputs = RoundUp(conv.inputs, block);
  const int64_t outputs = RoundUp(conv.outputs, block);
  conv.x = Resized(rewriter, conv.x, 1, {groups, conv.inputs}, inputs);
  rewriter.set_folding(ir::Folding::kAlways);
  conv.w = Resized(rewriter, conv.w, 1, {1, conv.inputs}, inputs);
  conv.PadOutputs(rewriter, {groups, conv.outputs}, outputs);
  rewriter.set_folding(ir::Folding::kUnlessItGrows);
  return Resized(rewriter, conv.Add(rewriter), 1, {groups, outputs}, conv.outputs);
}

ValueId WithMergedGroups(Rewriter& rewriter, Conv conv, int64_t block) {
  // Merging all groups spares two copies of the image, but grows with the square of their number.
  constexpr int64_t kMostWaste = 8;
  const int64_t groups = conv.settings.groups;
  int64_t merged = block / std::gcd(block, std::gcd(conv.inputs, conv.outputs));
  if (groups % merged != 0 && groups <= kMostWaste * merged) merged = groups;
  const int64_t padded = RoundUp(groups, merged);
  conv.settings.groups = padded / merged;
  conv.x = Resized(rewriter, conv.x, 1, {1, groups * conv.inputs}, padded * conv.inputs);

  rewriter.set_folding(ir::Folding::kAlways);
  conv.PadOutputs(rewriter, {1, groups * conv.outputs}, padded * conv.outputs);
  const ir::TensorType w = rewriter.TypeOf(conv.w);
  if (!rewriter.status().ok()) return conv.w;
  Dims positions(merged);
  std::iota(positions.begin(), positions.end(), 0);
  const ValueId list = rewriter.List(positions);
  // [group, old group, output, old group, inputs and taps]
  const ValueId spread = rewriter.Elementwise(
      "select(equal($1, $2), $0, 0)",
      {rewriter.Reshape(conv.w, {conv.settings.groups, merged, conv.outputs, 1,
                                 conv.inputs * w.shape[2] * w.shape[3]}),
       rewriter.Reshape(list, {merged, 1, 1, 1}), rewriter.Reshape(list, {merged, 1})});
  conv.w = rewriter.Reshape(spread, {w.shape[0], merged * conv.inputs, w.shape[2], w.shape[3]});
  rewriter.set_folding(ir::Folding::kUnlessItGrows);
  return Resized(rewriter, conv.Add(rewriter), 1, {1, padded * conv.outputs},
                 groups * conv.outputs);
}

// For a depthwise conv whose NaNs the next layer would spread.
std::optional<ValueId> OnCube(Rewriter& rewriter, const Node& node, Conv conv, int64_t block) {
  const std::optional<ir::Tensor> weights = rewriter.ConstantOf(conv.w);
  if (conv.settings.groups % block != 0 || !weights || !MagnitudesOf(*weights).all_finite)
    return std::nullopt;
  const Node* formula = rewriter.Producer(conv.x, ops::kElementwise);
  if (formula == nullptr || !IsClamped(SettingsOf<ops::ElementwiseAttributes>(*formula).formula)) {
    const auto is_layer = [&](ValueId x) { return rewriter.Producer(x, ops::kConv) != nullptr; };
    if (!node.attributes.contains(ir::kNarrowed) ||
        (formula != nullptr ? std::ranges::none_of(formula->inputs, is_layer) : !is_layer(conv.x)))
      return std::nullopt;
    conv.settings.assumes_finite = true;
  }
  return WithMergedGroups(rewriter, conv, block);
}

std::optional<ValueId> FitGroups(Rewriter& rewriter, const Node& node, bool may_spread) {
  if (node.op != &ops::kConv || UsesNonCoreType(rewriter.graph(), node)) return std::nullopt;
  const auto settings = SettingsOf<ops::ConvAttributes>(node);
  const ir::TensorType w = rewriter.TypeOf(node.inputs[1]);
  if (!w.is_static() || settings.groups == 1) return std::nullopt;
  const Conv conv{
      node.inputs[0], node.inputs[1], OptionalInput(node, 2),      OptionalInput(node, 3),
      settings,       w.shape[1],     w.shape[0] / settings.groups};
  const int64_t block = ir::BlockElements(w.dtype);
  if (conv.inputs % block == 0 && conv.outputs % block == 0) return std::nullopt;
  if (!IsFloat(w.dtype)) return WithMergedGroups(rewriter, conv, block);
  if (conv.inputs != 1 || conv.outputs == 0 || conv.outputs >= block)
    return WithPaddedGroups(rewriter, conv, block);
  if (conv.outputs > 1) return AsDepthwise(rewriter, conv);
  return may_spread ? OnCube(rewriter, node, conv, block) : std::nullopt;
}

}  // namespace

absl::StatusOr<bool> MergeConvGroups(ir::Graph& graph, const GraphOptions& options) {
  const absl::flat_hash_set<ValueId> mixed = MixedByNextLayer(graph);
  return Rewriter::Run(graph, [&](Rewriter& rewriter, const Node& node) {
    const ValueId y = node.outputs[0];
    return FitGroups(rewriter, node,
                     node.op == &ops::kConv && mixed.contains(y) &&
                         options.kernels == ir::KernelSource::kKiln && options.chip != nullptr &&
                         options.chip->CheckCubeType(rewriter.TypeOf(y).dtype).ok());
  });
}

}  // namespace kiln::lowering
