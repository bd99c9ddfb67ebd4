#include "lowering/graph/cube_fusion.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "ir/formula_text.h"
#include "ir/ops/core_ops.h"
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
  if (!IsFloat(rewriter.TypeOf(value).dtype)) return nullptr;
  if (const Node* conv = rewriter.SoleProducer(value, ops::kConv)) {
    return SettingsOf<ops::ConvAttributes>(*conv).activation == ops::Activation::kNone ? conv
                                                                                       : nullptr;
  }
  const Node* matmul = rewriter.SoleProducer(value, ops::kMatMul);
  return matmul && SettingsOf<ops::MatMulAttributes>(*matmul).activation == ops::Activation::kNone
             ? matmul
             : nullptr;
}

// scale * x + shift
struct Affine {
  double scale = 0;
  double shift = 0;
};

std::optional<Affine> Multiply(Affine a, Affine b) {
  if (a.scale != 0 && b.scale != 0) return std::nullopt;
  return Affine{a.scale * b.shift + b.scale * a.shift, a.shift * b.shift};
}

std::optional<Affine> Apply(ScalarOp op, Affine a, Affine b, Affine c) {
  switch (op) {
    case ScalarOp::kCast:
      return a;
    case ScalarOp::kNeg:
      return Affine{-a.scale, -a.shift};
    case ScalarOp::kAdd:
      return Affine{a.scale + b.scale, a.shift + b.shift};
    case ScalarOp::kSub:
      return Affine{a.scale - b.scale, a.shift - b.shift};
    case ScalarOp::kMul:
      return Multiply(a, b);
    case ScalarOp::kDiv:
      return b.scale == 0 ? Multiply(a, {0, 1 / b.shift}) : std::nullopt;
    case ScalarOp::kMulAdd: {
      const std::optional<Affine> product = Multiply(a, b);
      return product ? Apply(ScalarOp::kAdd, *product, c, {}) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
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

// What an elementwise node does to each channel of `x`, whose last `trailing` axes follow them.
std::optional<ChannelMap> AsChannelMap(const Rewriter& rewriter, const Node& node, ValueId x,
                                       int trailing) {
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
  ChannelMap map;
  std::vector<Affine> inputs(constants.size(), {1, 0});
  for (int64_t channel = 0; channel < channels; ++channel) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (node.inputs[i] != x) inputs[i] = {0, constants[i][channel % constants[i].size()]};
    }
    const std::optional<Affine> affine = Interpret(formula, inputs);
    if (!affine) return std::nullopt;
    map.scales.push_back(affine->scale);
    map.shifts.push_back(affine->shift);
  }
  if (map.scales.empty()) return std::nullopt;
  return map;
}

std::optional<ValueId> FoldChannelMap(Rewriter& rewriter, const Node& node) {
  if (node.op != &ops::kElementwise) return std::nullopt;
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
  const std::optional<ChannelMap> map = AsChannelMap(rewriter, node, *x, is_conv ? 2 : 0);
  if (!map) return std::nullopt;
  const bool scales = std::ranges::any_of(map->scales, [](double scale) { return scale != 1; });
  if (scales && !rewriter.ConstantOf(weights)) return std::nullopt;

  rewriter.set_node_name(cube->name);
  const auto column = [&](const std::vector<double>& values, int trailing) {
    ir::Dims shape(trailing + 1, 1);
    shape[0] = std::ssize(values);
    return rewriter.Constant(ir::Tensor::FromDoubles(DType::kF32, shape, values));
  };
  if (scales) {
    const int trailing = is_conv ? 3 : SettingsOf<ops::MatMulAttributes>(*cube).transpose_b ? 1 : 0;
    weights = rewriter.Elementwise(absl::StrCat(NameOf(type.dtype), "(mul(f32($0), $1))"),
                                   {weights, column(map->scales, trailing)});
  }
  ValueId bias = column(map->shifts, 0);
  if (const ValueId earlier = OptionalInput(*cube, 2); earlier != ValueId::kAbsent) {
    bias = rewriter.Elementwise("mul_add($0, $1, $2)", {earlier, column(map->scales, 0), bias});
  }
  return rewriter.Add(*cube->op, {cube->inputs[0], weights, bias}, cube->attributes);
}

// The slope for negative inputs, if the formula is a relu or a leaky one.
std::optional<double> SlopeOf(const ir::Formula& formula) {
  const std::string text = ir::PrintFormula(formula, 1);
  if (text == "max($0, 0)" || text == "max(0, $0)") return 0;
  for (const Term& term : formula.terms) {
    if (term.kind != Term::Kind::kLiteral) continue;
    const auto slope = static_cast<float>(term.literal_as_double());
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

absl::StatusOr<bool> FoldScaleAndShift(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, FoldChannelMap);
}

absl::StatusOr<bool> FuseActivations(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, FuseActivation);
}

}  // namespace kiln::lowering
