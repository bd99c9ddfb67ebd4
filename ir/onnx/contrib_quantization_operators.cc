// The operators that onnxruntime's quantiser writes, in terms of the standard ones.
#include <cstdint>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "ir/onnx/operators.h"
#include "ir/ops/quantization_ops.h"

namespace kiln::ir {
namespace {

ValueId Single(NodeImporter& n, ValueId parameter) { return n.Reshape(parameter, {}); }

ValueId ZeroPoint(NodeImporter& n, size_t input, DType type) {
  return n.HasInput(input) ? Single(n, n.Input(input)) : n.Number(type, 0);
}

// The reals of the input that is followed by its scale and its zero point.
ValueId Reals(NodeImporter& n, size_t input) {
  const ValueId codes = n.Input(input);
  return n.Add(ops::kDequantize, {codes, Single(n, n.Input(input + 1)),
                                  ZeroPoint(n, input + 2, n.TypeOf(codes).dtype)});
}

// Codes of the type of input `like`, by the scale at `input` and the zero point after it.
ValueId Codes(NodeImporter& n, ValueId reals, size_t input, size_t like = 0) {
  return n.Add(ops::kQuantize, {reals, Single(n, n.Input(input)),
                                ZeroPoint(n, input + 1, n.TypeOf(n.Input(like)).dtype)});
}

// Applies an operator to its first input with the channels first.
ValueId OnImage(NodeImporter& n, absl::string_view type, Values inputs, bool channels_last) {
  const int last = channels_last ? n.Rank(inputs[0], 3) - 1 : 1;
  inputs[0] = n.MoveAxis(inputs[0], last, 1);
  return n.MoveAxis(ImportAs(n, type, std::move(inputs), n.node().attributes), 1, last);
}

// The standard operator on the reals of one or two inputs.
auto OnReals(absl::string_view type, size_t operands = 1) {
  return [=](NodeImporter& n) {
    Values inputs;
    for (size_t i = 0; i < operands; ++i) inputs.push_back(Reals(n, 3 * i));
    return Codes(n, OnImage(n, type, inputs, n.Flag("channels_last")), 3 * operands);
  };
}

ValueId ImportConcat(NodeImporter& n) {
  Values parts;
  for (size_t i = 2; i < n.inputs().size(); i += 3) parts.push_back(Reals(n, i));
  return Codes(n, ImportAs(n, "Concat", parts, n.node().attributes), 0, 2);
}

ValueId ImportSoftmax(NodeImporter& n) {
  return Codes(n,
               ImportAs(n, "Softmax", {Reals(n, 0)}, {{"axis", n.Int("axis", -1)}}, 1,
                        n.RequiredInt("opset"))[0],
               3);
}

ValueId ImportWhere(NodeImporter& n) {
  return Codes(n, n.Elementwise("select($0, $1, $2)", {n.Input(0), Reals(n, 1), Reals(n, 4)}), 7,
               1);
}

// The inputs are a, b, their scales, their zero points and a bias.
ValueId ScaledProduct(NodeImporter& n, Values inputs) {
  inputs.resize(7, ValueId::kAbsent);
  const ValueId sums = ImportAs(n, "MatMulInteger", {inputs[0], inputs[1], inputs[4], inputs[5]});
  if (inputs[2] == ValueId::kAbsent || inputs[3] == ValueId::kAbsent)
    return n.Fail(Invalid("a scale is missing"));
  // A scale for each row of a has as many elements as there are rows.
  const TensorType rows = n.TypeOf(inputs[2]);
  const ValueId left = rows.is_static() && rows.elements() == 1 ? Single(n, inputs[2])
                       : rows.rank() == 1                       ? n.Unsqueeze(inputs[2], {1})
                                                                : inputs[2];
  ValueId y = n.Elementwise("mul(f32($0), $1)",
                            {sums, n.Elementwise("mul(f32($0), f32($1))", {left, inputs[3]})});
  if (inputs[6] != ValueId::kAbsent) y = n.Elementwise("add($0, f32($1))", {y, inputs[6]});
  return n.Cast(y, n.TypeOf(inputs[3]).dtype);
}

ValueId ImportDynamicMatMul(NodeImporter& n) {
  const Values a = ImportAs(n, "DynamicQuantizeLinear", {n.Input(0)}, {}, 3);
  return ScaledProduct(
      n, {a[0], n.Input(1), a[1], n.Input(2), a[2], n.OptionalInput(3), n.OptionalInput(4)});
}

DType CodeType(NodeImporter& n) {
  const int64_t bits = n.Int("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8)
    n.Fail(Unsupported("bits must be 2, 4 or 8, but is ", bits));
  return bits == 2 ? DType::kU2 : bits == 4 ? DType::kU4 : DType::kU8;
}

// Bytes become the codes that they hold, from their low bits up, along the last axis.
ValueId Unpacked(NodeImporter& n, ValueId bytes, DType type) {
  if (n.TypeOf(bytes).dtype != DType::kU8)
    return n.Fail(Invalid("needs packed codes of type u8, but has ", ToString(n.TypeOf(bytes))));
  if (type == DType::kU8) return bytes;
  std::vector<double> factors;
  for (int bit = 0; bit < 8; bit += BitsOf(type)) factors.push_back(1.0 / (1 << bit));
  const ValueId shifts =
      n.Constant(Tensor::FromDoubles(DType::kF32, {std::ssize(factors)}, factors));
  n.set_folding(Folding::kAlways);
  const ValueId codes = n.Elementwise(absl::StrCat(NameOf(type), "(i32(mul(f32($0), $1)))"),
                                      {n.ReshapeTo(bytes, {n.Sizes(bytes), n.List({1})}), shifts});
  n.set_folding(Folding::kUnlessItGrows);
  return n.ReshapeTo(codes, {n.Sizes(codes, 0, -2), n.Volume(codes, -2)});
}

double MiddleOf(DType type) { return 1 << (BitsOf(type) - 1); }

ValueId ImportMatMulNBits(NodeImporter& n) {
  n.RefuseAttributesBut({"K", "N", "bits", "block_size", "accuracy_level"});
  n.RefuseInputsFrom(6);
  const int64_t depth = n.RequiredInt("K");
  const int64_t columns = n.RequiredInt("N");
  const int64_t block = n.RequiredInt("block_size");
  if (depth < 1 || columns < 1 || block < 1 || depth > INT32_MAX || block > INT32_MAX)
    return n.Fail(Invalid("K, N and block_size must be positive"));
  const DType type = CodeType(n);
  const int64_t blocks = CeilDiv(depth, block);
  ValueId codes = n.Reshape(Unpacked(n, n.Input(1), type), {columns, blocks, block});
  ValueId scales = n.Reshape(n.Input(2), {columns, blocks, 1});
  ValueId zeros = n.Number(type, MiddleOf(type));
  const bool has_real_zeros = n.HasInput(3) && IsFloat(n.TypeOf(n.Input(3)).dtype);
  if (n.HasInput(3)) {
    zeros = n.Reshape(n.Input(3), {columns, -1});
    zeros = n.Reshape(has_real_zeros ? zeros : n.Part(Unpacked(n, zeros, type), 1, 0, blocks),
                      {columns, blocks, 1});
  }
  if (n.HasInput(4)) {
    // Each row of the weights names its block.
    const ValueId groups = n.Part(n.Input(4), 0, 0, depth);
    codes = n.Unsqueeze(n.Part(n.Reshape(codes, {columns, -1}), 1, 0, depth), {2});
    n.set_folding(Folding::kAlways);
    scales = n.Gather(scales, groups, 1);
    if (n.HasInput(3)) zeros = n.Gather(zeros, groups, 1);
  }
  n.set_folding(Folding::kNever);  // The weights stay codes for the passes.
  ValueId w =
      has_real_zeros
          ? n.Cast(n.Elementwise("mul(sub(f32($0), f32($2)), f32($1))", {codes, scales, zeros}),
                   n.TypeOf(scales).dtype)
          : n.Add(ops::kDequantize, {codes, scales, zeros});
  n.set_folding(Folding::kUnlessItGrows);
  w = n.Reshape(w, {columns, -1});
  if (blocks * block != depth) w = n.Part(w, 1, 0, depth);
  const bool is_row = n.TypeOf(n.Input(0)).rank() == 1;
  ValueId y = n.Add(ops::kMatMul, {is_row ? n.Unsqueeze(n.Input(0), {0}) : n.Input(0), w},
                    ops::MatMulAttributes{.transpose_b = true});
  if (n.HasInput(5)) y = n.Elementwise("add($0, $1)", {y, n.Input(5)});
  return is_row ? n.Squeeze(y, {0}) : y;
}

// The rows are gathered as codes, so that the table stays small. An index that is out of range
// gives zeros.
ValueId ImportGatherBlocks(NodeImporter& n) {
  n.RefuseAttributesBut({"bits", "block_size", "gather_axis", "quantize_axis"});
  const ValueId table = n.Input(0);
  const int rank = n.Rank(table, 1);
  const int axis = n.Axis(n.Int("gather_axis", 0), rank);
  const int blocked = n.Axis(n.Int("quantize_axis", 1), rank);
  const bool packed = n.TypeOf(table).dtype == DType::kU8;
  const DType type = packed ? CodeType(n) : n.TypeOf(table).dtype;
  const int64_t block = n.Int("block_size", 128) > 0 ? n.Int("block_size", 128) : INT64_MAX;
  if (packed && axis == rank - 1 && type != DType::kU8)
    return n.Fail(Invalid("packed codes cannot be gathered along their last axis"));

  const ValueId size = n.Reshape(n.Sizes(table, axis, axis + 1), {});
  const ValueId given = n.Elementwise("select(less($0, 0), add($0, $1), $0)",
                                      {n.Cast(n.Reshape(n.Input(1), {-1}), DType::kI64), size});
  const ValueId rows = n.Elementwise("min(max($0, 0), sub($1, 1))", {given, size});
  const auto unpacked = [&](ValueId x) { return packed ? Unpacked(n, x, type) : x; };
  const ValueId codes = unpacked(n.Gather(table, rows, axis));
  const auto gathered = [&](ValueId x) {
    if (n.KnownNumber(n.Sizes(x, axis, axis + 1)) == 1) return x;
    return n.Gather(
        x, axis == blocked ? n.Elementwise("div($0, block)", {rows}, {{"block", block}}) : rows,
        axis);
  };
  const ValueId scales = gathered(n.Input(2));
  ValueId zeros = n.Number(type, packed ? MiddleOf(type) : 0);
  if (n.HasInput(3))
    zeros = n.Part(unpacked(gathered(n.Input(3))), rank - 1, n.List({0}), n.Sizes(scales, -1));
  const bool has_blocks = axis != blocked && block != INT64_MAX;
  const auto spread = [&](ValueId x) {
    return n.TypeOf(x).rank() == 0 ? x
                                   : n.Add(ops::kExpand, {x, n.Sizes(has_blocks ? scales : codes)});
  };
  const ValueId y =
      has_blocks
          ? ImportAs(n, "DequantizeLinear", {codes, scales, spread(zeros)},
                     {{"axis", blocked}, {"block_size", block}})
          : n.Cast(n.Elementwise("mul(sub(f32($0), f32($2)), f32($1))", {codes, scales, zeros}),
                   n.TypeOf(scales).dtype);
  const ValueId inside = n.AlongAxis(n.Elementwise("equal($0, $1)", {given, rows}), axis, rank);
  return n.ReshapeTo(n.Elementwise("select($1, $0, 0)", {y, inside}),
                     {n.Sizes(y, 0, axis), n.Sizes(n.Input(1)), n.Sizes(y, axis + 1)});
}

}  // namespace

OperatorTable ContribQuantizationOperators() {
  return {
      {"com.microsoft::DynamicQuantizeMatMul", {ImportDynamicMatMul, Runs::kCubeAndVector}},
      {"com.microsoft::GatherBlockQuantized", ImportGatherBlocks},
      {"com.microsoft::MatMulIntegerToFloat",
       {[](NodeImporter& n) { return ScaledProduct(n, n.inputs()); }, Runs::kMixed}},
      {"com.microsoft::MatMulNBits",
       {ImportMatMulNBits, Runs::kMixed,
        "2, 4 or 8 bits. `accuracy_level` is ignored. With `g_idx` or zero points that are floats, "
        "the weights become floats."}},
      {"com.microsoft::NhwcMaxPool",
       [](NodeImporter& n) { return OnImage(n, "MaxPool", {n.Input(0)}, true); }},
      {"com.microsoft::QLinearAdd", OnReals("Add", 2)},
      {"com.microsoft::QLinearAveragePool",
       {OnReals("AveragePool"), Runs::kVector,
        "As AveragePool, also where onnxruntime counts what `ceil_mode` adds."}},
      {"com.microsoft::QLinearConcat", ImportConcat},
      {"com.microsoft::QLinearConv",
       {[](NodeImporter& n) {
          return n.HasInput(0) ? OnImage(n, "QLinearConv", n.inputs(), n.Flag("channels_last"))
                               : n.Input(0);
        },
        Runs::kCube, "1 or 2 axes."}},
      {"com.microsoft::QLinearGlobalAveragePool", OnReals("GlobalAveragePool")},
      {"com.microsoft::QLinearLeakyRelu", OnReals("LeakyRelu")},
      {"com.microsoft::QLinearMul", OnReals("Mul", 2)},
      {"com.microsoft::QLinearReduceMean", OnReals("ReduceMean")},
      {"com.microsoft::QLinearSigmoid", OnReals("Sigmoid")},
      {"com.microsoft::QLinearSoftmax", ImportSoftmax},
      {"com.microsoft::QLinearWhere", ImportWhere},
  };
}

}  // namespace kiln::ir
