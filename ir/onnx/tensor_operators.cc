// The operators that make tensors, report their shapes or rearrange their elements.
#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/strings/str_join.h"
#include "ir/onnx/operators.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/search_ops.h"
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

ValueId ImportSqueeze(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const int rank = n.Rank(x);
  const Dims shape = n.TypeOf(x).shape;
  const ValueId listed = n.ListArgument("axes", 1);
  Dims axes =
      listed == ValueId::kAbsent ? Dims(0) : SortedAxes(n, n.KnownList(listed, "axes"), rank);
  if (!n.status().ok()) return x;
  for (const int64_t axis : axes) {
    if (IsKnown(shape[axis]) && shape[axis] != 1)
      return n.Fail(Invalid("axis ", axis, " of ", ToString(n.TypeOf(x)), " does not have size 1"));
  }
  if (axes.empty()) {
    if (!n.TypeOf(x).is_static())
      return n.Fail(
          Unsupported("without axes the shape must be known, but it is ", ShapeToString(shape)));
    for (int axis = 0; axis < rank; ++axis) {
      if (shape[axis] == 1) axes.push_back(axis);
    }
  }
  return n.Squeeze(x, axes);
}

ValueId ImportUnsqueeze(NodeImporter& n) {
  const Dims axes = n.KnownList(n.ListArgument("axes", 1), "axes");
  return n.Unsqueeze(n.Input(0),
                     SortedAxes(n, axes, n.Rank(n.Input(0)) + static_cast<int>(axes.size())));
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
    // Spreads the listed axes' pads over all the axes; the others take a 0 from behind them.
    const Dims axes = n.KnownList(n.Input(3), "axes");
    const int rank = n.Rank(x, 1);
    Dims sources(size_t{2} * rank, -1);
    for (int64_t i = 0; i < std::ssize(axes); ++i) {
      const int axis = n.Axis(axes[i], rank);
      sources[axis] = i;
      sources[rank + axis] = std::ssize(axes) + i;
    }
    pads = n.Add(ops::kGather,
                 {n.Join({n.Reshape(pads, {2 * std::ssize(axes)}), n.List({0})}), n.List(sources)});
  }
  const ops::PadMode mode = n.Enum("mode", ops::PadMode::kConstant);
  ValueId value = n.OptionalInput(2);
  if (const auto number = n.Find<double>("value")) value = n.Number(n.TypeOf(x).dtype, *number);
  return n.Add(ops::kPad, {x, pads, mode == ops::PadMode::kConstant ? value : ValueId::kAbsent},
               ops::PadAttributes{mode});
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

ValueId ImportNonZero(NodeImporter& n) {
  const ValueId flags = n.Cast(n.Input(0), DType::kBool);
  const ValueId count = n.Add(ops::kReduce, {n.Reshape(n.Cast(flags, DType::kI64), {-1})});
  return n.Add(ops::kNonZero, {flags, count});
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
      {"Constant", ImportConstant},
      {"ConstantOfShape", ImportConstantOfShape},
      {"DepthToSpace", [](NodeImporter& n) { return MoveBlocks(n, true); }},
      {"Dropout", ImportDropout},
      {"Expand", Forwards(ops::kExpand)},
      {"Flatten", ImportFlatten},
      {"Gather",
       [](NodeImporter& n) {
         return n.Add(ops::kGather, n.inputs(), ops::AxisAttributes{AxisOf(n, n.Int("axis", 0))});
       }},
      {"Identity", [](NodeImporter& n) { return n.Input(0); }},
      {"NonZero", ImportNonZero},
      {"Pad", ImportPad},
      {"Range", Forwards(ops::kRange)},
      {"Reshape",
       [](NodeImporter& n) {
         return n.Add(ops::kReshape, n.inputs(), ops::ReshapeAttributes{n.Flag("allowzero")});
       }},
      {"Shape",
       [](NodeImporter& n) {
         return n.Sizes(n.Input(0), n.Int("start", 0), n.Int("end", kMaxRank));
       }},
      {"Size", [](NodeImporter& n) { return n.Reshape(n.Volume(n.Input(0), 0), {}); }},
      {"Slice", ImportSlice},
      {"SpaceToDepth", [](NodeImporter& n) { return MoveBlocks(n, false); }},
      {"Split", ImportSplit},
      {"Squeeze", ImportSqueeze},
      {"Tile", ImportTile},
      {"Transpose", ImportTranspose},
      {"Unsqueeze", ImportUnsqueeze},
  };
}

}  // namespace kiln::ir
