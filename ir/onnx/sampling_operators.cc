// The operators that read an image between its pixels. The image gets its channels last, so that
// each tap of the interpolation is one gather of whole rows.
#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ir/onnx/operators.h"
#include "ir/onnx/window.h"
#include "ir/ops/definition.h"

namespace kiln::ir {
namespace {

using ops::Reduction;

// Along one axis: a pixel's position, as i32, and its weight.
struct Tap {
  ValueId position, weight;
};
using Taps = std::vector<Tap>;

// [N,C,...] becomes [N * pixels,C], in reals.
ValueId PixelRows(NodeImporter& n, ValueId x) {
  const ValueId planes = n.ReshapeTo(n.Cast(x, n.real()), {n.Sizes(x, 0, 2), n.Volume(x, 2)});
  return n.ReshapeTo(
      n.Transpose(planes, {0, 2, 1}),
      {n.Elementwise("mul($0, $1)", {n.Sizes(x, 0, 1), n.Volume(x, 2)}), n.Sizes(x, 1, 2)});
}

// The size of one of x's spatial axes, as a real.
ValueId SideOf(NodeImporter& n, ValueId x, int axis) {
  return n.Cast(n.Reshape(n.Sizes(x, 2 + axis, 3 + axis), {}), n.real());
}

// Folds the weighted pixels of x at all combinations of one tap for each axis. `images`, positions
// and weights broadcast, and the result has their shape and then the channels.
ValueId Interpolate(NodeImporter& n, ValueId x, ValueId images, const std::vector<Taps>& axes,
                    absl::string_view fold = "add($0, $1)") {
  Taps corners = {{n.Cast(images, DType::kI32), n.Number(n.real(), 1)}};
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    const ValueId side = n.Cast(n.Reshape(n.Sizes(x, 2 + axis, 3 + axis), {}), DType::kI32);
    for (const Tap& corner : std::exchange(corners, {})) {
      for (const Tap& tap : axes[axis]) {
        corners.push_back(
            {n.Elementwise("mul_add($0, $1, $2)", {corner.position, side, tap.position}),
             axis == 0 ? tap.weight : n.Elementwise("mul($0, $1)", {corner.weight, tap.weight})});
      }
    }
  }
  const ValueId rows = PixelRows(n, x);
  ValueId total = ValueId::kAbsent;
  for (const auto& [position, weight] : corners) {
    // A pixel without weight may lie outside, and what stands in for it may be infinite.
    const ValueId term = n.Elementwise(
        "select(equal($1, 0), 0, mul($0, $1))",
        {n.Gather(rows, position), n.ReshapeTo(weight, {n.Sizes(weight), n.List({1})})});
    total = total == ValueId::kAbsent ? term : n.Elementwise(fold, {total, term});
  }
  return total;
}

enum class Outside : uint8_t { kZeros, kBorder, kReflection };
constexpr auto EnumNames(Outside) { return std::array{"zeros", "border", "reflection"}; }

// `pixel` is a whole number that may lie outside [0, side). With `centres`, a reflection is about
// the centres of the outermost pixels, and otherwise about their edges.
Tap TapAt(NodeImporter& n, ValueId pixel, ValueId weight, ValueId side, Outside outside,
          bool centres = false) {
  if (outside == Outside::kZeros)
    weight =
        n.Elementwise("select(or(less($0, 0), less_equal($1, $0)), 0, $2)", {pixel, side, weight});
  if (outside == Outside::kReflection) {
    const ValueId period =
        n.Elementwise(centres ? "max(mul(sub($0, 1), 2), 1)" : "mul($0, 2)", {side});
    pixel = n.Elementwise("min(#0=sub($0, mul(floor(div($0, $1)), $1)), sub(sub($1, edge), #0))",
                          {pixel, period}, {{"edge", centres ? 0.0 : 1.0}});
  }
  return {n.Elementwise("i32(min(max($0, 0), sub($1, 1)))", {pixel, side}), weight};
}

// The 1, 2 or 4 pixels around a coordinate, for the nearest, a linear and a cubic interpolation.
Taps TapsAround(NodeImporter& n, ValueId at, int count, ValueId side, Outside outside,
                bool centres = false) {
  if (count == 1)
    return {
        TapAt(n, n.Elementwise("round($0)", {at}), n.Number(n.real(), 1), side, outside, centres)};
  Taps taps;
  for (int offset = 1 - count / 2; offset <= count / 2; ++offset) {
    const std::vector<NamedLiteral> names = {{"offset", 1.0 * offset}};
    const ValueId distance = n.Elementwise("abs(sub(sub($0, floor($0)), offset))", {at}, names);
    // Keys' cubic, with a = -0.75.
    const ValueId weight = n.Elementwise(
        count == 2                   ? "sub(1, $0)"
        : offset == 0 || offset == 1 ? "mul_add(mul_add($0, 1.25, -2.25), mul($0, $0), 1)"
                                     : "mul_add(mul_add(mul_add($0, -0.75, 3.75), $0, -6), $0, 3)",
        {distance});
    taps.push_back(TapAt(n, n.Elementwise("add(floor($0), offset)", {at}, names), weight, side,
                         outside, centres));
  }
  return taps;
}

ValueId ImportGridSample(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const int axes = n.Rank(x, 3) - 2;
  const ValueId grid = n.Cast(n.Input(1), n.real());
  if (n.Rank(grid) != axes + 2 || !ops::MayEqual(n.TypeOf(grid).shape.back(), axes))
    return n.Fail(
        Invalid("the grid ", ToString(n.TypeOf(grid)), " does not suit ", ToString(n.TypeOf(x))));
  const std::string mode = n.Find<std::string>("mode").value_or("linear");
  const int count = mode == "nearest"                        ? 1
                    : mode == "linear" || mode == "bilinear" ? 2
                    : mode == "cubic" || mode == "bicubic"   ? 4
                                                             : 0;
  if (count == 0)
    return n.Fail(
        Invalid("attribute \"mode\" must be linear, nearest or cubic, but is \"", mode, "\""));
  if (axes > 3) return n.Fail(Unsupported("the image must have 1 to 3 axes"));
  const bool centres = n.Flag("align_corners");
  std::vector<Taps> taps;
  for (int axis = 0; axis < axes; ++axis) {
    const ValueId side = SideOf(n, x, axis);
    const ValueId at = n.Elementwise(
        centres ? "mul(mul(add($0, 1), 0.5), sub($1, 1))" : "mul(sub(mul(add($0, 1), $1), 1), 0.5)",
        {n.Pick(grid, axes - 1 - axis, axes + 1), side});
    taps.push_back(
        TapsAround(n, at, count, side, n.Enum("padding_mode", Outside::kZeros), centres));
  }
  const ValueId y =
      Interpolate(n, x, n.AlongAxis(n.CountTo(n.Sizes(x, 0, 1), DType::kI32), 0, axes + 1), taps);
  return n.Cast(n.MoveAxis(y, axes + 1, 1), n.TypeOf(x).dtype);
}

ValueId ImportAffineGrid(NodeImporter& n) {
  const ValueId theta = n.Cast(n.Input(0), n.real());
  const int64_t axes = n.KnownNumber(n.Sizes(n.Input(1))).value_or(0) - 2;
  if (axes != 2 && axes != 3) return n.Fail(Invalid("needs a size with 4 or 5 entries"));
  const auto column = [&](int64_t i) {
    return n.ReshapeTo(n.Pick(theta, i, 2),
                       {n.Sizes(theta, 0, 1), n.List(Dims(axes, 1)), n.List({axes})});
  };
  ValueId y = column(axes);
  for (int axis = 0; axis < axes; ++axis) {
    const ValueId side = n.Entry(n.Input(1), 2 + axis);
    const ValueId at =
        n.InReals(n.Flag("align_corners") ? "sub(div(mul($0, 2), max(sub(real($1), 1), 1)), 1)"
                                          : "sub(div(mul_add($0, 2, 1), real($1)), 1)",
                  {n.CountTo(side, n.real()), side});
    y = n.Elementwise("mul_add($0, $1, $2)", {n.AlongAxis(at, 1 + axis, static_cast<int>(axes) + 2),
                                              column(axes - 1 - axis), y});
  }
  return n.Cast(y, n.TypeOf(n.Input(0)).dtype);
}

enum class RoiMode : uint8_t { kAvg, kMax };
constexpr auto EnumNames(RoiMode) { return std::array{"avg", "max"}; }
enum class RoiOrigin : uint8_t { kHalfPixel, kOutputHalfPixel };
constexpr auto EnumNames(RoiOrigin) { return std::array{"half_pixel", "output_half_pixel"}; }

// The samples form [regions, bins in y, bins in x, samples in y, samples in x]. Where regions
// choose their own number of samples, all get as many as the largest, and the extra ones are
// masked.
ValueId ImportRoiAlign(NodeImporter& n) {
  constexpr int kRank = 5;
  const ValueId x = n.Input(0);
  if (n.Rank(x) != 4)
    return n.Fail(Invalid("needs an image of rank 4, but has ", ToString(n.TypeOf(x))));
  const bool shifts = n.Enum("coordinate_transformation_mode",
                             n.opset() < 16 ? RoiOrigin::kOutputHalfPixel
                                            : RoiOrigin::kHalfPixel) == RoiOrigin::kHalfPixel;
  const int64_t ratio = n.Int("sampling_ratio", 0);
  const ValueId boxes =
      n.InReals("sub(mul(real($0), scale), shift)", {n.Input(1)},
                {{"scale", n.Float("spatial_scale", 1)}, {"shift", shifts ? 0.5 : 0.0}});
  const auto per_region = [&](ValueId vector) {
    return n.ReshapeTo(vector, {n.Sizes(boxes, 0, 1), n.List(Dims(kRank - 1, 1))});
  };
  std::vector<Taps> taps;
  ValueId is_sample = n.Number(DType::kBool, 1);
  ValueId samples = n.Number(n.real(), 1);
  for (const int axis : {0, 1}) {
    const int64_t bins = n.Int(axis == 0 ? "output_height" : "output_width", 1);
    if (bins < 1) return n.Fail(Invalid("the output's height and width must be positive"));
    const ValueId start = per_region(n.Pick(boxes, 1 - axis, 1));
    const ValueId bin =
        n.Elementwise(shifts ? "div(sub($1, $0), bins)" : "div(max(sub($1, $0), 1), bins)",
                      {start, per_region(n.Pick(boxes, 3 - axis, 1))}, {{"bins", bins}});
    const ValueId count = ratio > 0 ? n.Number(n.real(), static_cast<double>(ratio))
                                    : n.Elementwise("max(ceil($0), 0)", {bin});
    const ValueId most = n.Elementwise("max(i64($0), 1)",
                                       {n.Reduce(Reduction::kMax, count, ValueId::kAbsent, false)});
    const ValueId steps = n.AlongAxis(n.CountTo(most, n.real()), 3 + axis, kRank);
    const ValueId at = n.Elementwise(
        "add(add($0, mul($2, $1)), div(mul(add($3, 0.5), $1), max($4, 1)))",
        {start, bin, n.AlongAxis(n.CountTo(n.List({bins}), n.real()), 1 + axis, kRank), steps,
         count});
    const ValueId side = SideOf(n, x, axis);
    const ValueId counts = n.Elementwise("less($0, $1)", {steps, count});
    Taps around = TapsAround(n, n.Elementwise("min(max($0, 0), sub($1, 1))", {at, side}), 2, side,
                             Outside::kBorder);
    for (Tap& tap : around)
      tap.weight =
          n.Elementwise("select(and($3, and(less_equal(-1, $1), less_equal($1, $2))), $0, 0)",
                        {tap.weight, at, side, counts});
    taps.push_back(around);
    is_sample = n.Elementwise("and($0, $1)", {is_sample, counts});
    samples = n.Elementwise("mul($0, $1)", {samples, count});
  }
  const auto with_channels = [&](ValueId y) { return n.ReshapeTo(y, {n.Sizes(y), n.List({1})}); };
  // Looking each image up makes one that is out of range an error.
  const ValueId images = per_region(n.Gather(n.CountTo(n.Sizes(x, 0, 1), DType::kI32), n.Input(2)));
  const bool averages = n.Enum("mode", RoiMode::kAvg) == RoiMode::kAvg;
  ValueId y = Interpolate(n, x, images, taps, averages ? "add($0, $1)" : "max($0, $1)");
  if (!averages) y = n.Elementwise("select($1, $0, -inf)", {y, with_channels(is_sample)});
  y = n.Reduce(averages ? Reduction::kSum : Reduction::kMax, y, n.List({3, 4}));
  y = n.Elementwise(averages ? "div($0, max($1, 1))" : "select(less(0, $1), $0, 0)",
                    {y, with_channels(samples)});
  return n.Cast(n.Transpose(n.Squeeze(y, {3, 4}), {0, 3, 1, 2}), n.TypeOf(x).dtype);
}

// The samples form [images * offset groups, taps in y, taps in x, y, x], and meet the weights in a
// matmul for each group.
ValueId ImportDeformConv(NodeImporter& n) {
  constexpr int kRank = 5;
  const ValueId x = n.Input(0);
  const Dims w = n.StaticType(n.Input(1), "weights").shape;
  const int64_t groups = n.Int("group", 1);
  const int64_t offset_groups = n.Int("offset_group", 1);
  if (w.size() != 4) return n.Fail(Unsupported("it needs 2 axes"));
  if (groups < 1 || offset_groups < 1)
    return n.Fail(Invalid("the numbers of groups must be positive"));
  const OnnxWindow window = WindowOfWeights(n, n.Input(1));
  const ValueId batch = n.Sizes(x, 0, 1);
  const ValueId images = n.Elementwise("mul($0, groups)", {batch}, {{"groups", offset_groups}});
  const ValueId positions = n.Sizes(n.Input(2), 2);
  const ValueId offsets =
      n.ReshapeTo(n.Cast(n.Input(2), n.real()), {images, n.List({w[2], w[3], 2}), positions});
  std::vector<Taps> taps;
  for (int axis = 0; axis < 2 && n.status().ok(); ++axis) {
    const ValueId at =
        n.Elementwise("add(sub(mul_add($0, dilation, mul($1, stride)), before), $2)",
                      {n.AlongAxis(n.CountTo(n.List({w[2 + axis]}), n.real()), 1 + axis, kRank),
                       n.AlongAxis(n.CountTo(n.Entry(positions, axis), n.real()), 3 + axis, kRank),
                       n.Pick(offsets, axis, 3)},
                      {{"dilation", window.dilations[axis]},
                       {"stride", window.strides[axis]},
                       {"before", window.pads[axis]}});
    taps.push_back(TapsAround(n, at, 2, SideOf(n, x, axis), Outside::kZeros));
  }
  const ValueId channels =
      n.Elementwise("div($0, groups)", {n.Sizes(x, 1, 2)}, {{"groups", offset_groups}});
  ValueId y = Interpolate(n, n.ReshapeTo(x, {images, channels, n.Sizes(x, 2)}),
                          n.AlongAxis(n.CountTo(images, DType::kI32), 0, kRank), taps);
  if (n.HasInput(4))
    y = n.InReals(
        "mul($0, real($1))",
        {y, n.ReshapeTo(n.Input(4), {images, n.List({w[2], w[3]}), positions, n.List({1})})});
  const int64_t depth = w[1] * w[2] * w[3];
  const ValueId columns = n.ReshapeTo(n.MoveAxis(n.Cast(y, n.TypeOf(x).dtype), kRank, 1),
                                      {batch, n.List({groups, depth}), n.Volume(n.Input(2), 2)});
  y = n.ReshapeTo(n.MatMul(n.Reshape(n.Input(1), {groups, w[0] / groups, depth}), columns),
                  {batch, n.List({w[0]}), positions});
  return n.HasInput(3) ? n.Elementwise("add($0, $1)", {y, n.AlongAxis(n.Input(3), 1, 4)}) : y;
}

}  // namespace

OperatorTable SamplingOperators() {
  return {
      {"AffineGrid", ImportAffineGrid},
      {"DeformConv", {ImportDeformConv, Runs::kCubeAndVector, "2 axes."}},
      {"GridSample", {ImportGridSample, Runs::kVector, "1 to 3 axes."}},
      {"RoiAlign",
       {ImportRoiAlign, Runs::kVector,
        "Without `sampling_ratio`, the host waits for the largest region's."}},
      {"com.microsoft::GridSample", {ImportGridSample, Runs::kVector, "1 to 3 axes."}},
  };
}

}  // namespace kiln::ir
