// The operators that find positions, or sort.
#include <array>
#include <cstdint>
#include <limits>

#include "ir/onnx/operators.h"
#include "ir/ops/search_ops.h"
#include "ir/ops/sequential_ops.h"

namespace kiln::ir {
namespace {

using ops::Reduction;

// The first or last position that holds the extreme, or a NaN.
auto FindsExtreme(Reduction kind) {
  return [kind](NodeImporter& n) {
    const ValueId x = n.Input(0);
    const int rank = n.Rank(x);
    const int axis = n.Axis(n.Int("axis", 0), rank);
    const bool last = n.Flag("select_last_index");
    const ValueId candidates =
        n.Elementwise("select(or(equal($0, $1), not(equal($0, $0))), $2, none)",
                      {x, n.Reduce(kind, x, n.List({axis})),
                       n.AlongAxis(n.CountTo(n.Sizes(x, axis, axis + 1), DType::kI32), axis, rank)},
                      {{"none", int64_t{last ? -1 : INT32_MAX}}});
    return n.Cast(n.Reduce(last ? Reduction::kMax : Reduction::kMin, candidates, n.List({axis}),
                           n.Flag("keepdims", true)),
                  DType::kI64);
  };
}

// The kernel sorts along the last axis.
ValueId ImportTopK(NodeImporter& n) {
  const int last = n.Rank(n.Input(0), 1) - 1;
  const int axis = n.Axis(n.Int("axis", -1), last + 1);
  const ValueId x = n.MoveAxis(n.Input(0), axis, last);
  const ValueId count = n.opset() < 10 ? n.List({n.RequiredInt("k")}) : n.Reshape(n.Input(1), {1});
  const ValueId indices =
      n.Add(ops::kTopK, {x, count}, ops::TopKAttributes{last, n.Flag("largest", true)});
  n.SetOutput(1, n.MoveAxis(indices, last, axis));
  const ValueId lines = n.Volume(x, 0, last);
  const ValueId positions =
      n.KnownNumber(lines) == 1
          ? indices
          : n.Elementwise("mul_add($0, $1, $2)",
                          {n.ReshapeTo(n.CountTo(lines), {n.Sizes(x, 0, last), n.List({1})}),
                           n.Sizes(x, last), indices});
  return n.MoveAxis(n.Gather(n.Reshape(x, {-1}), positions), last, axis);
}

ValueId CountTrue(NodeImporter& n, ValueId flags) {
  // The vector unit has no i64.
  const ValueId sum =
      n.Reduce(Reduction::kSum, n.Cast(flags, DType::kI32), ValueId::kAbsent, false);
  return n.Reshape(n.Cast(sum, DType::kI64), {1});
}

ValueId ImportNonZero(NodeImporter& n) {
  const ValueId flags = n.Cast(n.Input(0), DType::kBool);
  return n.Add(ops::kNonZero, {flags, CountTrue(n, flags)});
}

ValueId ImportNonMaxSuppression(NodeImporter& n) {
  ValueId boxes = n.Input(0);
  if (n.Flag("center_point_box")) {
    const auto twice = [&](int64_t first) {
      return n.Gather(boxes, n.List({first, first + 1, first, first + 1}), 2);
    };
    const ValueId signs = n.Constant(
        Tensor::FromDoubles(n.TypeOf(boxes).dtype, {4}, std::array{-0.5, -0.5, 0.5, 0.5}));
    // A box with a negative size is empty, and so overlaps nothing.
    boxes = n.Elementwise("add(mul(max($1, 0), $2), $0)", {twice(0), twice(2), signs});
  }
  const auto number = [&](size_t input, DType type, double fallback) {
    return n.HasInput(input) ? n.Input(input) : n.Number(type, fallback);
  };
  const ValueId rows = n.Add(
      ops::kSuppress, {boxes, n.Input(1), number(2, DType::kI64, 0), number(3, DType::kF32, 0),
                       number(4, DType::kF32, -std::numeric_limits<double>::infinity())});
  return n.Add(ops::kSlice, {rows, n.List({0}),
                             CountTrue(n, n.Elementwise("less_equal(0, $0)", {n.Pick(rows, 0, 1)})),
                             n.List({0})});
}

// The positions of a vector's elements in rising order, with equal ones in their own.
ValueId RisingOrder(NodeImporter& n, ValueId x) {
  return n.Add(ops::kTopK, {x, n.Sizes(x)}, ops::TopKAttributes{.largest = false});
}

// With an axis, slices are sorted by each of their elements in turn, the last first.
ValueId ImportUnique(NodeImporter& n) {
  constexpr int64_t kMostElements = 64;
  const std::optional<int64_t> listed = n.Find<int64_t>("axis");
  const ValueId x = listed ? n.Input(0) : n.Reshape(n.Input(0), {-1});
  const int axis = listed ? n.Axis(*listed, n.Rank(x)) : 0;
  const ValueId moved = n.MoveAxis(x, axis, 0);
  const ValueId length = n.Sizes(moved, 0, 1);
  const int64_t width = n.KnownNumber(n.Volume(moved, 1)).value_or(0);
  if (width < 1 || width > kMostElements)
    return n.Fail(
        Unsupported("a slice must have a known number of elements, from 1 to ", kMostElements));
  const ValueId rows =
      n.ReshapeTo(n.TypeOf(x).dtype == DType::kBool ? n.Cast(moved, DType::kU8) : moved,
                  {length, n.List({width})});
  const ValueId all = n.CountTo(length);
  ValueId order = all;
  for (int64_t i = width - 1; i >= 0; --i)
    order = n.Gather(order, RisingOrder(n, n.Gather(n.Pick(rows, i, 1), order)));

  const ValueId earlier = n.Gather(order, n.Elementwise("sub($0, 1)", {all}));
  const ValueId differs =
      n.Elementwise("i32(not(equal($0, $1)))", {n.Gather(rows, order), n.Gather(rows, earlier)});
  const ValueId is_first =
      n.Elementwise("or(less(0, $0), equal($1, 0))",
                    {n.Reduce(Reduction::kMax, differs, n.List({1}), false), all});
  const ValueId starts = n.Reshape(ImportAs(n, "NonZero", {is_first}), {-1});
  ValueId firsts = n.Gather(order, starts);
  ValueId counts =
      n.Elementwise("sub($0, $1)", {n.Part(n.Join({starts, length}), 0, 1, INT64_MAX), starts});
  const ValueId groups = n.Elementwise(
      "sub($0, 1)", {n.Add(ops::kRunningSum, {n.Cast(is_first, DType::kI64), n.List({0})})});
  ValueId inverse = n.Gather(groups, RisingOrder(n, order));
  if (!n.Flag("sorted", true)) {
    const ValueId by_appearance = RisingOrder(n, firsts);
    firsts = n.Gather(firsts, by_appearance);
    counts = n.Gather(counts, by_appearance);
    inverse = n.Gather(RisingOrder(n, by_appearance), inverse);
  }
  n.SetOutput(1, firsts);
  n.SetOutput(2, inverse);
  n.SetOutput(3, counts);
  return n.Gather(x, firsts, axis);
}

}  // namespace

OperatorTable SearchOperators() {
  constexpr absl::string_view kWaits = "The host waits for the number of results.";
  return {
      {"ArgMax", FindsExtreme(Reduction::kMax)},
      {"ArgMin", FindsExtreme(Reduction::kMin)},
      {"NonMaxSuppression", {ImportNonMaxSuppression, Runs::kVectorAndControlCpu, kWaits}},
      {"NonZero", {ImportNonZero, Runs::kVector, kWaits}},
      {"TopK", ImportTopK},
      {"Unique",
       {ImportUnique, Runs::kVector,
        "With an axis, a slice has up to 64 elements. The host waits for the number of results."}},
  };
}

}  // namespace kiln::ir
