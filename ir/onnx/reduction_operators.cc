// Reductions, and what is spelled out over them: global pooling, softmax and the norms.
#include <cstdint>

#include "ir/onnx/operators.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"

namespace kiln::ir {
namespace {

using ops::Reduction;

// The axes of a Reduce operator, for which an empty list usually means all.
ValueId ListedAxes(NodeImporter& n) {
  const ValueId axes = n.ListArgument("axes", 1);
  if (axes != ValueId::kAbsent && n.TypeOf(axes).shape != Dims{0}) return axes;
  return n.Flag("noop_with_empty_axes") ? n.List({}) : ValueId::kAbsent;
}

// after(reduce(before(x))), in the type that `before` gives.
auto Reduces(Reduction kind, absl::string_view before = "", absl::string_view after = "") {
  return [=](NodeImporter& n) {
    ValueId y = n.Input(0);
    const DType type = n.TypeOf(y).dtype;
    if (!before.empty()) y = n.InReals(before, {IsFloat(type) ? n.Cast(y, n.real()) : y});
    y = n.Reduce(kind, y, ListedAxes(n), n.Flag("keepdims", true));
    return n.Cast(after.empty() ? y : n.Elementwise(after, {y}), type);
  };
}

ValueId ImportLogSumExp(NodeImporter& n) {
  const ValueId x = n.Cast(n.Input(0), n.real());
  const ValueId axes = ListedAxes(n);
  const bool keep_dims = n.Flag("keepdims", true);
  const ValueId shift =
      n.Elementwise("select(less(abs($0), inf), $0, 0)", {n.Reduce(Reduction::kMax, x, axes)});
  const ValueId sum =
      n.Reduce(Reduction::kSum, n.Elementwise("exp(sub($0, $1))", {x, shift}), axes, keep_dims);
  const ValueId y =
      n.Elementwise("add(log($0), $1)", {sum, n.Reduce(Reduction::kMax, shift, axes, keep_dims)});
  return n.Cast(y, n.TypeOf(n.Input(0)).dtype);
}

ValueId SpatialAxes(NodeImporter& n) { return n.AxesFrom(2, n.Rank(n.Input(0), 2)); }

auto PoolsGlobally(Reduction kind) {
  return [=](NodeImporter& n) { return n.Reduce(kind, n.Input(0), SpatialAxes(n)); };
}

// The p-norms of the first input, as reals.
ValueId Norms(NodeImporter& n, ValueId axes) {
  const auto p = static_cast<double>(n.Int("p", 2));
  const ValueId powers = n.InReals(p == 2 ? "mul(real($0), real($0))" : "pow(abs(real($0)), p)",
                                   {n.Input(0)}, {{"p", p}});
  return n.Elementwise(p == 2 ? "sqrt($0)" : "pow($0, root)",
                       {n.Reduce(Reduction::kSum, powers, axes)}, {{"root", 1 / p}});
}

// Gives `y` the type of the node's first input.
ValueId Restore(NodeImporter& n, ValueId y) { return n.Cast(y, n.TypeOf(n.Input(0)).dtype); }

ValueId ImportLpNormalization(NodeImporter& n) {
  const ValueId norms = Norms(n, n.List({n.Int("axis", -1)}));
  return Restore(n, n.InReals("div(real($0), select(equal($1, 0), 1, $1))", {n.Input(0), norms}));
}

ValueId Softmax(NodeImporter& n, bool log) {
  const ValueId x = n.Input(0);
  const int rank = n.Rank(x);
  const int axis = n.Axis(n.Int("axis", n.opset() < 13 ? 1 : -1), rank);
  if (n.opset() >= 13 || axis == rank - 1)
    return n.Add(ops::kSoftmax, {x}, ops::SoftmaxAttributes{axis, log});
  // Older opsets take all the axes from `axis` on as one.
  const ValueId rows = n.ReshapeTo(x, {n.Volume(x, 0, axis), n.Volume(x, axis)});
  return n.ReshapeTo(n.Add(ops::kSoftmax, {rows}, ops::SoftmaxAttributes{1, log}), {n.Sizes(x)});
}

ValueId ImportHardmax(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const int rank = n.Rank(x);
  const int axis = n.Axis(n.Int("axis", n.opset() < 13 ? 1 : -1), rank);
  const int end = n.opset() < 13 ? rank : axis + 1;
  const ValueId length = n.Volume(x, axis, end);
  const ValueId first =
      ImportAs(n, "ArgMax", {n.ReshapeTo(x, {n.Volume(x, 0, axis), length, n.Volume(x, end)})},
               {{"axis", 1}});
  const ValueId hot =
      n.Elementwise("equal($0, $1)",
                    {n.Cast(first, DType::kI32), n.Unsqueeze(n.CountTo(length, DType::kI32), {1})});
  return n.ReshapeTo(Restore(n, hot), {n.Sizes(x)});
}

// The norms below compute in reals.

// 1 / sqrt(mean(x^2) + epsilon)
ValueId InverseRms(NodeImporter& n, ValueId x, ValueId axes, double epsilon) {
  const ValueId squares = n.InReals("mul(real($0), real($0))", {x});
  return n.Elementwise("div(1, sqrt(add($0, epsilon)))",
                       {n.Reduce(Reduction::kMean, squares, axes)}, {{"epsilon", epsilon}});
}

struct Standardized {
  ValueId y;
  ValueId mean;
  ValueId inverse_deviation;
};

Standardized Standardize(NodeImporter& n, ValueId x, ValueId axes, double default_epsilon = 1e-5) {
  const ValueId mean = n.Reduce(Reduction::kMean, n.Cast(x, n.real()), axes);
  // Each user subtracts for itself, so that the difference is fused and never stored.
  const auto centred = [&] { return n.InReals("sub(real($0), $1)", {x, mean}); };
  const ValueId inverse = InverseRms(n, centred(), axes, n.Float("epsilon", default_epsilon));
  return {n.Elementwise("mul($0, $1)", {centred(), inverse}), mean, inverse};
}

ValueId ScaleAndShift(NodeImporter& n, ValueId y, ValueId scale, ValueId shift) {
  scale = n.Cast(scale, n.real());
  if (shift == ValueId::kAbsent) return n.InReals("mul(real($0), $1)", {y, scale});
  return n.InReals("mul_add(real($0), $1, $2)", {y, scale, n.Cast(shift, n.real())});
}

ValueId ScaleChannels(NodeImporter& n, ValueId y, int rank, ValueId scale, ValueId shift) {
  if (n.TypeOf(scale).rank() == 1 && n.TypeOf(y).is_static() && n.TypeOf(scale).is_static() &&
      n.TypeOf(y).rank() > 1 && n.TypeOf(y).shape[1] != n.TypeOf(scale).shape[0]) {
    return n.Fail(Invalid("the scale has ", n.TypeOf(scale).shape[0],
                          " channels, but the input has ", n.TypeOf(y).shape[1]));
  }
  return ScaleAndShift(n, y, n.AlongAxis(scale, 1, rank), n.AlongAxis(shift, 1, rank));
}

ValueId ImportBatchNormalization(NodeImporter& n) {
  if (n.Flag("training_mode"))
    return n.Fail(Unsupported("training mode is not supported; export the model for inference"));
  const ValueId x = n.Input(0);
  const ValueId scale =
      n.InReals("div(real($0), sqrt(add(real($1), epsilon)))", {n.Input(1), n.Input(4)},
                {{"epsilon", n.Float("epsilon", 1e-5)}});
  const ValueId shift =
      n.InReals("sub(real($0), mul(real($1), $2))", {n.Input(2), n.Input(3), scale});
  return Restore(n, n.Flag("spatial", true) ? ScaleChannels(n, x, n.Rank(x), scale, shift)
                                            : ScaleAndShift(n, x, scale, shift));
}

// Over the last `axes` axes.
ValueId Norm(NodeImporter& n, ValueId x, int64_t axes, bool centred = true) {
  return n.Add(ops::kNorm, {x}, ops::NormAttributes{axes, n.Float("epsilon", 1e-5), centred});
}

ValueId ImportInstanceNormalization(NodeImporter& n) {
  const ValueId y = Norm(n, n.Input(0), n.Rank(n.Input(0), 2) - 2);
  return Restore(n, ScaleChannels(n, y, n.Rank(y), n.Input(1), n.Input(2)));
}

ValueId ImportGroupNormalization(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const int64_t groups = n.RequiredInt("num_groups");
  const ValueId per_group =
      n.Elementwise("div($0, groups)", {n.Sizes(x, 1, 2)}, {{"groups", groups}});
  const ValueId grouped =
      n.ReshapeTo(x, {n.Sizes(x, 0, 1), n.List({groups}), per_group, n.Volume(x, 2)});
  const ValueId y = Norm(n, grouped, 2);
  // The scale and shift are for each group before opset 21, and for each channel since.
  const auto parameter = [&](size_t input) { return n.Reshape(n.Input(input), {groups, -1, 1}); };
  return n.ReshapeTo(Restore(n, ScaleAndShift(n, y, parameter(1), parameter(2))), {n.Sizes(x)});
}

// For these two, fuse_norms takes in the scale and the shift where their shapes allow.
ValueId ImportLayerNormalization(NodeImporter& n) {
  const int rank = n.Rank(n.Input(0));
  const int axis = n.Axis(n.Int("axis", -1), rank);
  if (n.output_count() > 1) {
    const Standardized statistics = Standardize(n, n.Input(0), n.AxesFrom(axis, rank));
    n.SetOutput(1, statistics.mean);
    n.SetOutput(2, statistics.inverse_deviation);
  }
  const ValueId y = n.Elementwise("mul($0, $1)", {Norm(n, n.Input(0), rank - axis), n.Input(1)});
  return n.HasInput(2) ? n.Elementwise("add($0, $1)", {y, n.Input(2)}) : y;
}

ValueId ImportRmsNormalization(NodeImporter& n) {
  const int rank = n.Rank(n.Input(0));
  const ValueId y = Norm(n, n.Input(0), rank - n.Axis(n.Int("axis", -1), rank), false);
  return n.Elementwise("mul($0, $1)", {n.Cast(y, n.TypeOf(n.Input(1)).dtype), n.Input(1)});
}

ValueId ImportMeanVarianceNormalization(NodeImporter& n) {
  return Restore(n, Standardize(n, n.Input(0), n.List(n.Ints("axes", {0, 2, 3})), 1e-18).y);
}

}  // namespace

OperatorTable ReductionOperators() {
  return {
      {"BatchNormalization",
       {ImportBatchNormalization, Runs::kVector,
        "Not in training mode. It folds into a Conv or Gemm before it."}},
      {"GlobalAveragePool", PoolsGlobally(Reduction::kMean)},
      {"GlobalLpPool", [](NodeImporter& n) { return Restore(n, Norms(n, SpatialAxes(n))); }},
      {"GlobalMaxPool", PoolsGlobally(Reduction::kMax)},
      {"GroupNormalization", ImportGroupNormalization},
      {"InstanceNormalization", ImportInstanceNormalization},
      {"LayerNormalization", ImportLayerNormalization},
      {"LogSoftmax", [](NodeImporter& n) { return Softmax(n, true); }},
      {"LpNormalization", ImportLpNormalization},
      {"MeanVarianceNormalization", ImportMeanVarianceNormalization},
      {"RMSNormalization", ImportRmsNormalization},
      {"SimplifiedLayerNormalization", ImportRmsNormalization},
      {"Hardmax", ImportHardmax},
      {"ReduceL1", Reduces(Reduction::kSum, "abs($0)")},
      {"ReduceL2", Reduces(Reduction::kSum, "mul(real($0), real($0))", "sqrt($0)")},
      {"ReduceLogSum", Reduces(Reduction::kSum, "real($0)", "log($0)")},
      {"ReduceLogSumExp", ImportLogSumExp},
      {"ReduceMax", Reduces(Reduction::kMax)},
      {"ReduceMean", Reduces(Reduction::kMean)},
      {"ReduceMin", Reduces(Reduction::kMin)},
      {"ReduceProd", Reduces(Reduction::kProd)},
      {"ReduceSum", Reduces(Reduction::kSum)},
      {"ReduceSumSquare", Reduces(Reduction::kSum, "mul($0, $0)")},
      {"Softmax", [](NodeImporter& n) { return Softmax(n, false); }},
  };
}

}  // namespace kiln::ir
