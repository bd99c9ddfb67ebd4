#include "lowering/graph/quantization.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/status.h"
#include "ir/integer_product.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/quantization_ops.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::DType;
using ir::Node;
using ir::ValueId;
using Result = std::optional<ValueId>;

bool IsByte(DType type) { return type == DType::kI8 || type == DType::kU8; }

// A constant's values, if they vary at most along the axis that has `trailing` more after it.
std::optional<std::vector<double>> PerChannel(const Rewriter& rewriter, ValueId value,
                                              int trailing) {
  const std::optional<ir::Tensor> constant = rewriter.ConstantOf(value);
  if (!constant) return std::nullopt;
  const ir::TensorType& type = constant->type();
  const int64_t channels = type.rank() > trailing ? type.shape[type.rank() - 1 - trailing] : 1;
  return channels > 0 && type.elements() == channels ? std::optional(constant->ToDoubles())
                                                     : std::nullopt;
}

// The dequantize of bytes behind a factor, whose scale and zero vary at most along that axis.
const Node* CodesOf(const Rewriter& rewriter, ValueId factor, int trailing) {
  const Node* node = rewriter.Producer(factor, ops::kDequantize);
  const bool suits = node != nullptr && IsByte(rewriter.TypeOf(node->inputs[0]).dtype) &&
                     rewriter.TypeOf(node->inputs[0]).shape == rewriter.TypeOf(factor).shape &&
                     PerChannel(rewriter, node->inputs[1], trailing) &&
                     PerChannel(rewriter, node->inputs[2], trailing);
  return suits ? node : nullptr;
}

// The bias in steps of `scales`, one for each channel.
Result IntegerBias(Rewriter& rewriter, ValueId bias, const std::vector<double>& scales) {
  std::optional<std::vector<double>> values = PerChannel(rewriter, bias, 0);
  std::optional<std::vector<double>> steps = std::vector<double>{1};
  if (const Node* codes = rewriter.Producer(bias, ops::kDequantize)) {
    const auto zeros = PerChannel(rewriter, codes->inputs[2], 0);
    if (!zeros || std::ranges::count(*zeros, 0) != std::ssize(*zeros)) return std::nullopt;
    values = PerChannel(rewriter, codes->inputs[0], 0);
    steps = PerChannel(rewriter, codes->inputs[1], 0);
  }
  if (!values || !steps) return std::nullopt;
  for (size_t i = 0; double& value : *values) {
    value = std::round(value * ((*steps)[i % steps->size()] / scales[i % scales.size()]));
    if (!(std::abs(value) < 0x1p30)) return std::nullopt;
    ++i;
  }
  return rewriter.Constant(ir::Tensor::FromDoubles(DType::kI32, {std::ssize(*values)}, *values));
}

Result MultiplyCodes(Rewriter& rewriter, const Node& node) {
  const bool is_conv = node.op == &ops::kConv;
  const auto matmul = is_conv ? ops::MatMulAttributes() : SettingsOf<ops::MatMulAttributes>(node);
  const int trailing = is_conv ? 3 : matmul.transpose_b ? 1 : 0;
  const Node* x = CodesOf(rewriter, node.inputs[0], ir::kMaxRank);
  const Node* w = CodesOf(rewriter, node.inputs[1], trailing);
  if (x == nullptr || w == nullptr || node.attributes.contains("activation") ||
      matmul.transpose_a || (matmul.transpose_b && rewriter.TypeOf(node.inputs[1]).rank() != 2))
    return std::nullopt;

  const double x_scale = PerChannel(rewriter, x->inputs[1], 0).value_or(std::vector<double>(1))[0];
  std::vector<double> scales =
      PerChannel(rewriter, w->inputs[1], trailing).value_or(std::vector<double>());
  for (double& scale : scales) scale = static_cast<float>(scale * x_scale);
  const Result bias =
      node.inputs.size() > 2 ? IntegerBias(rewriter, node.inputs[2], scales) : ValueId::kAbsent;
  if (!bias) return std::nullopt;

  ir::Codes weights{w->inputs[0], w->inputs[2]};
  if (matmul.transpose_b)
    weights = {rewriter.Transpose(weights.values, {1, 0}), rewriter.Reshape(weights.zero, {-1})};
  const ValueId sums =
      IntegerProduct(rewriter, *node.op, is_conv ? node.attributes : ir::Attributes(),
                     {x->inputs[0], x->inputs[2]}, weights, *bias);
  const ir::Dims shape =
      is_conv ? ir::Dims{std::ssize(scales), 1, 1} : ir::Dims{std::ssize(scales)};
  const ValueId real =
      rewriter.Add(ops::kDequantize,
                   {sums, rewriter.Constant(ir::Tensor::FromDoubles(DType::kF32, shape, scales)),
                    rewriter.Number(DType::kI32, 0)});
  return rewriter.Cast(real, rewriter.TypeOf(node.outputs[0]).dtype);
}

