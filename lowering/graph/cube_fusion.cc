#include "lowering/graph/cube_fusion.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "ir/formula_text.h"
#include "ir/ops/core_ops.h"
#include "lowering/graph/magnitudes.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::DType;
using ir::Node;
using ir::ScalarOp;
using ir::Term;
using ir::ValueId;

// The conv or matmul behind `value`, if nothing else uses its result and it has no activation yet.
const Node* OpenCubeNode(const Rewriter& rewriter, ValueId value) {
  const DType type = rewriter.TypeOf(value).dtype;
  if (!IsFloat(type) || !IsCoreType(type)) return nullptr;
  if (const Node* conv = rewriter.SoleProducer(value, ops::kConv)) {
    return SettingsOf<ops::ConvAttributes>(*conv).activation == ops::Activation::kNone ? conv
                                                                                       : nullptr;
  }
  const Node* matmul = rewriter.SoleProducer(value, ops::kMatMul);
  if (matmul == nullptr) return nullptr;
  const auto settings = SettingsOf<ops::MatMulAttributes>(*matmul);
  return settings.activation == ops::Activation::kNone && settings.part_depth == 0 ? matmul
                                                                                   : nullptr;
}

// scale * x + shift, or a constant.
struct Affine {
  double scale = 0;
  double shift = 0;
  bool varies = false;  // It depends on x. Even with a scale of 0, an infinite x makes it NaN.
  double reach = 0;     // The largest shift on the way here, as it would be scaled by now.
};

std::optional<Affine> Sum(Affine a, Affine b) {
  if (a.varies && b.varies) return std::nullopt;
  const double shift = a.shift + b.shift;
  const bool varies = a.varies || b.varies;
  return Affine{a.scale + b.scale, shift, varies,
                varies ? std::max({a.reach, b.reach, std::abs(shift)}) : 0};
}

std::optional<Affine> Multiply(Affine a, Affine b) {
  if (a.varies && b.varies) return std::nullopt;
  if (b.varies) std::swap(a, b);
  return Affine{a.scale * b.shift, a.shift * b.shift, a.varies, a.reach * std::abs(b.shift)};
}

// Only a power of two has an exact reciprocal. With any other, 49 / 49 need not be 1.
std::optional<Affine> Divide(Affine a, Affine b) {
  int exponent = 0;
  if (b.varies || std::abs(std::frexp(b.shift, &exponent)) != 0.5) return std::nullopt;
  return Multiply(a, {.shift = 1 / b.shift});
}

Affine Negated(Affine a) { return {-a.scale, -a.shift, a.varies, a.reach}; }

