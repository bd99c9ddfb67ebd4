#include "lowering/graph/quantization.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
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

// The products and the bias share the range of i32.
constexpr double kMostBias = 0x1p28;
constexpr double kMostSum = 0x1p31 - kMostBias;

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

// The bias in steps of `scales`, one for each channel, if it is a whole number of them.
Result IntegerBias(Rewriter& rewriter, ValueId bias, const std::vector<double>& scales) {
  constexpr double kRounding = 0x1p-22;  // The scales of the bias and of the sums are each float32.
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
    const double exact = value * ((*steps)[i % steps->size()] / scales[i % scales.size()]);
    value = std::round(exact);
    if (!(std::abs(value) < kMostBias) || std::abs(value - exact) > kRounding * std::abs(exact))
      return std::nullopt;
    ++i;
  }
  return rewriter.Constant(ir::Tensor::FromDoubles(DType::kI32, {std::ssize(*values)}, *values));
}

// The most that a code of a dequantize can differ from its zero point.
double ReachOf(const Rewriter& rewriter, const Node& dequantize) {
  const double lowest = rewriter.TypeOf(dequantize.inputs[0]).dtype == DType::kI8 ? -128 : 0;
  const std::optional<ir::Tensor> zeros = rewriter.ConstantOf(dequantize.inputs[2]);
  double reach = 0;
  for (const double zero : zeros ? zeros->ToDoubles() : std::vector{lowest})
    reach = std::max({reach, zero - lowest, lowest + 255 - zero});
  return reach;
}

// Whether no codes can take a sum of the product out of i32. An open depth has no such bound.
bool SumsFit(const Rewriter& rewriter, const Node& product, const Node& x, const Node& w,
             bool transposed) {
  const ir::TensorType type = rewriter.TypeOf(product.inputs[1]);
  if (!type.ranked) return false;
  const std::span<const int64_t> shape(type.shape);
  const std::span<const int64_t> depth =
      product.op == &ops::kConv ? shape.subspan(1) : shape.last(transposed ? 1 : 2).first(1);
  return std::ranges::all_of(depth, ir::IsKnown) &&
         static_cast<double>(ir::Product(depth)) * ReachOf(rewriter, x) * ReachOf(rewriter, w) <
             kMostSum;
}

