// The operators that make tensors, report their shapes or rearrange their elements.
#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/strings/str_join.h"
#include "ir/onnx/operators.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/shape_ops.h"

namespace kiln::ir {
namespace {

ValueId ImportConstant(NodeImporter& n) {
  if (const auto tensor = n.Find<Tensor>("value")) return n.Constant(*tensor);
  if (const auto value = n.Find<double>("value_float")) return n.Number(DType::kF32, *value);
  if (const auto value = n.Find<int64_t>("value_int")) return n.Reshape(n.List({*value}), {});
  if (const auto values = n.Find<Dims>("value_ints")) return n.List(*values);
  if (const auto values = n.Find<std::vector<double>>("value_floats")) {
    return n.Constant(Tensor::FromDoubles(DType::kF32, {std::ssize(*values)}, *values));
  }
  return n.Fail(Unsupported("needs a value that is a dense tensor or numbers"));
}

ValueId ImportConstantOfShape(NodeImporter& n) {
  const std::optional<Tensor> value = n.Find<Tensor>("value");
  return n.Add(ops::kExpand,
               {value ? n.Reshape(n.Constant(*value), {}) : n.Number(DType::kF32, 0), n.Input(0)});
}

ValueId ImportDropout(NodeImporter& n) {
  if (n.HasInput(2) && n.KnownList(n.Input(2), "training mode") != Dims{0}) {
    return n.Fail(Unsupported("training mode is not supported; export the model for inference"));
  }
  const ValueId x = n.Input(0);
  if (n.output_count() > 1) {
    n.SetOutput(
        1, n.Add(ops::kExpand,
                 {n.Number(n.opset() < 10 ? n.TypeOf(x).dtype : DType::kBool, 1), n.Sizes(x)}));
  }
  return x;
}

// An axis that need only be resolved against the rank if it is negative.
int64_t AxisOf(NodeImporter& n, int64_t axis) {
  return axis < 0 ? n.Axis(axis, n.Rank(n.Input(0))) : axis;
}

Dims SortedAxes(NodeImporter& n, Dims axes, int rank) {
  for (int64_t& axis : axes) axis = n.Axis(axis, rank);
  std::ranges::sort(axes);
  if (const auto twice = std::ranges::adjacent_find(axes); twice != axes.end())
    n.Fail(Invalid("axis ", *twice, " is listed twice"));
  return axes;
}

ValueId ImportFlatten(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const int rank = n.Rank(x);
  const int64_t axis = n.Int("axis", 1) == rank ? rank : n.Axis(n.Int("axis", 1), rank);
  return n.ReshapeTo(x, {n.Volume(x, 0, axis), n.Volume(x, axis)});
}

// For a list of axes that only a run gives: bool[rank, count], true where it names that axis.
ValueId AxisMatches(NodeImporter& n, ValueId axes, int rank) {
  return n.Elementwise("or(equal($0, $1), equal($0, add($1, rank)))",
                       {n.Reshape(n.AxesFrom(0, rank), {rank, 1}), axes},
                       {{"rank", int64_t{rank}}});
}

ValueId IsListed(NodeImporter& n, ValueId axes, int rank) {
  return n.Reduce(ops::Reduction::kMax, AxisMatches(n, axes, rank), n.List({1}), false);
}

// For each axis, how many of those before it are not listed.
ValueId UnlistedBefore(NodeImporter& n, ValueId listed, int rank) {
  const ValueId all = n.AxesFrom(0, rank);
  return n.Reduce(
      ops::Reduction::kSum,
      n.Elementwise("i64(and(less($0, $1), not($2)))", {all, n.Reshape(all, {rank, 1}), listed}),
      n.List({1}), false);
}

int CountOf(NodeImporter& n, ValueId axes) {
  const TensorType type = n.StaticType(axes, "axes");
  return type.is_static() ? static_cast<int>(std::min<int64_t>(type.elements(), kMaxRank + 1)) : 0;
}

ValueId SqueezeOpenAxes(NodeImporter& n, ValueId x, ValueId axes) {
  const int rank = n.Rank(x);
  const int kept = std::max(rank - CountOf(n, axes), 0);
  const ValueId listed = IsListed(n, axes, rank);
  const ValueId sizes = n.Elementwise("select(and(equal($0, $1), not($2)), $3, 0)",
                                      {n.Reshape(n.AxesFrom(0, kept), {kept, 1}),
                                       UnlistedBefore(n, listed, rank), listed, n.Sizes(x)});
  return n.ReshapeTo(x, {n.Reduce(ops::Reduction::kSum, sizes, n.List({1}), false)});
}

// Only a run decides which sizes are 1, and so the rank.
ValueId SqueezeAll(NodeImporter& n, ValueId x) {
  const ValueId sizes = n.Sizes(x);
  const ValueId kept = ImportAs(n, "NonZero", {n.Elementwise("not(equal($0, 1))", {sizes})});
  return n.ReshapeTo(x, {n.Gather(sizes, n.Reshape(kept, {-1}))});
}

// For a tensor of open rank, with axes that all count from the end.
ValueId ChangeAxesAtEnd(NodeImporter& n, ValueId x, Dims axes, bool inserts) {
  std::ranges::sort(axes);
  if (const auto twice = std::ranges::adjacent_find(axes); twice != axes.end())
    return n.Fail(Invalid("axis ", *twice, " is listed twice"));
  std::ranges::reverse(axes);
  for (int64_t done = 0; const int64_t axis : axes) {
    const int64_t after = inserts ? axis + 1 : axis + 1 + done++;  // Counts the axes behind it.
    const int64_t before = inserts ? after : after - 1;
    x = n.ReshapeTo(
        x, {n.Sizes(x, 0, before < 0 ? before : kMaxRank), n.List(inserts ? Dims{1} : Dims()),
            n.Sizes(x, after < 0 ? after : kMaxRank)});
  }
  return x;
}

bool CountsFromOpenEnd(NodeImporter& n, const Dims& axes) {
  return !n.TypeOf(n.Input(0)).ranked && !axes.empty() && std::ranges::max(axes) < 0;
}

// Axes that count from the start need no rank.
bool NeedsNoRank(NodeImporter& n, const Dims& axes) {
  return !n.TypeOf(n.Input(0)).ranked && !axes.empty() && std::ranges::min(axes) >= 0;
}

ValueId ImportSqueeze(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const ValueId listed = n.ListArgument("axes", 1);
  if (listed != ValueId::kAbsent && n.TypeOf(listed).shape != Dims{0}) {
    if (!n.ConstantOf(listed)) return SqueezeOpenAxes(n, x, listed);
    const Dims axes = n.KnownList(listed, "axes");
    if (NeedsNoRank(n, axes)) return n.Squeeze(x, SortedAxes(n, axes, kMaxRank));
    if (CountsFromOpenEnd(n, axes)) return ChangeAxesAtEnd(n, x, axes, false);
  } else if (!n.TypeOf(x).is_static()) {
    return SqueezeAll(n, x);
  }
  const int rank = n.Rank(x);
  const Dims shape = n.TypeOf(x).shape;
  Dims axes = listed == ValueId::kAbsent || !n.ConstantOf(listed)
                  ? Dims(0)
                  : SortedAxes(n, n.KnownList(listed, "axes"), rank);
  if (!n.status().ok()) return x;
  for (const int64_t axis : axes) {
    if (IsKnown(shape[axis]) && shape[axis] != 1)
      return n.Fail(Invalid("axis ", axis, " of ", ToString(n.TypeOf(x)), " does not have size 1"));
  }
  if (axes.empty()) {
    for (int axis = 0; axis < rank; ++axis) {
      if (shape[axis] == 1) axes.push_back(axis);
    }
  }
  return n.Squeeze(x, axes);
}

ValueId ImportUnsqueeze(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const ValueId given = n.ListArgument("axes", 1);
  if (given == ValueId::kAbsent || n.ConstantOf(given)) {
    const Dims axes = n.KnownList(given, "axes");
    if (CountsFromOpenEnd(n, axes)) return ChangeAxesAtEnd(n, x, axes, true);
    return n.Unsqueeze(
        x, SortedAxes(n, axes,
                      NeedsNoRank(n, axes) ? kMaxRank : n.Rank(x) + static_cast<int>(axes.size())));
  }
  const int rank = n.Rank(x) + CountOf(n, given);
  const ValueId listed = IsListed(n, given, rank);
  const ValueId sizes =
      n.Gather(n.Join({n.Sizes(x), n.List({1})}), UnlistedBefore(n, listed, rank));
  return n.ReshapeTo(x, {n.Elementwise("select($0, 1, $1)", {listed, sizes})});
}

ValueId ImportTranspose(NodeImporter& n) {
  Dims perm = n.Ints("perm", {});
  if (perm.empty()) {
    perm.resize(n.Rank(n.Input(0)));
    std::iota(perm.rbegin(), perm.rend(), 0);
  }
  return n.Transpose(n.Input(0), perm);
}

ValueId ImportSlice(NodeImporter& n) {
  return n.Add(ops::kSlice, {n.Input(0), n.ListArgument("starts", 1), n.ListArgument("ends", 2),
                             n.ListArgument("axes", 3), n.ListArgument("steps", 4)});
}

ValueId ImportSplit(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const int axis = n.Axis(n.Int("axis", 0), n.Rank(x));
  const int64_t parts = n.output_count();
  const ValueId size = n.Sizes(x, axis, axis + 1);
  const ValueId listed = n.ListArgument("split", 1);
  const bool even = listed == ValueId::kAbsent || n.TypeOf(listed).shape == Dims{0};
  if (!even && n.ConstantOf(listed) && n.ConstantOf(size)) {
    const Dims lengths = n.KnownList(listed, "lengths");
    const int64_t total = n.KnownList(size, "sizes")[0];
    int64_t rest = total;
    for (const int64_t length : lengths) rest = length < 0 || length > rest ? -1 : rest - length;
    if (rest != 0 || std::ssize(lengths) != parts) {
      return n.Fail(Invalid("needs ", parts, " lengths that add up to ", total, ", but has [",
                            absl::StrJoin(lengths, ","), "]"));
    }
  }
  const ValueId share =
      n.Elementwise("div(add($0, sub(parts, 1:i64)), parts)", {size}, {{"parts", parts}});
  ValueId begin = n.List({0});
  for (int64_t i = 0; i < parts; ++i) {
    const ValueId end = n.Elementwise("add($0, $1)", {begin, even ? share : n.Entry(listed, i)});
    n.SetOutput(i, n.Add(ops::kSlice, {x, begin, end, n.List({axis})}));
    begin = end;
  }
  return n.outputs().at(0);
}

ValueId ImportPad(NodeImporter& n) {
  const ValueId x = n.Input(0);
  ValueId pads = n.ListArgument("pads", 1);
  if (n.HasInput(3) && pads != ValueId::kAbsent) {
    const int rank = n.Rank(x, 1);
    const ValueId axes = n.Cast(n.Input(3), DType::kI64);
    if (n.ConstantOf(axes)) SortedAxes(n, n.KnownList(axes, "axes"), rank);  // It checks them.
    const ValueId spread = n.Elementwise(
        "select($0, $1, 0)",
        {AxisMatches(n, axes, rank), n.ReshapeTo(pads, {n.List({2, 1}), n.Sizes(axes)})});
    pads = n.Reshape(n.Reduce(ops::Reduction::kSum, spread, n.List({2})), {-1});
  }
  const ops::PadMode mode = n.Enum("mode", ops::PadMode::kConstant);
  ValueId value = n.OptionalInput(2);
  if (const auto number = n.Find<double>("value")) value = n.Number(n.TypeOf(x).dtype, *number);
  return n.Add(ops::kPad, {x, pads, mode == ops::PadMode::kConstant ? value : ValueId::kAbsent},
               ops::PadAttributes{mode});
}

// An odd difference is cut from, or added to, the end.
ValueId ImportCenterCropPad(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const int rank = n.Rank(x, 1);
  const ValueId axes = n.List(n.Ints("axes", n.KnownList(n.AxesFrom(0, rank), "axes")));
  const ValueId extra = n.Elementwise("sub(i64($0), $1)", {n.Input(1), n.Gather(n.Sizes(x), axes)});
  const ValueId before = n.Elementwise("div($0, 2)", {extra});
  return ImportAs(
      n, "Pad",
      {x, n.Join({before, n.Elementwise("sub($0, $1)", {extra, before})}), ValueId::kAbsent, axes});
}

ValueId ImportEyeLike(NodeImporter& n) {
  const ValueId x = n.Input(0);
  if (n.Rank(x) != 2) return n.Fail(Invalid("needs a matrix, but has ", ToString(n.TypeOf(x))));
  const int64_t diagonal = std::clamp<int64_t>(n.Int("k", 0), -INT32_MAX, INT32_MAX);
  const ValueId on = n.Elementwise("equal(sub($1, $0), k)",
                                   {n.Unsqueeze(n.CountTo(n.Sizes(x, 0, 1), DType::kI32), {1}),
                                    n.CountTo(n.Sizes(x, 1), DType::kI32)},
                                   {{"k", diagonal}});
  return n.Cast(on, n.Type("dtype", n.TypeOf(x).dtype));
}

// Along each axis in turn, [outer, 1, rest] expands to [outer, repeats, rest].
ValueId ImportTile(NodeImporter& n) {
  ValueId y = n.Input(0);
  const int rank = n.Rank(y);
  const ValueId repeats = n.Input(1);
  if (const TensorType type = n.TypeOf(repeats); type.is_static() && type.shape != Dims{rank}) {
    return n.Fail(Invalid("needs ", rank, " repeats, but has ", ToString(type)));
  }
  for (int axis = rank - 1; axis >= 0; --axis) {
    const ValueId count = n.Entry(repeats, axis);
    if (n.ConstantOf(count) && n.KnownList(count, "repeats") == Dims{1}) continue;
    const ValueId rows = n.ReshapeTo(y, {n.Volume(y, 0, axis), n.List({1}), n.Volume(y, axis)});
    const ValueId size = n.Elementwise("mul($0, $1)", {n.Sizes(y, axis, axis + 1), count});
    y = n.ReshapeTo(n.Add(ops::kExpand, {rows, n.Join({count, n.List({1})})}),
                    {n.Sizes(y, 0, axis), size, n.Sizes(y, axis + 1)});
  }
  return y;
}

// Where the channels of one block of pixels lie: depth-column-row or column-row-depth.
enum class BlockOrder : uint8_t { kDcr, kCrd };
constexpr auto EnumNames(BlockOrder) { return std::array{"DCR", "CRD"}; }

ValueId MoveBlocks(NodeImporter& n, bool to_space) {
  const ValueId x = n.Input(0);
  const int64_t block = n.RequiredInt("blocksize");
  if (block < 1 || n.Rank(x) != 4) {
    return n.Fail(Invalid("needs a positive blocksize and rank 4, but has ", block, " and ",
                          ToString(n.TypeOf(x))));
  }
  const auto size = [&](int axis, absl::string_view formula = "$0") {
    return n.Elementwise(formula, {n.Sizes(x, axis, axis + 1)}, {{"b", block}});
  };
  const bool dcr = n.Enum("mode", BlockOrder::kDcr) == BlockOrder::kDcr;
  const ValueId b = n.List({block});
  if (to_space) {
    const ValueId channels = size(1, "div(div($0, b), b)");
    const ValueId split =
        n.ReshapeTo(x, {size(0), dcr ? b : channels, b, dcr ? channels : b, size(2), size(3)});
    const ValueId moved = n.Transpose(split, dcr ? Dims{0, 3, 4, 1, 5, 2} : Dims{0, 1, 4, 2, 5, 3});
    return n.ReshapeTo(moved, {size(0), channels, size(2, "mul($0, b)"), size(3, "mul($0, b)")});
  }
  const ValueId height = size(2, "div($0, b)");
  const ValueId width = size(3, "div($0, b)");
  const ValueId split = n.ReshapeTo(x, {size(0), size(1), height, b, width, b});
  const ValueId moved = n.Transpose(split, dcr ? Dims{0, 3, 5, 1, 2, 4} : Dims{0, 1, 3, 5, 2, 4});
  return n.ReshapeTo(moved, {size(0), size(1, "mul(mul($0, b), b)"), height, width});
}

ValueId ImportReshape(NodeImporter& n) {
  return n.Add(ops::kReshape, n.inputs(), ops::ReshapeAttributes{n.Flag("allowzero")});
}

ValueId ImportShape(NodeImporter& n) {
  return n.Sizes(n.Input(0), n.Int("start", 0), n.Int("end", kMaxRank));
}

// An operator whose inputs are those of a core op.
auto Forwards(const OpSchema& op) {
  return [&op](NodeImporter& n) { return n.Add(op, n.inputs()); };
}

}  // namespace

OperatorTable TensorOperators() {
  return {
      {"Concat",
       [](NodeImporter& n) {
         return n.Add(ops::kConcat, n.inputs(),
                      ops::AxisAttributes{AxisOf(n, n.RequiredInt("axis"))});
       }},
      {"Constant", {ImportConstant, Runs::kNowhere, "Dense tensors and numbers."}},
      {"ConstantOfShape", ImportConstantOfShape},
      {"DepthToSpace", [](NodeImporter& n) { return MoveBlocks(n, true); }},
      {"Dropout", {ImportDropout, Runs::kNowhere, "Not in training mode."}},
      {"Expand", Forwards(ops::kExpand)},
      {"Flatten", {ImportFlatten, Runs::kNowhere}},
      {"Gather",
       [](NodeImporter& n) {
         return n.Add(ops::kGather, n.inputs(), ops::AxisAttributes{AxisOf(n, n.Int("axis", 0))});
       }},
      {"Pad", ImportPad},
      {"Range", Forwards(ops::kRange)},
      {"CenterCropPad", ImportCenterCropPad},
      {"EyeLike", ImportEyeLike},
      {"Reshape", {ImportReshape, Runs::kNowhere}},
      {"Shape", {ImportShape, Runs::kHost}},
      {"Size",
       {[](NodeImporter& n) { return n.Reshape(n.Volume(n.Input(0), 0), {}); }, Runs::kHost}},
      {"Slice", ImportSlice},
      {"SpaceToDepth", [](NodeImporter& n) { return MoveBlocks(n, false); }},
      {"Split", ImportSplit},
      {"Squeeze", {ImportSqueeze, Runs::kNowhere}},
      {"Tile", ImportTile},
      {"Transpose", ImportTranspose},
      {"Unsqueeze", {ImportUnsqueeze, Runs::kNowhere, "The number of axes must be static."}},
  };
}

}  // namespace kiln::ir
