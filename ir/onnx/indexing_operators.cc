// The operators that read or write elements by position.
#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/onnx/operators.h"
#include "ir/onnx/window.h"
#include "ir/ops/sequential_ops.h"

namespace kiln::ir {
namespace {

// The positions along one axis of x, shaped to broadcast against it.
ValueId Coordinates(NodeImporter& n, ValueId x, int axis, int rank) {
  Dims others(std::max(rank - axis - 1, 0));
  std::iota(others.begin(), others.end(), 1);
  return n.Unsqueeze(n.CountTo(n.Sizes(x, axis, axis + 1)), others);
}

// The row-major positions in x, up to its last axis so far, of one tensor of indices for each axis.
// Looking each index up among its axis's positions makes one that is out of range an error.
ValueId Flatten(NodeImporter& n, ValueId x, const std::vector<ValueId>& indices) {
  ValueId positions = n.Number(DType::kI64, 0);
  for (int64_t axis = 0; axis < std::ssize(indices); ++axis) {
    const ValueId size = n.Reshape(n.Sizes(x, axis, axis + 1), {});
    positions = n.Elementwise("mul_add($0, $1, $2)",
                              {positions, size, n.Gather(n.CountTo(size), indices[axis])});
  }
  return positions;
}

// The slices that the indices of GatherElements or ScatterElements name, and how many of the data's
// axes they index. Indices that are expanded over whole last axes name slices of those.
std::pair<ValueId, int64_t> ElementPositions(NodeImporter& n) {
  const ValueId x = n.Input(0);
  ValueId given = n.Input(1);
  const int rank = n.Rank(x, 1);
  const int axis = n.Axis(n.Int("axis", 0), rank);
  if (n.Rank(given) != rank)
    return {
        n.Fail(Invalid("needs indices of rank ", rank, ", but has ", ToString(n.TypeOf(given)))),
        0};
  int axes = rank;
  if (const Node* expand = n.Producer(given, ops::kExpand); expand != nullptr && n.status().ok()) {
    const Values operands = expand->inputs;
    const TensorType source = n.TypeOf(operands[0]);
    const auto is_repeated = [&](int i) {
      const int64_t size = n.TypeOf(x).shape[i];
      return source.rank() == rank && source.shape[i] == 1 && IsKnown(size) &&
             size == n.TypeOf(given).shape[i];
    };
    while (axes > axis + 1 && n.TypeOf(operands[1]).shape == Dims{rank} && is_repeated(axes - 1))
      --axes;
    if (axes < rank)
      given = n.Add(ops::kExpand, {n.ReshapeTo(operands[0], {n.Sizes(operands[0], 0, axes)}),
                                   n.Part(operands[1], 0, 0, axes)});
  }
  std::vector<ValueId> indices(axes, given);
  for (int i = 0; i < axes; ++i) {
    if (i != axis) indices[i] = Coordinates(n, given, i, axes);
  }
  return {Flatten(n, x, indices), axes};
}

// `positions` count the slices of input 0 after its first `axes` axes.
ValueId Gather(NodeImporter& n, std::pair<ValueId, int64_t> where) {
  const auto [positions, axes] = where;
  const ValueId x = n.Input(0);
  return n.Gather(n.ReshapeTo(x, {n.Volume(x, 0, axes), n.Sizes(x, axes)}), positions);
}

// The slices that the tuples of input 1 name, and how many of the data's axes they index.
std::pair<ValueId, int64_t> TuplePositions(NodeImporter& n, int64_t batch_axes) {
  const ValueId tuples = n.Input(1);
  const int rank = n.Rank(tuples, 1);
  const Dims length = n.KnownList(n.Sizes(tuples, -1), "tuples' lengths");
  if (length.empty() || batch_axes < 0 || batch_axes >= rank ||
      batch_axes + length[0] > n.Rank(n.Input(0)))
    return {n.Fail(Invalid("the indices ", ToString(n.TypeOf(tuples)), " do not suit ",
                           ToString(n.TypeOf(n.Input(0))))),
            0};
  std::vector<ValueId> indices;
  indices.reserve(batch_axes + length[0]);
  for (int i = 0; i < batch_axes; ++i) indices.push_back(Coordinates(n, tuples, i, rank - 1));
  for (int64_t i = 0; i < length[0]; ++i) indices.push_back(n.Pick(tuples, i, rank - 1));
  return {Flatten(n, n.Input(0), indices), std::ssize(indices)};
}

// Likewise for the slices of x.
ValueId Scatter(NodeImporter& n, ValueId x, std::pair<ValueId, int64_t> where, ValueId updates,
                ops::Combination combination) {
  const auto [positions, axes] = where;
  const ValueId width = n.Volume(x, axes);
  const ValueId count = n.Volume(positions, 0);
  const ValueId y = n.Add(ops::kScatter,
                          {n.ReshapeTo(x, {n.Volume(x, 0, axes), width}),
                           n.ReshapeTo(positions, {count}), n.ReshapeTo(updates, {count, width})},
                          ops::ScatterAttributes{combination});
  return n.ReshapeTo(y, {n.Sizes(x)});
}

ValueId ImportScatterNd(NodeImporter& n) {
  return Scatter(n, n.Input(0), TuplePositions(n, 0), n.Input(2),
                 n.Enum("reduction", ops::Combination::kNone));
}

ValueId ImportScatterElements(NodeImporter& n) {
  return Scatter(n, n.Input(0), ElementPositions(n), n.Input(2),
                 n.Enum("reduction", ops::Combination::kNone));
}

enum class WriteMode : uint8_t { kLinear, kCircular };
constexpr auto EnumNames(WriteMode) { return std::array{"linear", "circular"}; }

ValueId ImportTensorScatter(NodeImporter& n) {
  const ValueId cache = n.Input(0);
  const ValueId update = n.Input(1);
  const int axis = n.Axis(n.Int("axis", -2), n.Rank(cache, 2));
  if (axis == 0) return n.Fail(Invalid("the axis cannot be that of the batch"));
  const ValueId length = n.Sizes(cache, axis, axis + 1);
  const ValueId starts =
      n.HasInput(2) ? n.Reshape(n.Cast(n.Input(2), DType::kI64), {-1, 1, 1}) : n.List({0});
  const ValueId lines = n.ReshapeTo(n.CountTo(n.Volume(cache, 0, axis)),
                                    {n.Sizes(cache, 0, 1), n.Volume(cache, 1, axis), n.List({1})});
  // A position outside its line becomes -1, which the scatter refuses.
  const ValueId positions = n.Elementwise(
      n.Enum("mode", WriteMode::kLinear) == WriteMode::kCircular
          ? "mul_add($0, $3, rem(add(rem(add($1, $2), $3), $3), $3))"
          : "select(and(less_equal(0, $1), less(#0=add($1, $2), $3)), mul_add($0, $3, #0), -1)",
      {lines, starts, n.CountTo(n.Sizes(update, axis, axis + 1)), length});
  return Scatter(n, cache, {positions, axis + 1}, update, ops::Combination::kNone);
}

ValueId ImportReverseSequence(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const int64_t time_axis = n.Int("time_axis", 0);
  if (n.Rank(x, 2) < 2 || (time_axis != 0 && time_axis != 1) ||
      n.Int("batch_axis", 1) != 1 - time_axis)
    return n.Fail(Invalid("time_axis and batch_axis must be 0 and 1, in either order"));
  Values indices = {Coordinates(n, x, 0, 2), Coordinates(n, x, 1, 2)};
  indices[time_axis] = n.Elementwise(
      "select(less($0, $1), sub(sub($1, 1), $0), $0)",
      {indices[time_axis], n.AlongAxis(n.Input(1), static_cast<int>(1 - time_axis), 2)});
  return Gather(n, {Flatten(n, x, indices), 2});
}

ValueId ImportCompress(NodeImporter& n) {
  const ValueId kept = n.Reshape(ImportAs(n, "NonZero", {n.Input(1)}), {-1});
  const std::optional<int64_t> axis = n.Find<int64_t>("axis");
  return axis ? n.Gather(n.Input(0), kept, n.Axis(*axis, n.Rank(n.Input(0))))
              : n.Gather(n.Reshape(n.Input(0), {-1}), kept);
}

// The indices count the elements of the result, as onnxruntime and PyTorch have them.
ValueId ImportMaxUnpool(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const int axes = n.Rank(x, 3) - 2;
  const OnnxWindow window = ReadWindow(n, axes);
  Values sizes = {n.Sizes(x, 0, 2)};
  for (int i = 0; i < axes && n.status().ok(); ++i) {
    sizes.push_back(n.Elementwise("sub(sub(mul_add(sub($0, 1), stride, kernel), before), after)",
                                  {n.Sizes(x, 2 + i, 3 + i)},
                                  {{"stride", window.strides[i]},
                                   {"kernel", window.kernel[i]},
                                   {"before", window.pads[i]},
                                   {"after", window.pads[axes + i]}}));
  }
  const ValueId zeros = n.Filled(n.TypeOf(x).dtype, 0, n.HasInput(2) ? Values{n.Input(2)} : sizes);
  return Scatter(n, zeros, {n.Input(1), kMaxRank}, x, ops::Combination::kNone);
}

// The columns are added into a padded image that has its channels last, which is then cropped.
ValueId ImportCol2Im(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const Dims listed = n.StaticType(n.Input(1), "image's shape").shape;
  const int64_t axes = listed.size() == 1 ? listed[0] : 0;
  if (axes < 1 || axes > kMaxRank / 2)
    return n.Fail(Unsupported("the image must have 1 to ", kMaxRank / 2, " axes"));
  const OnnxWindow window = ReadWindow(n, axes);
  ValueId positions =
      n.Number(DType::kI64, 0);  // By the taps along each axis, and then the blocks.
  Values padded;
  Dims crops(2 * (axes + 2));
  for (int i = 0; i < axes && n.status().ok(); ++i) {
    const std::vector<NamedLiteral> names = {{"stride", window.strides[i]},
                                             {"dilation", window.dilations[i]},
                                             {"before", window.pads[i]},
                                             {"after", window.pads[axes + i]}};
    const ValueId size = padded.emplace_back(
        n.Elementwise("add(add($0, before), after)", {n.Entry(n.Input(1), i)}, names));
    const ValueId taps = n.Entry(n.Input(2), i);
    const ValueId blocks = n.Elementwise(
        "add(div(sub(sub($0, mul(sub($1, 1), dilation)), 1), stride), 1)", {size, taps}, names);
    const auto rank = static_cast<int>(2 * axes);
    positions = n.Elementwise("mul_add($0, $1, mul_add($2, dilation, mul($3, stride)))",
                              {positions, size, n.AlongAxis(n.CountTo(taps), i, rank),
                               n.AlongAxis(n.CountTo(blocks), rank / 2 + i, rank)},
                              names);
    crops[2 + i] = -window.pads[i];
    crops[axes + 4 + i] = -window.pads[axes + i];
  }
  const ValueId taps = n.Reduce(ops::Reduction::kProd, n.Input(2));
  const ValueId channels = n.Elementwise("div($0, $1)", {n.Sizes(x, 1, 2), taps});
  const ValueId planes = n.Elementwise("mul($0, $1)", {n.Sizes(x, 0, 1), channels});
  const ValueId columns = n.Transpose(n.ReshapeTo(x, {planes, n.Volume(positions, 0)}), {1, 0});
  const ValueId zeros =
      n.Filled(n.TypeOf(x).dtype, 0, {n.Reduce(ops::Reduction::kProd, n.Join(padded)), planes});
  const ValueId image =
      n.Transpose(Scatter(n, zeros, {positions, 1}, columns, ops::Combination::kAdd), {1, 0});
  return n.Add(ops::kPad,
               {n.ReshapeTo(image, {n.Sizes(x, 0, 1), channels, n.Join(padded)}), n.List(crops)});
}

ValueId ImportOneHot(NodeImporter& n) {
  const int rank = n.Rank(n.Input(0)) + 1;
  const int axis = n.Axis(n.Int("axis", -1), rank);
  const ValueId depth = n.Reshape(n.Cast(n.Input(1), DType::kI64), {});
  return n.Elementwise(
      "select(equal(select(less(#0=i64($0), 0), add(#0, $1), #0), $2), $4, $3)",
      {n.Unsqueeze(n.Input(0), {axis}), depth, n.AlongAxis(n.CountTo(depth), axis, rank),
       n.Pick(n.Input(2), 0), n.Pick(n.Input(2), 1)});
}

ValueId ImportTrilu(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const ValueId diagonal = n.HasInput(1) ? n.Reshape(n.Input(1), {}) : n.Number(DType::kI64, 0);
  return n.Elementwise(
      n.Flag("upper", true) ? "select(less_equal($3, sub($2, $1)), $0, 0)"
                            : "select(less_equal(sub($2, $1), $3), $0, 0)",
      {x, n.Unsqueeze(n.CountTo(n.Sizes(x, -2, -1)), {1}), n.CountTo(n.Sizes(x, -1)), diagonal});
}

auto Accumulates(bool product) {
  return [product](NodeImporter& n) {
    return n.Add(ops::kRunningSum, {n.Input(0), n.Reshape(n.Cast(n.Input(1), DType::kI64), {1})},
                 ops::RunningSumAttributes{n.Flag("exclusive"), n.Flag("reverse"), product});
  };
}

}  // namespace

OperatorTable IndexingOperators() {
  constexpr absl::string_view kTuples = "The indices' last size must be static.";
  return {
      {"Col2Im", {ImportCol2Im, Runs::kVector, "1 to 4 axes."}},
      {"Compress", {ImportCompress, Runs::kVector, "The host waits for the number of results."}},
      {"CumProd", Accumulates(true)},
      {"CumSum", Accumulates(false)},
      {"GatherElements", [](NodeImporter& n) { return Gather(n, ElementPositions(n)); }},
      {"GatherND",
       {[](NodeImporter& n) { return Gather(n, TuplePositions(n, n.Int("batch_dims", 0))); },
        Runs::kVector, kTuples}},
      {"MaxUnpool",
       {ImportMaxUnpool, Runs::kVector,
        "The indices count the elements of the result, also with `output_shape`."}},
      {"OneHot", ImportOneHot},
      {"ReverseSequence", ImportReverseSequence},
      {"Scatter", ImportScatterElements},
      {"ScatterElements", ImportScatterElements},
      {"ScatterND", {ImportScatterNd, Runs::kVector, kTuples}},
      {"TensorScatter", ImportTensorScatter},
      {"Trilu", ImportTrilu},
  };
}

}  // namespace kiln::ir
