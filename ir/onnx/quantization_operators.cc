// The operators on quantised tensors.
#include <cstdint>
#include <optional>
#include <span>

#include "base/status.h"
#include "ir/integer_product.h"
#include "ir/onnx/operators.h"
#include "ir/onnx/window.h"
#include "ir/ops/quantization_ops.h"
#include "ir/small_floats.h"

namespace kiln::ir {
namespace {

// That input, or without it a zero point of 0.
ValueId ZeroPoint(NodeImporter& n, size_t input, DType type) {
  return n.HasInput(input) ? n.Input(input) : n.Number(type, 0);
}

bool IsSingle(const TensorType& type) { return type.is_static() && type.elements() == 1; }

// A scale or zero point that is one value, or one along an axis, shaped to broadcast.
ValueId PerAxisOf(NodeImporter& n, ValueId parameter, int trailing) {
  if (IsSingle(n.TypeOf(parameter))) return n.Reshape(parameter, {});
  return n.TypeOf(parameter).rank() == 1 ? n.AlongAxis(parameter, 0, trailing + 1) : parameter;
}

// The inputs of QuantizeLinear or DequantizeLinear, shaped to broadcast. Whole blocks get an axis
// of their own, and the result must then be given the first input's shape.
Values Spread(NodeImporter& n, Values inputs) {
  const ValueId x = inputs[0];
  const int64_t block = n.Int("block_size", 0);
  for (ValueId& parameter : std::span(inputs).subspan(1)) {
    if (IsSingle(n.TypeOf(parameter))) {
      parameter = n.Reshape(parameter, {});
      continue;
    }
    const int rank = n.Rank(x);
    const int axis = n.Axis(n.Int("axis", 1), rank);
    const ValueId size = n.Sizes(x, axis, axis + 1);
    if (block <= 0) {
      parameter = PerAxisOf(n, parameter, rank - 1 - axis);
    } else if (const std::optional<int64_t> known = n.KnownNumber(size);
               known && *known % block == 0 && rank < kMaxRank) {
      inputs[0] = n.ReshapeTo(
          x, {n.Sizes(x, 0, axis), n.List({*known / block, block}), n.Sizes(x, axis + 1)});
      parameter = n.Unsqueeze(parameter, {axis + 1});
    } else {
      // Constant weights fold only if their scales do.
      if (n.ConstantOf(x)) n.set_folding(Folding::kAlways);
      parameter = n.Gather(
          parameter, n.Elementwise("div($0, block)", {n.CountTo(size)}, {{"block", block}}), axis);
      n.set_folding(Folding::kUnlessItGrows);
    }
  }
  return inputs;
}

// Fills the last block of a constant matrix, so that it can stay codes.
ValueId InWholeBlocks(NodeImporter& n, ValueId x) {
  const int64_t block = n.Int("block_size", 0);
  const ir::TensorType type = n.TypeOf(x);
  if (block <= 0 || type.rank() != 2 || !n.ConstantOf(x) || IsFloat(type.dtype) ||
      IsSingle(n.TypeOf(n.Input(1))))
    return x;
  const int axis = n.Axis(n.Int("axis", 1), 2);
  if (type.shape[axis] < block || type.shape[axis] % block == 0) return x;
  ir::Dims pads(4);
  pads[2 + axis] = block - type.shape[axis] % block;
  n.set_folding(Folding::kAlways);
  const ValueId padded = n.Add(ops::kPad, {x, n.List(pads)});
  n.set_folding(Folding::kUnlessItGrows);
  return padded;
}

// `x` is the first input, with any padding.
ValueId ShapedLikeInput(NodeImporter& n, ValueId y, ValueId x) {
  if (n.TypeOf(y).rank() > n.TypeOf(x).rank()) y = n.ReshapeTo(y, {n.Sizes(x)});
  return x == n.Input(0) ? y : n.Add(ops::kSlice, {y, n.List({0, 0}), n.Sizes(n.Input(0))});
}

ValueId ShapedLikeInput(NodeImporter& n, ValueId y) { return ShapedLikeInput(n, y, n.Input(0)); }

ValueId ImportQuantize(NodeImporter& n) {
  const ValueId scale =
      n.Cast(n.Input(1), n.Type("precision", IsSmallFloat(n.TypeOf(n.Input(1)).dtype)
                                                 ? DType::kF32
                                                 : n.TypeOf(n.Input(1)).dtype));
  const Values inputs =
      Spread(n, {n.Input(0), scale, ZeroPoint(n, 2, n.Type("output_dtype", DType::kU8))});
  const ValueId zero = inputs[2];
  if (!IsFloat(n.TypeOf(zero).dtype)) return ShapedLikeInput(n, n.Add(ops::kQuantize, inputs));
  const ValueId ratio =
      n.Cast(n.Elementwise("div(f32($0), f32($1))", {inputs[0], inputs[1]}), n.TypeOf(scale).dtype);
  const ValueId real = n.Elementwise("add(f32($0), $1)", {ratio, n.Cast(zero, DType::kF32)});
  return ShapedLikeInput(
      n, ImportAs(n, "CastLike", {real, zero}, {{"saturate", n.Int("saturate", 1)}}));
}

ValueId ImportDequantize(NodeImporter& n) {
  const ValueId x = InWholeBlocks(n, n.Input(0));
  const ValueId scale =
      IsSmallFloat(n.TypeOf(n.Input(1)).dtype) ? n.Cast(n.Input(1), DType::kF32) : n.Input(1);
  const DType type = n.Type("output_dtype", n.TypeOf(scale).dtype);
  const Values inputs = Spread(n, {x, scale, ZeroPoint(n, 2, n.TypeOf(x).dtype)});
  if (IsFloat(n.TypeOf(x).dtype))
    return ShapedLikeInput(
        n, n.Cast(n.Elementwise("mul(sub(f32($0), $2), f32($1))",
                                {inputs[0], inputs[1], n.Cast(inputs[2], DType::kF32)}),
                  type));
  n.set_folding(Folding::kNever);  // Weights stay codes, for products of integers.
  const ValueId y = n.Cast(n.Add(ops::kDequantize, inputs), type);
  n.set_folding(Folding::kUnlessItGrows);
  return ShapedLikeInput(n, y, x);
}

ValueId ImportDynamicQuantize(NodeImporter& n) {
  const Values results = n.AddNode({.op = &ops::kDynamicQuantize, .inputs = {n.Input(0)}}, 3);
  n.SetOutput(1, results[1]);
  n.SetOutput(2, n.Elementwise(SignFlip(DType::kI8), {results[2]}));
  return n.Elementwise(SignFlip(DType::kI8), {results[0]});
}

// The inputs of a product's two factors and their zero points.
struct Factors {
  size_t x, x_zero, w, w_zero;
};
constexpr Factors kPlain = {0, 2, 1, 3};
constexpr Factors kScaled = {0, 2, 3, 5};

Codes CodesOf(NodeImporter& n, ValueId values, size_t zero, int trailing) {
  const DType type = n.TypeOf(values).dtype;
  if (type != DType::kI8 && type != DType::kU8)
    n.Fail(Invalid("needs factors of type i8 or u8, but has ", NameOf(type)));
  return {values, PerAxisOf(n, ZeroPoint(n, zero, type), trailing)};
}

// The sums of a QLinear operator become codes. The scales of x and w have these trailing axes.
ValueId Requantize(NodeImporter& n, ValueId sums, int x_trailing, int w_trailing) {
  const ValueId factor =
      n.Elementwise("div(mul(f32($0), f32($1)), f32($2))",
                    {PerAxisOf(n, n.Input(1), x_trailing), PerAxisOf(n, n.Input(4), w_trailing),
                     PerAxisOf(n, n.Input(6), x_trailing)});
  const ValueId real = n.Add(ops::kDequantize, {sums, factor, n.Number(DType::kI32, 0)});
  return n.Add(ops::kQuantize,
               {real, n.Number(DType::kF32, 1), PerAxisOf(n, n.Input(7), x_trailing)});
}

auto Convolves(bool scaled) {
  return [scaled](NodeImporter& n) {
    const Factors at = scaled ? kScaled : kPlain;
    return Convolve(n, n.Input(at.x), n.Input(at.w), WindowOfWeights(n, n.Input(at.w)),
                    [&](ValueId x, ValueId w, const ops::ConvAttributes& settings) {
                      const Codes image = CodesOf(n, x, at.x_zero, 0);
                      if (!IsSingle(n.TypeOf(image.zero)))
                        return n.Fail(Invalid("the input needs one zero point"));
                      const ValueId sums =
                          IntegerProduct(n, ops::kConv, Encode(settings), image,
                                         CodesOf(n, w, at.w_zero, 3), n.OptionalInput(8));
                      return scaled ? Requantize(n, sums, 0, 2) : sums;
                    });
  };
}

auto Multiplies(bool scaled) {
  return [scaled](NodeImporter& n) {
    const Factors at = scaled ? kScaled : kPlain;
    const bool row = n.TypeOf(n.Input(at.x)).rank() == 1;
    const bool column = n.TypeOf(n.Input(at.w)).rank() == 1;
    const ValueId x = row ? n.Unsqueeze(n.Input(at.x), {0}) : n.Input(at.x);
    const ValueId w = column ? n.Unsqueeze(n.Input(at.w), {1}) : n.Input(at.w);
    ValueId y = IntegerProduct(n, ops::kMatMul, {}, CodesOf(n, x, at.x_zero, 1),
                               CodesOf(n, w, at.w_zero, 0));
    if (scaled) y = Requantize(n, y, 1, 0);
    if (row) y = n.Squeeze(y, {n.Rank(y, 2) - 2});
    return column ? n.Squeeze(y, {n.Rank(y, 1) - 1}) : y;
  };
}

// The sums are exact, and C joins them as integers.
ValueId ImportQGemm(NodeImporter& n) {
  const auto factor = [&](size_t input, absl::string_view flag) {
    return n.Flag(flag) ? n.Transpose(n.Input(input), {1, 0}) : n.Input(input);
  };
  const ValueId a = factor(0, "transA");
  const ValueId b = factor(3, "transB");
  const bool is_row = n.HasInput(6) && n.TypeOf(n.Input(6)).is_static() &&
                      n.TypeOf(b).rank() == 2 &&
                      n.TypeOf(n.Input(6)).shape == Dims{n.TypeOf(b).shape[1]};
  ValueId sums = IntegerProduct(n, ops::kMatMul, {}, CodesOf(n, a, 2, 1), CodesOf(n, b, 5, 0),
                                is_row ? n.Input(6) : ValueId::kAbsent);
  if (n.HasInput(6) && !is_row) sums = n.Elementwise("add($0, $1)", {sums, n.Input(6)});
  const ValueId scale =
      n.Elementwise("div(mul(mul($0, alpha), $1), $2)",
                    {PerAxisOf(n, n.Input(1), 1), PerAxisOf(n, n.Input(4), 0),
                     n.HasInput(7) ? PerAxisOf(n, n.Input(7), 0) : n.Number(DType::kF32, 1)},
                    {{"alpha", n.Float("alpha", 1)}});
  const ValueId real = n.Add(ops::kDequantize, {sums, scale, n.Number(DType::kI32, 0)});
  return n.HasInput(7)
             ? n.Add(ops::kQuantize, {real, n.Number(DType::kF32, 1),
                                      PerAxisOf(n, ZeroPoint(n, 8, n.TypeOf(a).dtype), 0)})
             : real;
}

}  // namespace

OperatorTable QuantizationOperators() {
  const Operator dequantize(ImportDequantize, Runs::kVector,
                            "With 8-bit codes before Conv, MatMul or Gemm, it makes that a product "
                            "of integers. Weights alone stay codes in a MatMul or Gemm, on split "
                            "cores. Other constant codes become floats.");
  return {
      {"ConvInteger", {Convolves(false), Runs::kCube, "1 or 2 axes."}},
      {"DequantizeLinear", dequantize},
      {"DynamicQuantizeLinear", ImportDynamicQuantize},
      {"MatMulInteger", {Multiplies(false), Runs::kCube}},
      {"QLinearConv", {Convolves(true), Runs::kCube, "1 or 2 axes."}},
      {"QLinearMatMul", {Multiplies(true), Runs::kCube, "Integer codes only."}},
      {"QuantizeLinear", ImportQuantize},
      {"com.microsoft::DequantizeLinear", dequantize},
      {"com.microsoft::QGemm", {ImportQGemm, Runs::kCube}},
      {"com.microsoft::QuantizeLinear", ImportQuantize},
  };
}

}  // namespace kiln::ir
