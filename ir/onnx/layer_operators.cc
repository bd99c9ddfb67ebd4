// Matrix products, and the operators that slide a window.
#include <algorithm>
#include <array>

#include "absl/strings/str_join.h"
#include "ir/onnx/operators.h"
#include "ir/ops/core_ops.h"

namespace kiln::ir {
namespace {

using ops::Pooling;

ValueId ImportMatMul(NodeImporter& n) {
  ValueId a = n.Input(0);
  ValueId b = n.Input(1);
  const bool row = n.TypeOf(a).rank() == 1;
  const bool column = n.TypeOf(b).rank() == 1;
  if (row) a = n.Unsqueeze(a, {0});
  if (column) b = n.Unsqueeze(b, {1});
  const ValueId product = n.Add(ops::kMatMul, {a, b});
  Dims added;
  if (row) added.push_back(n.Rank(product, 2) - 2);
  if (column) added.push_back(n.Rank(product, 2) - 1);
  return added.empty() ? product : n.Squeeze(product, added);
}

ValueId ImportGemm(NodeImporter& n) {
  ValueId y = n.Add(ops::kMatMul, {n.Input(0), n.Input(1)},
                    ops::MatMulAttributes{n.Flag("transA"), n.Flag("transB")});
  if (n.TypeOf(y).rank() > 2)
    return n.Fail(Invalid("needs two matrices, but their product is ", ToString(n.TypeOf(y))));
  const double alpha = n.Float("alpha", 1);
  const double beta = n.Float("beta", 1);
  if (alpha != 1) y = n.Elementwise("mul($0, alpha)", {y}, {{"alpha", alpha}});
  if (!n.HasInput(2) || beta == 0) return y;
  return n.Elementwise(beta == 1 ? "add($0, $1)" : "mul_add($1, beta, $0)", {y, n.Input(2)},
                       {{"beta", beta}});
}

enum class OnnxAutoPad : uint8_t { kNotSet, kSameUpper, kSameLower, kValid };
constexpr auto EnumNames(OnnxAutoPad) {
  return std::array{"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"};
}

// An attribute that must have `count` values.
Dims PerAxis(NodeImporter& n, absl::string_view name, size_t count, int64_t fallback) {
  Dims values = n.Ints(name, Dims(count, fallback));
  if (values.size() != count)
    n.Fail(Invalid("attribute \"", name, "\" needs ", count, " values, but has ", values.size()));
  values.resize(count, fallback);
  return values;
}

// The node's window on two of its `axes` spatial axes. An axis of -1 is one that does not slide.
ops::PoolAttributes WindowOn(NodeImporter& n, size_t axes, std::array<int, 2> chosen) {
  const bool unset = n.Find<std::string>("auto_pad").value_or("").empty();
  const OnnxAutoPad auto_pad =
      unset ? OnnxAutoPad::kNotSet : n.Enum("auto_pad", OnnxAutoPad::kNotSet);
  ops::PoolAttributes pool{.kernel = {1, 1}};
  ops::WindowAttributes& window = pool.window;
  if (auto_pad == OnnxAutoPad::kSameUpper) window.auto_pad = ops::AutoPad::kSameUpper;
  if (auto_pad == OnnxAutoPad::kSameLower) window.auto_pad = ops::AutoPad::kSameLower;
  window.ceil_mode = n.Flag("ceil_mode");
  const Dims pads =
      auto_pad == OnnxAutoPad::kNotSet ? PerAxis(n, "pads", 2 * axes, 0) : Dims(2 * axes, 0);
  for (int i = 0; i < 2; ++i) {
    if (chosen[i] < 0) continue;
    pool.kernel[i] = PerAxis(n, "kernel_shape", axes, 1)[chosen[i]];
    window.strides[i] = PerAxis(n, "strides", axes, 1)[chosen[i]];
    window.dilations[i] = PerAxis(n, "dilations", axes, 1)[chosen[i]];
    window.pads[i] = pads[chosen[i]];
    window.pads[i + 2] = pads[chosen[i] + axes];
  }
  return pool;
}

ValueId ImportConv(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const ValueId w = n.Input(1);
  const int axes = n.Rank(w, 3) - 2;
  if (axes > 2)
    return n.Fail(Unsupported("only 1-D and 2-D convolutions are supported, but the weights are ",
                              ToString(n.TypeOf(w))));
  const Dims kernel = n.Ints("kernel_shape", {});
  if (const TensorType type = n.TypeOf(w);
      n.status().ok() && type.is_static() && !kernel.empty() &&
      kernel != Dims(type.shape.begin() + 2, type.shape.end())) {
    return n.Fail(Invalid("kernel_shape is [", absl::StrJoin(kernel, ","),
                          "], but the weights are ", ToString(type)));
  }
  const ops::ConvAttributes conv{WindowOn(n, axes, {axes - 2, axes - 1}).window, n.Int("group", 1)};
  const ValueId bias = n.HasInput(2) ? n.Cast(n.Input(2), DType::kF32) : ValueId::kAbsent;
  if (axes == 2) return n.Add(ops::kConv, {x, w, bias}, conv);
  return n.Squeeze(n.Add(ops::kConv, {n.Unsqueeze(x, {2}), n.Unsqueeze(w, {2}), bias}, conv), {2});
}

ValueId Pool(NodeImporter& n, ValueId x, Pooling kind) {
  const int axes = static_cast<int>(n.Ints("kernel_shape", {}).size());
  if (axes < 1 || axes > 3)
    return n.Fail(Unsupported("kernel_shape must have 1 to 3 values, but has ", axes));
  if (n.TypeOf(x).ranked && n.Rank(x) != axes + 2) {
    return n.Fail(Invalid("a window with ", axes, " axes needs an input of rank ", axes + 2,
                          ", but has ", ToString(n.TypeOf(x))));
  }
  const auto pool = [&](ValueId image, std::array<int, 2> chosen) {
    ops::PoolAttributes settings = WindowOn(n, axes, chosen);
    settings.kind = kind;
    return n.Add(ops::kPool, {image}, settings);
  };
  if (axes == 1) return n.Squeeze(pool(n.Unsqueeze(x, {2}), {-1, 0}), {2});
  if (axes == 2) return pool(x, {0, 1});
  // [N,C*D,H,W] over H and W, and then [N,C,D,H'*W'] over D.
  const ValueId planes =
      pool(n.ReshapeTo(x, {n.Sizes(x, 0, 1), n.Volume(x, 1, 3), n.Sizes(x, 3)}), {1, 2});
  const ValueId y = pool(n.ReshapeTo(planes, {n.Sizes(x, 0, 3), n.Volume(planes, 2)}), {0, -1});
  return n.ReshapeTo(y, {n.Sizes(y, 0, 3), n.Sizes(planes, 2)});
}

ValueId ImportAveragePool(NodeImporter& n) {
  return Pool(n, n.Input(0), n.Flag("count_include_pad") ? Pooling::kMeanWithPads : Pooling::kMean);
}

ValueId ImportLpPool(NodeImporter& n) {
  if (n.Flag("ceil_mode")) return n.Fail(Unsupported("ceil_mode is not supported"));
  double taps = 1;
  for (const int64_t size : n.Ints("kernel_shape", {})) taps *= static_cast<double>(size);
  const auto p = static_cast<double>(n.Int("p", 2));
  const ValueId powers = n.Elementwise("pow(abs(f32($0)), p)", {n.Input(0)}, {{"p", p}});
  const ValueId norms =
      n.Elementwise("pow(mul($0, taps), root)", {Pool(n, powers, Pooling::kMeanWithPads)},
                    {{"taps", taps}, {"root", 1 / p}});
  return n.Cast(norms, n.TypeOf(n.Input(0)).dtype);
}

// The mean of the squares over neighbouring channels is a sum of shifted slices.
ValueId ImportLrn(NodeImporter& n) {
  constexpr int64_t kMaxSize = 1024;
  const ValueId x = n.Input(0);
  const int rank = n.Rank(x, 2);
  const int64_t size = n.RequiredInt("size");
  if (size < 1 || size > kMaxSize)
    return n.Fail(Unsupported("size must be from 1 to ", kMaxSize, ", but is ", size));
  Dims pads(size_t{2} * rank, 0);
  pads[1] = (size - 1) / 2;
  pads[rank + 1] = size / 2;
  const ValueId padded = n.Add(ops::kPad, {x, n.List(pads)});
  ValueId sum = n.Number(DType::kF32, 0);
  for (int64_t i = 0; i < size; ++i) {
    const ValueId end = n.List({i + 1 < size ? i + 1 - size : INT64_MAX});
    sum = n.Elementwise("mul_add(f32($0), f32($0), $1)",
                        {n.Add(ops::kSlice, {padded, n.List({i}), end, n.List({1})}), sum});
  }
  const ValueId y = n.Elementwise("div(f32($0), pow(mul_add($1, alpha, bias), beta))", {x, sum},
                                  {{"alpha", n.Float("alpha", 1e-4) / static_cast<double>(size)},
                                   {"beta", n.Float("beta", 0.75)},
                                   {"bias", n.Float("bias", 1)}});
  return n.Cast(y, n.TypeOf(x).dtype);
}

}  // namespace

OperatorTable LayerOperators() {
  return {
      {"AveragePool", ImportAveragePool},
      {"Conv", ImportConv},
      {"Gemm", ImportGemm},
      {"LRN", ImportLrn},
      {"LpPool", ImportLpPool},
      {"MatMul", ImportMatMul},
      {"MaxPool", [](NodeImporter& n) { return Pool(n, n.Input(0), Pooling::kMax); }},
  };
}

}  // namespace kiln::ir
