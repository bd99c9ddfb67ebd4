// Conv and ConvTranspose.
#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/onnx/operators.h"
#include "ir/onnx/window.h"

namespace kiln::ir {
namespace {

ValueId ConvolveFloats(NodeImporter& n, ValueId w, ValueId bias, const OnnxWindow& window) {
  if (bias != ValueId::kAbsent) bias = n.Cast(bias, DType::kF32);
  return Convolve(n, n.Input(0), w, window,
                  [&](ValueId image, ValueId weights, const ops::ConvAttributes& settings) {
                    return n.Add(ops::kConv, {image, weights, bias}, settings);
                  });
}

ValueId ImportConv(NodeImporter& n) {
  return ConvolveFloats(n, n.Input(1), n.OptionalInput(2), WindowOfWeights(n, n.Input(1)));
}

ValueId PadAfter(NodeImporter& n, ValueId x, int axis, int64_t amount) {
  const int rank = n.Rank(x, axis + 1);
  Dims pads(size_t{2} * rank, 0);
  pads[rank + axis] = amount;
  return amount == 0 ? x : n.Add(ops::kPad, {x, n.List(pads)});
}

// Along one axis with stride s, output t * s + r is a plain convolution of the input with the taps
// r, r + s, r + 2s and so on, backwards. So each filter of `shape` becomes s filters of `taps`
// taps.
ValueId SplitIntoPhases(NodeImporter& n, ValueId w, Dims& shape, int axis, int64_t stride,
                        int64_t dilation, int64_t taps) {
  const std::span<const int64_t> sizes(shape);
  const int64_t before = Product(sizes.subspan(1, axis - 1));
  const int64_t after = Product(sizes.subspan(axis + 1));
  w = PadAfter(n, n.Reshape(w, {shape[0] * before, shape[axis], 1, after}), 2, dilation - 1);
  w = PadAfter(n, n.Reshape(w, {shape[0] * before, shape[axis] * dilation, after}), 1,
               taps * stride - shape[axis] * dilation);
  w = n.Transpose(n.Reverse(n.Reshape(w, {shape[0], before, taps, stride, after}), 2),
                  {0, 3, 1, 2, 4});
  shape[0] *= stride;
  shape[axis] = taps;
  return n.Reshape(w, shape);
}

// Moves the phases of each axis from the channels back into it.
ValueId Interleave(NodeImporter& n, ValueId y, int64_t channels, const Dims& strides) {
  const int axes = static_cast<int>(strides.size());
  std::vector<ValueId> sizes = {n.Sizes(y, 0, 1), n.List({channels})};
  const ValueId split = n.ReshapeTo(y, {sizes[0], sizes[1], n.List(strides), n.Sizes(y, 2)});
  Dims perm = {0, 1};
  for (int i = 0; i < axes; ++i) {
    perm.insert(perm.end(), {2 + axes + i, 2 + i});
    sizes.push_back(
        n.Elementwise("mul($0, stride)", {n.Sizes(y, 2 + i, 3 + i)}, {{"stride", strides[i]}}));
  }
  return n.ReshapeTo(n.Transpose(split, perm), sizes);
}

// How much of the full result is cut from the start and from the end of an axis. `spare` is how
// much longer that result is than the input times the stride.
std::array<int64_t, 2> CutOf(NodeImporter& n, const OnnxWindow& window, size_t axis,
                             int64_t spare) {
  const size_t axes = window.strides.size();
  if (const Dims wanted = n.Ints("output_shape", {}); wanted.size() >= axes) {
    const Dims size =
        n.KnownList(n.Sizes(n.Input(0), 2 + static_cast<int64_t>(axis)), "input's sizes");
    spare +=
        (size.empty() ? 0 : size[0]) * window.strides[axis] - wanted[wanted.size() - axes + axis];
  } else if (window.auto_pad == ops::AutoPad::kNone) {
    return {window.pads[axis], window.pads[axes + axis]};
  }
  const int64_t start =
      (std::max<int64_t>(spare, 0) + (window.auto_pad == ops::AutoPad::kSameUpper ? 0 : 1)) / 2;
  return {start, spare - start};
}

ValueId ImportConvTranspose(NodeImporter& n) {
  constexpr int64_t kLargest = 1 << 16;
  const OnnxWindow window = WindowOfWeights(n, n.Input(1));
  const size_t axes = window.strides.size();
  const Dims extra = PerAxis(n, "output_padding", axes, 0);
  const int64_t groups = n.Int("group", 1);
  Dims shape = n.StaticType(n.Input(1), "weights").shape;
  const auto is_step = [](int64_t step) { return step >= 1 && step <= kLargest; };
  if (!is_step(groups) || !std::ranges::all_of(window.strides, is_step) ||
      !std::ranges::all_of(window.dilations, is_step))
    n.Fail(Invalid("groups, strides and dilations must be from 1 to ", kLargest));
  if (!n.status().ok()) return n.Input(0);

  n.set_folding(Folding::kAlways);
  ValueId w =
      n.Transpose(n.Reshape(n.Input(1), {groups, shape[0] / groups, shape[1], -1}), {0, 2, 1, 3});
  const int64_t channels = shape[1] * groups;
  shape[1] = std::exchange(shape[0], channels) / groups;
  OnnxWindow plain{Dims(axes, 1), Dims(axes, 1), Dims(axes, 1), Dims(2 * axes)};
  Dims pads(2 * (axes + 2));
  for (size_t i = 0; i < axes && n.status().ok(); ++i) {
    const int64_t stride = window.strides[i];
    const int64_t extent = (shape[2 + i] - 1) * window.dilations[i] + 1;
    const int64_t taps = CeilDiv(extent, stride);
    w = SplitIntoPhases(n, w, shape, static_cast<int>(2 + i), stride, window.dilations[i], taps);
    plain.pads[i] = plain.pads[axes + i] = taps - 1;
    const auto [start, end] = CutOf(n, window, i, extent + extra[i] - stride);
    pads[2 + i] = -start;
    pads[axes + 4 + i] = extent + extra[i] - taps * stride - end;
  }
  n.set_folding(Folding::kUnlessItGrows);
  const ValueId y =
      n.Add(ops::kPad,
            {Interleave(n, ConvolveFloats(n, w, ValueId::kAbsent, plain), channels, window.strides),
             n.List(pads)});
  return n.HasInput(2) ? n.Elementwise("add($0, $1)",
                                       {y, n.AlongAxis(n.Input(2), 1, static_cast<int>(axes) + 2)})
                       : y;
}

}  // namespace

OperatorTable ConvolutionOperators() {
  return {
      {"Conv",
       {ImportConv, Runs::kCube,
        "1 to 3 axes; the weights' shape, and with 3 the depth, must be static. Depthwise ones run "
        "on the vector cores."}},
      {"ConvTranspose",
       {ImportConvTranspose, Runs::kCubeAndVector,
        "As Conv. `output_shape` needs a static image size."}},
  };
}

}  // namespace kiln::ir
