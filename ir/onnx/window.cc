#include "ir/onnx/window.h"

#include <string>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "ir/ops/geometry.h"

namespace kiln::ir {
namespace {

enum class OnnxAutoPad : uint8_t { kNotSet, kSameUpper, kSameLower, kValid };
constexpr auto EnumNames(OnnxAutoPad) {
  return std::array{"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"};
}

// [N,C,D,H,W] becomes [N*OD,C*KD,H,W]: each output depth is an image with its taps as channels.
ValueId StackDepthTaps(NodeImporter& n, ValueId x, int64_t taps, const OnnxWindow& window,
                       int64_t& depth) {
  const TensorType type = n.TypeOf(x);
  if (type.rank() != 5 || !IsKnown(type.shape[2]))
    return n.Fail(
        Unsupported("needs an input of rank 5 with a known depth, but has ", ToString(type)));
  const auto axes =
      ops::ResolveWindow(window.On({0, -1}).window, Dims{type.shape[2], 1}, Dims{taps, 1});
  if (!axes.ok()) return n.Fail(axes.status());
  const ops::WindowAxis& axis = axes->front();
  depth = axis.output;
  const ValueId positions =
      n.Elementwise("mul_add($0, stride, mul($1, dilation))",
                    {n.Reshape(n.CountTo(n.List({depth})), {depth, 1}), n.CountTo(n.List({taps}))},
                    {{"stride", axis.stride}, {"dilation", axis.dilation}});
  const ValueId padded =
      n.Add(ops::kPad, {x, n.List({0, 0, axis.pad_before, 0, 0, 0, 0, axis.pad_after, 0, 0})});
  const ValueId stacked = n.Transpose(n.Gather(padded, positions, 2), {0, 2, 1, 3, 4, 5});
  return n.ReshapeTo(stacked,
                     {n.Volume(stacked, 0, 2), n.Volume(stacked, 2, 4), n.Sizes(stacked, 4)});
}

}  // namespace

Dims PerAxis(NodeImporter& n, absl::string_view name, size_t count, int64_t fallback) {
  Dims values = n.Ints(name, Dims(count, fallback));
  if (values.size() != count)
    n.Fail(Invalid("attribute \"", name, "\" needs ", count, " values, but has ", values.size()));
  values.resize(count, fallback);
  return values;
}

OnnxWindow ReadWindow(NodeImporter& n, size_t axes) {
  const bool unset = n.Find<std::string>("auto_pad").value_or("").empty();
  const OnnxAutoPad auto_pad =
      unset ? OnnxAutoPad::kNotSet : n.Enum("auto_pad", OnnxAutoPad::kNotSet);
  OnnxWindow window{
      PerAxis(n, "kernel_shape", axes, 1), PerAxis(n, "strides", axes, 1),
      PerAxis(n, "dilations", axes, 1),
      auto_pad == OnnxAutoPad::kNotSet ? PerAxis(n, "pads", 2 * axes, 0) : Dims(2 * axes, 0)};
  if (auto_pad == OnnxAutoPad::kSameUpper) window.auto_pad = ops::AutoPad::kSameUpper;
  if (auto_pad == OnnxAutoPad::kSameLower) window.auto_pad = ops::AutoPad::kSameLower;
  window.ceil_mode = n.Flag("ceil_mode");
  return window;
}

OnnxWindow WindowOfWeights(NodeImporter& n, ValueId w) {
  const TensorType type = n.TypeOf(w);
  const int axes = n.Rank(w, 3) - 2;
  const Dims kernel = n.Ints("kernel_shape", {});
  if (axes > 3)
    n.Fail(Unsupported("a convolution has 1 to 3 axes, but the weights are ", ToString(type)));
  if (n.status().ok() && type.is_static() && !kernel.empty() &&
      kernel != Dims(type.shape.begin() + 2, type.shape.end()))
    n.Fail(Invalid("kernel_shape is [", absl::StrJoin(kernel, ","), "], but the weights are ",
                   ToString(type)));
  return ReadWindow(n, axes);
}

ops::PoolAttributes OnnxWindow::On(std::array<int, 2> chosen) const {
  ops::PoolAttributes pool{.kernel = {1, 1},
                           .window = {.auto_pad = auto_pad, .ceil_mode = ceil_mode}};
  for (int i = 0; i < 2; ++i) {
    if (chosen[i] < 0) continue;
    pool.kernel[i] = kernel[chosen[i]];
    pool.window.strides[i] = strides[chosen[i]];
    pool.window.dilations[i] = dilations[chosen[i]];
    pool.window.pads[i] = pads[chosen[i]];
    pool.window.pads[i + 2] = pads[chosen[i] + kernel.size()];
  }
  return pool;
}

ValueId Convolve(
    NodeImporter& n, ValueId x, ValueId w, const OnnxWindow& window,
    absl::FunctionRef<ValueId(ValueId, ValueId, const ops::ConvAttributes&)> convolve) {
  const int axes = static_cast<int>(window.kernel.size());
  const ops::ConvAttributes settings{window.On({axes - 2, axes - 1}).window, n.Int("group", 1)};
  if (axes == 1)
    return n.Squeeze(convolve(n.Unsqueeze(x, {2}), n.Unsqueeze(w, {2}), settings), {2});
  if (axes == 2) return convolve(x, w, settings);
  const Dims shape = n.StaticType(w, "weights").shape;
  if (!IsFloat(n.TypeOf(x).dtype)) n.Fail(Unsupported("a convolution of integers has 1 or 2 axes"));
  if (!n.status().ok()) return x;
  int64_t depth = 0;
  const ValueId y =
      convolve(StackDepthTaps(n, x, shape[2], window, depth),
               n.Reshape(w, {shape[0], shape[1] * shape[2], shape[3], shape[4]}), settings);
  return n.Transpose(n.ReshapeTo(y, {n.Sizes(x, 0, 1), n.List({depth}), n.Sizes(y, 1)}),
                     {0, 2, 1, 3, 4});
}

}  // namespace kiln::ir