std::optional<Affine> Apply(ScalarOp op, Affine a, Affine b, Affine c) {
  switch (op) {
    case ScalarOp::kCast:
      return a;
    case ScalarOp::kNeg:
      return Negated(a);
    case ScalarOp::kAdd:
      return Sum(a, b);
    case ScalarOp::kSub:
      return Sum(a, Negated(b));
    case ScalarOp::kMul:
      return Multiply(a, b);
    case ScalarOp::kDiv:
      return Divide(a, b);
    case ScalarOp::kMulAdd: {
      const std::optional<Affine> product = Multiply(a, b);
      return product ? Sum(*product, c) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

// Whether a shift is so large that it rounds the product. Models round numbers by adding one and
// taking it away again. One merged shift would not round, and a bias would round each term, as a
// sum starts from it. `unit` is the size of a typical term of the product.
bool Rounds(const Affine& affine, double unit) {
  constexpr double kLarge = 256;
  constexpr double kMostlyGone = 1.0 / 16;
  return affine.reach > kLarge * unit * std::abs(affine.scale) &&
         (affine.reach > kLarge || std::abs(affine.shift) < kMostlyGone * affine.reach);
}

// The formula as a finite affine function, given its inputs as such.
std::optional<Affine> Interpret(const ir::Formula& formula, const std::vector<Affine>& inputs) {
  std::vector<Affine> values(formula.terms.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const Term& term = formula.terms[i];
    const auto operand = [&](int index) {
      return index < term.arity() ? values[term.operands[index]] : Affine{};
    };
    std::optional<Affine> value = Affine{0, term.literal_as_double()};
    if (term.kind == Term::Kind::kInput) value = inputs[term.input];
    if (term.kind == Term::Kind::kApply) value = Apply(term.op, operand(0), operand(1), operand(2));
    if (!value || !IsFloat(term.type) ||
        !std::isfinite(static_cast<float>(std::abs(value->scale) + std::abs(value->shift))))
      return std::nullopt;
    values[i] = *value;
  }
  return values.back();
}

struct ChannelMap {
  std::vector<double> scales;
  std::vector<double> shifts;
};

// What the cube node's bias and then an elementwise node do to each channel of its sums.
std::optional<ChannelMap> AsChannelMap(const Rewriter& rewriter, const Node& node,
                                       const Node& cube) {
  const ValueId x = cube.outputs[0];
  const int trailing = cube.op == &ops::kConv ? 2 : 0;  // How many axes follow the channels.
  const auto channels_of = [&](const ir::TensorType& type) {
    return type.rank() > trailing ? type.shape[type.rank() - 1 - trailing] : 1;
  };
  const int64_t channels = channels_of(rewriter.TypeOf(x));
  std::vector<std::vector<double>> constants(node.inputs.size());
  for (size_t i = 0; i < constants.size(); ++i) {
    if (node.inputs[i] == x) continue;
    const std::optional<ir::Tensor> constant = rewriter.ConstantOf(node.inputs[i]);
    if (!constant || constant->type().elements() != channels_of(constant->type()))
      return std::nullopt;
    constants[i] = constant->ToDoubles();
  }

  const ir::Formula formula = SettingsOf<ops::ElementwiseAttributes>(node).formula;
  std::vector<double> bias = {0};
  if (const ValueId given = OptionalInput(cube, 2); given != ValueId::kAbsent) {
    const std::optional<ir::Tensor> constant = rewriter.ConstantOf(given);
    if (!constant) return std::nullopt;
    bias = constant->ToDoubles();
  }
  const std::optional<ir::Tensor> weights = rewriter.ConstantOf(cube.inputs[1]);
  const double unit = weights ? std::min(MagnitudesOf(*weights).largest, 1.0F) : 1;
  ChannelMap map;
  std::vector<Affine> inputs(constants.size());
  for (int64_t channel = 0; channel < channels; ++channel) {
    const double shift = bias[channel % bias.size()];
    for (size_t i = 0; i < inputs.size(); ++i) {
      inputs[i] = node.inputs[i] == x
                      ? Affine{1, shift, true, std::abs(shift)}
                      : Affine{.shift = constants[i][channel % constants[i].size()]};
    }
    const std::optional<Affine> affine = Interpret(formula, inputs);
    if (!affine || !affine->varies || Rounds(*affine, unit)) return std::nullopt;
    map.scales.push_back(affine->scale);
    map.shifts.push_back(affine->shift);
  }
  if (map.scales.empty()) return std::nullopt;
  return map;
}

// Whether the weights would suit the type of --precision, but no longer do once they are scaled.
bool LeavesNarrowRange(const ir::Tensor& original, const ir::Tensor& scaled, Precision precision) {
  const auto fits = [&](const ir::Tensor& weights) {
    const float largest = MagnitudesOf(weights).largest;
    return !IsHuge(largest, FloatTypeOf(precision)) && !IsTiny(largest, FloatTypeOf(precision));
  };
  return precision != Precision::kKeep && !fits(scaled) && fits(original);
}

std::optional<ValueId> FoldChannelMap(Rewriter& rewriter, const Node& node, Precision precision) {
  if (node.op != &ops::kElementwise || UsesNonCoreType(rewriter.graph(), node)) return std::nullopt;
  const auto x =
      std::ranges::find_if(node.inputs, [&](ValueId input) { return !rewriter.ConstantOf(input); });
  const Node* cube = x == node.inputs.end() ? nullptr : OpenCubeNode(rewriter, *x);
  if (cube == nullptr) return std::nullopt;
  ValueId weights = cube->inputs[1];
  const ir::TensorType type = rewriter.TypeOf(*x);
  if (!type.ranked || type != rewriter.TypeOf(node.outputs[0]) ||
      rewriter.TypeOf(weights).format != ir::Format::kND)
    return std::nullopt;
  const bool is_conv = cube->op == &ops::kConv;
  const std::optional<ChannelMap> map = AsChannelMap(rewriter, node, *cube);
  // With a very large scale, terms could overflow although their scaled sum does not.
  if (!map ||
      std::ranges::any_of(map->scales, [](double scale) { return std::abs(scale) > 0x1p12; }))
    return std::nullopt;
  const bool scales = std::ranges::any_of(map->scales, [](double scale) { return scale != 1; });
  const std::optional<ir::Tensor> original = rewriter.ConstantOf(weights);
  if (scales && !original) return std::nullopt;

  rewriter.set_node_name(cube->name);
  const auto column = [&](const std::vector<double>& values, int trailing) {
    ir::Dims shape(trailing + 1, 1);
    shape[0] = std::ssize(values);
    return rewriter.Constant(ir::Tensor::FromDoubles(DType::kF32, shape, values));
  };
  if (scales && original) {
    const int trailing = is_conv ? 3 : SettingsOf<ops::MatMulAttributes>(*cube).transpose_b ? 1 : 0;
    weights = rewriter.Elementwise(absl::StrCat(NameOf(type.dtype), "(mul(f32($0), $1))"),
                                   {weights, column(map->scales, trailing)});
    const std::optional<ir::Tensor> scaled = rewriter.ConstantOf(weights);
    if (!scaled || LeavesRange(*original, *scaled) ||
        LeavesNarrowRange(*original, *scaled, precision))
      return std::nullopt;
  }
  return rewriter.Add(*cube->op, {cube->inputs[0], weights, column(map->shifts, 0)},
                      cube->attributes);
}

// The slope for negative inputs, if the formula is a relu or a leaky one.
std::optional<double> SlopeOf(const ir::Formula& formula) {
  const std::string text = ir::PrintFormula(formula, 1);
  if (text == "max($0, 0)" || text == "max(0, $0)") return 0;
  for (const Term& term : formula.terms) {
    if (term.kind != Term::Kind::kLiteral) continue;
    const auto slope = static_cast<float>(term.literal_as_double());
    if (!std::isnormal(slope)) continue;  // A slope of 0 is no relu: it makes -inf a NaN.
    if (text == absl::StrCat("select(less($0, 0), mul($0, ", ir::FloatToText(slope), "), $0)"))
      return slope;
  }
  return std::nullopt;
}

template <typename Settings>
ir::Attributes WithActivation(const Node& cube, double slope) {
  auto settings = SettingsOf<Settings>(cube);
  settings.activation = slope == 0 ? ops::Activation::kRelu : ops::Activation::kLeakyRelu;
  settings.slope = slope;
  return ir::Encode(settings);
}

std::optional<ValueId> FuseActivation(Rewriter& rewriter, const Node& node) {
  if (node.op != &ops::kElementwise || node.inputs.size() != 1) return std::nullopt;
  const Node* reshape = rewriter.SoleProducer(node.inputs[0], ops::kReshape);
  const Node* cube = OpenCubeNode(rewriter, (reshape ? *reshape : node).inputs[0]);
  const std::optional<double> slope =
      cube ? SlopeOf(SettingsOf<ops::ElementwiseAttributes>(node).formula) : std::nullopt;
  if (!slope) return std::nullopt;
  rewriter.set_node_name(cube->name);
  const auto with_activation = cube->op == &ops::kConv ? WithActivation<ops::ConvAttributes>
                                                       : WithActivation<ops::MatMulAttributes>;
  const ValueId y = rewriter.Add(*cube->op, cube->inputs, with_activation(*cube, *slope));
  return reshape ? rewriter.Add(ops::kReshape, {y, reshape->inputs[1]}, reshape->attributes) : y;
}

}  // namespace

ValueId SpellOutEpilogue(Rewriter& rewriter, const Node& product, ValueId sums) {
  const bool is_conv = product.op == &ops::kConv;
  const auto activation_of = [](const auto& settings) {
    return std::pair(settings.activation, settings.slope);
  };
  const auto [activation, slope] = is_conv
                                       ? activation_of(SettingsOf<ops::ConvAttributes>(product))
                                       : activation_of(SettingsOf<ops::MatMulAttributes>(product));
  if (const ValueId bias = OptionalInput(product, 2); bias != ValueId::kAbsent) {
    sums = rewriter.Elementwise("add($0, f32($1))",
                                {sums, is_conv ? rewriter.Reshape(bias, {-1, 1, 1}) : bias});
  }
  if (activation == ops::Activation::kRelu) sums = rewriter.Elementwise("max($0, 0)", {sums});
  if (activation == ops::Activation::kLeakyRelu) {
    sums =
        rewriter.Elementwise("select(less($0, 0), mul($0, slope), $0)", {sums}, {{"slope", slope}});
  }
  return rewriter.Cast(sums, rewriter.TypeOf(product.outputs[0]).dtype);
}

absl::StatusOr<bool> FoldScaleAndShift(ir::Graph& graph, const GraphOptions& options) {
  return Rewriter::Run(graph, [&](Rewriter& rewriter, const Node& node) {
    return FoldChannelMap(rewriter, node, options.precision);
  });
}

absl::StatusOr<bool> FuseActivations(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, FuseActivation);
}

}  // namespace kiln::lowering