// quantize(dequantize(product)) goes into the product's way out of the cube.
Result Requantize(Rewriter& rewriter, const Node& node) {
  const Node* real = rewriter.SoleProducer(node.inputs[0], ops::kDequantize);
  if (real == nullptr) return std::nullopt;
  const Node* conv = rewriter.SoleProducer(real->inputs[0], ops::kConv);
  const Node* product =
      conv != nullptr ? conv : rewriter.SoleProducer(real->inputs[0], ops::kMatMul);
  const ir::TensorType sums = rewriter.TypeOf(real->inputs[0]);
  const ir::TensorType result = rewriter.TypeOf(node.outputs[0]);
  if (product == nullptr || sums.dtype != DType::kI32 || !sums.ranked ||
      sums.shape != result.shape || !IsByte(result.dtype))
    return std::nullopt;
  const int64_t channels = conv != nullptr ? sums.shape[1] : sums.shape.back();
  const auto scales = PerChannel(rewriter, real->inputs[1], conv != nullptr ? 2 : 0);
  const auto step = PerChannel(rewriter, node.inputs[1], ir::kMaxRank);
  const auto zero = PerChannel(rewriter, node.inputs[2], ir::kMaxRank);
  if (channels <= 0 || !scales || !step || !zero ||
      PerChannel(rewriter, real->inputs[2], 0) != std::vector<double>{0})
    return std::nullopt;

  std::vector<double> factors(channels);
  for (int64_t i = 0; i < channels; ++i) factors[i] = (*scales)[i % scales->size()] / step->front();
  std::vector<ValueId> inputs = product->inputs;
  if (inputs.size() < 3)
    inputs.push_back(rewriter.Constant(
        ir::Tensor::FromInts(DType::kI32, {channels}, std::vector<int64_t>(channels))));
  inputs.push_back(rewriter.Constant(ir::Tensor::FromDoubles(DType::kF32, {channels}, factors)));
  ir::Attributes attributes = product->attributes;
  attributes["zero_point"] =
      static_cast<int64_t>(zero->front()) - (result.dtype == DType::kU8 ? 128 : 0);
  rewriter.set_node_name(product->name);
  const ValueId codes = rewriter.Add(*product->op, inputs, attributes);
  return result.dtype == DType::kU8 ? rewriter.Elementwise(ir::SignFlip(DType::kI8), {codes})
                                    : codes;
}

Result Fuse(Rewriter& rewriter, const Node& node) {
  if (node.op == &ops::kConv || node.op == &ops::kMatMul) return MultiplyCodes(rewriter, node);
  return node.op == &ops::kQuantize ? Requantize(rewriter, node) : std::nullopt;
}

bool Flips(const Node* node, DType from) {
  return node != nullptr && node->op == &ops::kElementwise &&
         SettingsOf<ops::ElementwiseAttributes>(*node).formula == ir::SignFlip(from);
}

Result Spell(Rewriter& rewriter, const Node& node) {
  if (Flips(&node, DType::kU8)) {
    const Node* earlier = rewriter.Producer(node.inputs[0], ops::kElementwise);
    if (Flips(earlier, DType::kI8) && node.inputs.size() + earlier->inputs.size() == 2)
      return earlier->inputs[0];
  }
  if (node.op != &ops::kQuantize && node.op != &ops::kDequantize) return std::nullopt;
  return rewriter.Elementwise(
      ops::QuantizationFormula(*node.op, {node.attributes, rewriter.graph().OperandsOf(node)})
          .value(),
      node.inputs);
}

}  // namespace

absl::StatusOr<bool> LowerQuantization(ir::Graph& graph, const GraphOptions& options) {
  bool fused = false;
  // A board multiplies the real numbers that the codes stand for.
  if (options.backend == ir::Backend::kSim) {
    KILN_ASSIGN_OR_RETURN(fused, Rewriter::Run(graph, Fuse));
  }
  KILN_ASSIGN_OR_RETURN(const bool spelled, Rewriter::Run(graph, Spell));
  return fused || spelled;
}

}  // namespace kiln::lowering