Result MultiplyCodes(Rewriter& rewriter, const Node& node) {
  const bool is_conv = node.op == &ops::kConv;
  const auto matmul = is_conv ? ops::MatMulAttributes() : SettingsOf<ops::MatMulAttributes>(node);
  const int trailing = is_conv ? 3 : matmul.transpose_b ? 1 : 0;
  const Node* x = CodesOf(rewriter, node.inputs[0], ir::kMaxRank);
  const Node* w = CodesOf(rewriter, node.inputs[1], trailing);
  if (x == nullptr || w == nullptr || node.attributes.contains("activation") ||
      matmul.transpose_a || (matmul.transpose_b && rewriter.TypeOf(node.inputs[1]).rank() != 2) ||
      matmul.part_depth != 0 || !SumsFit(rewriter, node, *x, *w, matmul.transpose_b))
    return std::nullopt;

  const double x_scale = PerChannel(rewriter, x->inputs[1], 0).value_or(std::vector<double>(1))[0];
  std::vector<double> scales =
      PerChannel(rewriter, w->inputs[1], trailing).value_or(std::vector<double>());
  for (double& scale : scales) {
    const double exact = scale * x_scale;
    scale = static_cast<float>(exact);
    if (exact != 0 && !std::isnormal(static_cast<float>(exact))) return std::nullopt;
  }
  const ValueId given_bias = OptionalInput(node, 2);
  const Result bias =
      given_bias != ValueId::kAbsent ? IntegerBias(rewriter, given_bias, scales) : ValueId::kAbsent;

  ir::Codes weights{w->inputs[0], w->inputs[2]};
  if (matmul.transpose_b)
    weights = {rewriter.Transpose(weights.values, {1, 0}), rewriter.Reshape(weights.zero, {-1})};
  const ValueId sums =
      IntegerProduct(rewriter, *node.op, is_conv ? node.attributes : ir::Attributes(),
                     {x->inputs[0], x->inputs[2]}, weights, bias.value_or(ValueId::kAbsent));
  const ir::Dims shape =
      is_conv ? ir::Dims{std::ssize(scales), 1, 1} : ir::Dims{std::ssize(scales)};
  ValueId real =
      rewriter.Add(ops::kDequantize,
                   {sums, rewriter.Constant(ir::Tensor::FromDoubles(DType::kF32, shape, scales)),
                    rewriter.Number(DType::kI32, 0)});
  if (!bias) {
    const ValueId column =
        rewriter.Reshape(given_bias, is_conv ? ir::Dims{-1, 1, 1} : ir::Dims{-1});
    real = rewriter.Elementwise("add($0, f32($1))", {real, column});
  }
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
  const auto is_finite = [](double factor) { return std::isfinite(static_cast<float>(factor)); };
  if (!std::ranges::all_of(factors, is_finite)) return std::nullopt;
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

// Whether the node's result is made of its first input's elements, and a rising function of them
// would make it the same choice.
bool PicksElements(const Node& node) {
  if (node.op != &ops::kPool) return node.op == &ops::kReshape || node.op == &ops::kTranspose;
  // A window that lies in the padding alone has no element.
  const auto [kind, kernel, window] = SettingsOf<ops::PoolAttributes>(node);
  return kind == ops::Pooling::kMax && window.dilations == ir::Dims{1, 1} && !window.ceil_mode &&
         std::ranges::max(window.pads) < std::ranges::min(kernel);
}

// Such nodes that lead to the value and to nothing else, the last first. `value` moves to their
// start.
std::vector<const Node*> PicksBefore(const Rewriter& rewriter, ValueId& value) {
  std::vector<const Node*> picks;
  for (bool found = true; std::exchange(found, false);) {
    for (const ir::OpSchema* op : {&ops::kPool, &ops::kReshape, &ops::kTranspose}) {
      const Node* node = rewriter.SoleProducer(value, *op);
      if (node == nullptr || !PicksElements(*node)) continue;
      value = picks.emplace_back(node)->inputs[0];
      found = true;
    }
  }
  return picks;
}

ValueId Repeat(Rewriter& rewriter, const std::vector<const Node*>& picks, ValueId value) {
  for (auto pick = picks.rbegin(); pick != picks.rend(); ++pick) {
    std::vector<ValueId> inputs = (*pick)->inputs;
    inputs[0] = value;
    rewriter.set_node_name((*pick)->name);
    value = rewriter.Add(*(*pick)->op, inputs, (*pick)->attributes);
  }
  return value;
}

// quantize(picks(dequantize(codes))) with one scale and zero point is picks(codes).
Result PickCodes(Rewriter& rewriter, const Node& quantize) {
  ValueId source = quantize.inputs[0];
  const std::vector<const Node*> picks = PicksBefore(rewriter, source);
  const Node* real = CodesOf(rewriter, source, ir::kMaxRank);
  if (real == nullptr || rewriter.TypeOf(source).dtype != DType::kF32 ||
      rewriter.TypeOf(quantize.outputs[0]).shape != rewriter.TypeOf(quantize.inputs[0]).shape)
    return std::nullopt;
  for (const size_t i : {1, 2}) {
    if (rewriter.TypeOf(real->inputs[i]).dtype != rewriter.TypeOf(quantize.inputs[i]).dtype ||
        PerChannel(rewriter, real->inputs[i], ir::kMaxRank) !=
            PerChannel(rewriter, quantize.inputs[i], ir::kMaxRank))
      return std::nullopt;
  }
  const double scale =
      PerChannel(rewriter, real->inputs[1], ir::kMaxRank).value_or(std::vector<double>(1))[0];
  return scale > 0x1p-100 && scale < 0x1p100 ? Result(Repeat(rewriter, picks, real->inputs[0]))
                                             : std::nullopt;
}

Result Fuse(Rewriter& rewriter, const Node& node) {
  if (UsesNonCoreType(rewriter.graph(), node)) return std::nullopt;
  if (node.op == &ops::kConv || node.op == &ops::kMatMul) return MultiplyCodes(rewriter, node);
  if (node.op != &ops::kQuantize) return std::nullopt;
  const Result picked = PickCodes(rewriter, node);
  return picked ? picked : Requantize(rewriter, node);
}

bool Flips(const Node* node, DType from) {
  return node != nullptr && node->op == &ops::kElementwise &&
         SettingsOf<ops::ElementwiseAttributes>(*node).formula == ir::SignFlip(from);
}

ValueId AsFormula(Rewriter& rewriter, const Node& node) {
  return rewriter.Elementwise(
      ops::QuantizationFormula(*node.op, {node.attributes, rewriter.graph().OperandsOf(node)})
          .value(),
      node.inputs);
}

Result Spell(Rewriter& rewriter, const Node& node) {
  if (Flips(&node, DType::kU8)) {
    ValueId source = node.inputs[0];
    const std::vector<const Node*> picks = PicksBefore(rewriter, source);
    const Node* earlier = rewriter.Producer(source, ops::kElementwise);
    if (Flips(earlier, DType::kI8) && node.inputs.size() + earlier->inputs.size() == 2)
      return Repeat(rewriter, picks, earlier->inputs[0]);
  }
  // Signed codes are read as they are, so that their unsigned twins need not be stored.
  if (const Node* flip = node.op == &ops::kDequantize
                             ? rewriter.Producer(node.inputs[0], ops::kElementwise)
                             : nullptr;
      Flips(flip, DType::kI8) && flip->inputs.size() == 1 && rewriter.ConstantOf(node.inputs[2])) {
    Node with_signs = node;
    with_signs.inputs = {flip->inputs[0], node.inputs[1],
                         rewriter.Elementwise(ir::SignFlip(DType::kU8), {node.inputs[2]})};
    return AsFormula(rewriter, with_signs);
  }
  if (node.op != &ops::kQuantize && node.op != &ops::kDequantize) return std::nullopt;
  // Likewise, codes are made with signs.
  if (node.op == &ops::kQuantize && rewriter.TypeOf(node.inputs[2]).dtype == DType::kU8 &&
      rewriter.ConstantOf(node.inputs[2])) {
    Node with_signs = node;
    with_signs.inputs[2] = rewriter.Elementwise(ir::SignFlip(DType::kU8), {node.inputs[2]});
    return rewriter.Elementwise(ir::SignFlip(DType::kI8), {AsFormula(rewriter, with_signs)});
  }
  return AsFormula(rewriter, node);
}

std::vector<ValueId> SpellDynamic(Rewriter& rewriter, const Node& node) {
  const auto extreme = [&](ops::Reduction kind) {
    return rewriter.Add(ops::kReduce, {node.inputs[0]}, ops::ReduceAttributes{kind, false});
  };
  const ValueId least = extreme(ops::Reduction::kMin);
  const ValueId scale =
      rewriter.Elementwise(ops::kDynamicScale, {extreme(ops::Reduction::kMax), least});
  const ValueId zero = rewriter.Elementwise(ops::kDynamicZero, {least, scale});
  return {rewriter.Elementwise(ops::kDynamicCode, {node.inputs[0], scale, zero}), scale,
          rewriter.Cast(zero, DType::kI8)};
}

}  // namespace

absl::StatusOr<bool> LowerQuantization(ir::Graph& graph, const GraphOptions& options) {
  bool fused = false;
  // The vendor's operators multiply the real numbers that the codes stand for.
  if (options.kernels == ir::KernelSource::kKiln) {
    KILN_ASSIGN_OR_RETURN(fused, Rewriter::Run(graph, Fuse));
  } else {
    KILN_ASSIGN_OR_RETURN(fused, Rewriter::Expand(graph, ops::kDynamicQuantize, SpellDynamic));
  }
  KILN_ASSIGN_OR_RETURN(const bool spelled, Rewriter::Run(graph, Spell));
  return fused || spelled;
}

}  // namespace kiln::lowering
