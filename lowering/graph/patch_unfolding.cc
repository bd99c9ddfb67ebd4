#include "lowering/graph/patch_unfolding.h"

#include <cstdint>
#include <optional>

#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::Dims;
using ir::ValueId;

constexpr int64_t kLeastWidth = 16;

std::optional<ValueId> Unfold(Rewriter& rewriter, const ir::Node& node) {
  if (node.op != &ops::kConv || UsesNonCoreType(rewriter.graph(), node)) return std::nullopt;
  const auto settings = SettingsOf<ops::ConvAttributes>(node);
  const ir::TensorType x = rewriter.TypeOf(node.inputs[0]);
  const ir::TensorType w = rewriter.TypeOf(node.inputs[1]);
  const ir::TensorType y = rewriter.TypeOf(node.outputs[0]);
  if (!IsFloat(x.dtype) || !w.is_static() || !x.ranked || x.format != ir::Format::kND ||
      w.format != ir::Format::kND || w.elements() == 0 || settings.groups != 1 ||
      !settings.epilogue.terms.empty())
    return std::nullopt;
  const int64_t filters = w.shape[0];
  const int64_t channels = w.shape[1];
  const Dims patch = {w.shape[2], w.shape[3]};
  const int64_t rows = y.shape[2];
  const int64_t columns = y.shape[3];
  if (channels >= ir::BlockElements(x.dtype) || patch[1] < kLeastWidth || rows < 1 || columns < 1 ||
      settings.window.strides != patch || settings.window.dilations != Dims{1, 1} ||
      settings.window.pads != Dims{0, 0, 0, 0} || rows * patch[0] != x.shape[2] ||
      columns * patch[1] != x.shape[3])
    return std::nullopt;
  const int64_t depth = w.elements() / filters;
  const ValueId cut =
      rewriter.Reshape(node.inputs[0], {-1, channels, rows, patch[0], columns, patch[1]});
  const ValueId patches =
      rewriter.Reshape(rewriter.Transpose(cut, {0, 2, 4, 1, 3, 5}), {-1, rows * columns, depth});
  const ValueId sums = rewriter.Add(
      ops::kMatMul,
      {patches, rewriter.Reshape(node.inputs[1], {filters, depth}), OptionalInput(node, 2)},
      ops::MatMulAttributes{
          .transpose_b = true, .activation = settings.activation, .slope = settings.slope});
  return rewriter.Reshape(rewriter.Transpose(sums, {0, 2, 1}), {-1, filters, rows, columns});
}

}  // namespace

absl::StatusOr<bool> UnfoldPatches(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, Unfold);
}

}  // namespace kiln::lowering
