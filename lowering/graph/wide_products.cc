#include "lowering/graph/wide_products.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/shape_ops.h"
#include "ir/ops/vector_matmul.h"
#include "lowering/graph/conv_groups.h"
#include "lowering/graph/cube_fusion.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::ValueId;

ValueId Factor(Rewriter& rewriter, ValueId x, bool transposed) {
  if (!transposed) return x;
  ir::Dims perm(std::max(rewriter.TypeOf(x).rank(), 2));
  std::iota(perm.begin(), perm.end(), 0);
  std::swap(perm[perm.size() - 2], perm.back());
  return rewriter.Transpose(x, perm);
}

ValueId MultiplyOnVectorCores(Rewriter& rewriter, const ir::Node& node) {
  const auto settings = SettingsOf<ops::MatMulAttributes>(node);
  const ValueId a = Factor(rewriter, node.inputs[0], settings.transpose_a);
  const ValueId b = Factor(rewriter, node.inputs[1], settings.transpose_b);
  const bool is_outer = rewriter.TypeOf(a).ranked && rewriter.TypeOf(a).shape.back() == 1;
  return SpellOutEpilogue(rewriter, node,
                          is_outer ? rewriter.Elementwise("mul($0, $1)", {a, b})
                                   : rewriter.Add(ops::kVectorMatMul, {a, b}));
}

ValueId Sizes(Rewriter& rewriter, ValueId x, int64_t start, int64_t end) {
  return rewriter.Add(ops::kShape, {x}, ops::ShapeAttributes{start, end});
}

ValueId ReshapeTo(Rewriter& rewriter, ValueId x, std::vector<ValueId> lists) {
  return rewriter.Add(ops::kReshape, {x, rewriter.Add(ops::kConcat, std::move(lists))},
                      ops::ReshapeAttributes{.allow_zero = true});
}

// `reach` is the window's height and width, with its dilation.
ValueId Padded(Rewriter& rewriter, ValueId x, const ops::WindowAttributes& window,
               const ir::Dims& reach) {
  ValueId before = rewriter.List(std::span(window.pads).first(2));
  ValueId after = rewriter.List(std::span(window.pads).last(2));
  if (window.auto_pad != ops::AutoPad::kNone) {
    const ValueId total = rewriter.Elementwise(
        "max(sub(sub($2, 1), rem(sub($0, 1), $1)), 0)",
        {Sizes(rewriter, x, 2, 4), rewriter.List(window.strides), rewriter.List(reach)});
    before = rewriter.Elementwise("div($0, 2)", {total});
    after = rewriter.Elementwise("sub($0, $1)", {total, before});
    if (window.auto_pad == ops::AutoPad::kSameLower) std::swap(before, after);
  }
  const ValueId none = rewriter.List({0, 0});
  return rewriter.Add(ops::kPad, {x, rewriter.Add(ops::kConcat, {none, before, none, after})});
}

// The weights times a matrix whose columns are the image's windows.
ValueId ConvolveOnVectorCores(Rewriter& rewriter, const ir::Node& node) {
  const auto settings = SettingsOf<ops::ConvAttributes>(node);
  const ops::WindowAttributes& window = settings.window;
  const int64_t groups = settings.groups;
  const ir::Dims w = rewriter.TypeOf(node.inputs[1]).shape;
  const ir::Dims reach = {(w[2] - 1) * window.dilations[0] + 1,
                          (w[3] - 1) * window.dilations[1] + 1};
  ValueId x = Padded(rewriter, node.inputs[0], window, reach);
  const ValueId batch = Sizes(rewriter, x, 0, 1);
  x = ReshapeTo(rewriter, x, {batch, rewriter.List({groups, w[1]}), Sizes(rewriter, x, 2, 4)});
  for (const int axis : {0, 1}) {
    std::vector<ValueId> taps;
    for (int64_t first = 0; first < reach[axis]; first += window.dilations[axis]) {
      const int64_t later = reach[axis] - 1 - first;
      taps.push_back(rewriter.Add(
          ops::kSlice, {x, rewriter.List({first}), rewriter.List({later > 0 ? -later : INT64_MAX}),
                        rewriter.List({3 + axis}), rewriter.List({window.strides[axis]})}));
    }
    x = rewriter.Add(ops::kConcat, taps, ops::AxisAttributes{2});
  }
  const int64_t depth = w[1] * w[2] * w[3];
  const ValueId positions =
      rewriter.Elementwise("mul($0, $1)", {Sizes(rewriter, x, 3, 4), Sizes(rewriter, x, 4, 5)});
  const ValueId sums =
      rewriter.Add(ops::kVectorMatMul,
                   {rewriter.Reshape(rewriter.Transpose(node.inputs[1], {0, 3, 2, 1}),
                                     {groups, w[0] / groups, depth}),
                    ReshapeTo(rewriter, x, {batch, rewriter.List({groups, depth}), positions})});
  return SpellOutEpilogue(
      rewriter, node,
      ReshapeTo(rewriter, sums, {batch, rewriter.List({w[0]}), Sizes(rewriter, x, 3, 5)}));
}

std::optional<ValueId> Move(Rewriter& rewriter, const ir::Node& node, const GraphOptions& options) {
  if ((node.op != &ops::kMatMul && node.op != &ops::kConv) ||
      rewriter.TypeOf(node.inputs[0]).dtype != ir::DType::kF32)
    return std::nullopt;
  const bool asked = options.precision != Precision::kKeep;
  if (node.op == &ops::kMatMul) {
    const auto is_widened = [&](ValueId factor) {
      while (const ir::Node* reshape = rewriter.Producer(factor, ops::kReshape))
        factor = reshape->inputs[0];
      const ir::Node* producer = rewriter.Producer(factor, ops::kElementwise);
      return producer != nullptr && rewriter.TypeOf(producer->inputs[0]).dtype == ir::DType::kF16;
    };
    if (!asked && std::ranges::none_of(std::span(node.inputs).first(2), is_widened))
      return std::nullopt;
    return MultiplyOnVectorCores(rewriter, node);
  }
  const ir::TensorType w = rewriter.TypeOf(node.inputs[1]);
  const bool is_depthwise = options.kernels == ir::KernelSource::kKiln && w.is_static() &&
                            IsDepthwise(w, SettingsOf<ops::ConvAttributes>(node).groups);
  if (!asked || is_depthwise) return std::nullopt;
  if (w.is_static()) return ConvolveOnVectorCores(rewriter, node);
  return rewriter.Fail(Unsupported("it keeps float32 under --precision, which the cube of ",
                                   options.chip->name, " lacks, and its weights have open sizes"));
}

}  // namespace

absl::StatusOr<bool> MoveWideProducts(ir::Graph& graph, const GraphOptions& options) {
  if (options.chip == nullptr || options.chip->cube_f32) return false;
  return Rewriter::Run(graph, [&](Rewriter& rewriter, const ir::Node& node) {
    return Move(rewriter, node, options);
  });
}

}  // namespace kiln::lowering
