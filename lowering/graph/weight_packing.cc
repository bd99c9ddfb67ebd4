#include "lowering/graph/weight_packing.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "base/arithmetic.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/geometry.h"
#include "ir/ops/packed_matmul.h"
#include "ir/ops/quantization_ops.h"
#include "lowering/graph/cube_fusion.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::Dims;
using ir::DType;
using ir::Node;
using ir::ValueId;

// Whether the slice only drops some of the last positions along the axis.
bool TrimsOnly(const Rewriter& rewriter, const Node& slice, int axis) {
  const ir::TensorType whole = rewriter.TypeOf(slice.inputs[0]);
  if (!whole.is_static()) return false;
  const auto parts = ops::ResolveSlice({slice.attributes, rewriter.graph().OperandsOf(slice)});
  return parts.ok() && (*parts)[1 - axis].count == whole.shape[1 - axis] &&
         std::ranges::all_of(
             *parts, [](const ops::SliceAxis& part) { return part.start == 0 && part.step == 1; });
}

// The dequantize of constants behind the weights, which have their sum along this axis.
const Node* DequantizeOf(const Rewriter& rewriter, ValueId weights, int sum_axis) {
  if (const Node* slice = rewriter.Producer(weights, ops::kSlice)) {
    if (!TrimsOnly(rewriter, *slice, sum_axis)) return nullptr;
    weights = slice->inputs[0];
  }
  const Dims matrix = rewriter.TypeOf(weights).shape;
  if (const Node* reshape = rewriter.Producer(weights, ops::kReshape)) weights = reshape->inputs[0];
  const Node* dequantize = rewriter.Producer(weights, ops::kDequantize);
  if (dequantize == nullptr || !std::ranges::all_of(dequantize->inputs, [&](ValueId input) {
        return rewriter.ConstantOf(input).has_value();
      }))
    return nullptr;
  // A third axis cuts that of the sum into groups.
  const Dims given = rewriter.TypeOf(dequantize->inputs[0]).shape;
  const bool in_groups =
      given.size() == 3 && (sum_axis == 0 ? given[2] == matrix[1] : given[0] == matrix[0]);
  return given == rewriter.TypeOf(weights).shape && (given == matrix || in_groups) ? dequantize
                                                                                   : nullptr;
}

std::optional<ValueId> Pack(Rewriter& rewriter, const Node& node) {
  if (node.op != &ops::kMatMul || UsesNonCoreType(rewriter.graph(), node)) return std::nullopt;
  const auto product = SettingsOf<ops::MatMulAttributes>(node);
  const ValueId a = node.inputs[0];
  const ir::TensorType b = rewriter.TypeOf(node.inputs[1]);
  if (product.transpose_a || product.part_depth != 0 || !product.epilogue.terms.empty() ||
      b.rank() != 2 || !b.is_static() || b.elements() == 0 || !rewriter.TypeOf(a).ranked)
    return std::nullopt;
  const int sum_axis = product.transpose_b ? 1 : 0;
  const Node* dequantize = DequantizeOf(rewriter, node.inputs[1], sum_axis);
  if (dequantize == nullptr) return std::nullopt;
  const ir::TensorType given = rewriter.TypeOf(dequantize->inputs[0]);
  const int within = given.rank() - 2 + sum_axis;  // The axis within a group.
  const bool grouped = given.rank() == 3 && given.shape[sum_axis] > 1;
  const ops::PackedMatMulAttributes settings{BitsOf(given.dtype) <= 4 ? 4 : 8,
                                             grouped ? given.shape[within] : 0};
  const auto varies_in_group = [&](ValueId table) {
    const Dims shape = rewriter.TypeOf(table).shape;
    const int64_t axis = within - given.rank() + std::ssize(shape);
    return axis >= 0 && shape[axis] != 1;
  };
  // Bytes on both sides are a product of integers.
  if (!IsInteger(given.dtype) || BitsOf(given.dtype) > 8 ||
      varies_in_group(dequantize->inputs[1]) || varies_in_group(dequantize->inputs[2]) ||
      (grouped &&
       (settings.group < ops::kLeastGroup || !std::has_single_bit<uint64_t>(settings.group))) ||
      (settings.bits == 8 && !grouped && rewriter.Producer(a, ops::kDequantize) != nullptr))
    return std::nullopt;

  rewriter.set_folding(ir::Folding::kAlways);
  const int64_t columns = b.shape[1 - sum_axis];
  const auto as_matrix = [&](ValueId value, int64_t rows) {
    value = sum_axis == 0 ? rewriter.Reshape(value, {-1, columns})
                          : rewriter.Transpose(rewriter.Reshape(value, {columns, -1}), {1, 0});
    return rewriter.Add(ops::kSlice, {value, rewriter.List({0}), rewriter.List({rows})});
  };
  const auto as_table = [&](ValueId value) {
    Dims shape = given.shape;
    shape[within] = 1;
    return as_matrix(rewriter.Add(ops::kExpand, {value, rewriter.List(shape)}),
                     grouped ? CeilDiv(b.shape[sum_axis], settings.group) : 1);
  };
  const auto with_sign = [&](ValueId codes) {
    const int64_t middle = LowestOf(given.dtype) < 0 ? 0 : int64_t{1} << (settings.bits - 1);
    return rewriter.Elementwise("i8(sub(i32($0), middle))", {codes}, {{"middle", middle}});
  };
  const std::optional<ir::Tensor> codes =
      rewriter.ConstantOf(as_matrix(with_sign(dequantize->inputs[0]), b.shape[sum_axis]));
  const ValueId scales = as_table(dequantize->inputs[1]);
  const ValueId offsets = with_sign(dequantize->inputs[2]);
  const std::optional<ir::Tensor> known = rewriter.ConstantOf(offsets);
  if (!codes || !known) return std::nullopt;
  const bool symmetric =
      !known->is_placeholder() &&
      std::ranges::count(known->bytes(), std::byte{0}) == known->type().elements();
  const ValueId zeros =
      symmetric ? ValueId::kAbsent : as_table(rewriter.Cast(offsets, DType::kF16));
  rewriter.set_folding(ir::Folding::kUnlessItGrows);
  const absl::StatusOr<ir::Tensor> words = ops::PackCodes(*codes, settings.bits);
  if (!words.ok()) return rewriter.Fail(words.status());
  const ValueId y =
      rewriter.Add(ops::kPackedMatMul, {a, rewriter.Constant(*words), scales, zeros}, settings);
  const bool is_plain =
      OptionalInput(node, 2) == ValueId::kAbsent && product.activation == ops::Activation::kNone;
  return is_plain ? y : SpellOutEpilogue(rewriter, node, rewriter.Cast(y, DType::kF32));
}

}  // namespace

absl::StatusOr<bool> PackWeights(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, Pack);
}

}  // namespace kiln::lowering
