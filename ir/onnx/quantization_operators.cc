// The operators on quantised tensors.
#include <cstdint>

#include "base/status.h"
#include "ir/integer_product.h"
#include "ir/onnx/operators.h"
#include "ir/onnx/tensor_proto.h"
#include "ir/onnx/window.h"
#include "ir/ops/quantization_ops.h"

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

// The same for QuantizeLinear and DequantizeLinear, whose parameters may also be for blocks.
ValueId Spread(NodeImporter& n, ValueId parameter) {
  if (IsSingle(n.TypeOf(parameter))) return n.Reshape(parameter, {});
  const int rank = n.Rank(n.Input(0));
  const int axis = n.Axis(n.Int("axis", 1), rank);
  const int64_t block = n.Int("block_size", 0);
  if (block <= 0) return PerAxisOf(n, parameter, rank - 1 - axis);
  return n.Gather(parameter,
                  n.Elementwise("div($0, block)", {n.CountTo(n.Sizes(n.Input(0), axis, axis + 1))},
                                {{"block", block}}),
                  axis);
}

DType OutputType(NodeImporter& n, DType fallback) {
  const int64_t given = n.Int("output_dtype", 0);
  const absl::StatusOr<DType> type = given == 0 ? fallback : DTypeFromOnnx(given);
  if (!type.ok()) n.Fail(type.status());
  return type.value_or(fallback);
}

ValueId ImportQuantize(NodeImporter& n) {
  return n.Add(ops::kQuantize, {n.Input(0), Spread(n, n.Input(1)),
                                Spread(n, ZeroPoint(n, 2, OutputType(n, DType::kU8)))});
}

ValueId ImportDequantize(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const ValueId scale = Spread(n, n.Input(1));
  const ValueId zero = Spread(n, ZeroPoint(n, 2, n.TypeOf(x).dtype));
  n.set_folding(Folding::kNever);  // Weights stay codes, for products of integers.
  return n.Cast(n.Add(ops::kDequantize, {x, scale, zero}), OutputType(n, n.TypeOf(scale).dtype));
}

ValueId ImportDynamicQuantize(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const auto extreme = [&](ops::Reduction kind) {
    return n.Reduce(kind, x, ValueId::kAbsent, false);
  };
  const ValueId least = extreme(ops::Reduction::kMin);
  const ValueId scale =
      n.Elementwise("select(equal(#0=sub(max($0, 0), min($1, 0)), 0), 1, div(#0, 255))",
                    {extreme(ops::Reduction::kMax), least});
  const ValueId zero = n.Elementwise("u8(round(div(neg(min($0, 0)), $1)))", {least, scale});
  n.SetOutput(1, scale);
  n.SetOutput(2, zero);
  return n.Add(ops::kQuantize, {x, scale, zero});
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

ValueId ImportQLinearAdd(NodeImporter& n) {
  const auto with_codes = [&](const OpSchema& op, ValueId x, size_t scale) {
    return n.Add(op, {x, PerAxisOf(n, n.Input(scale), 0),
                      PerAxisOf(n, ZeroPoint(n, scale + 1, n.TypeOf(n.Input(0)).dtype), 0)});
  };
  const ValueId sum = n.Elementwise("add($0, $1)", {with_codes(ops::kDequantize, n.Input(0), 1),
                                                    with_codes(ops::kDequantize, n.Input(3), 4)});
  return with_codes(ops::kQuantize, sum, 6);
}

}  // namespace

OperatorTable QuantizationOperators() {
  constexpr absl::string_view kCodes = "8-bit codes only.";
  return {
      {"ConvInteger", {Convolves(false), Runs::kCube, "1 or 2 axes."}},
      {"DequantizeLinear",
       {ImportDequantize, Runs::kVector,
        "8-bit or int32 codes. Before Conv, MatMul or Gemm it makes that a product of integers."}},
      {"DynamicQuantizeLinear", ImportDynamicQuantize},
      {"MatMulInteger", {Multiplies(false), Runs::kCube}},
      {"QLinearConv", {Convolves(true), Runs::kCube, "1 or 2 axes."}},
      {"QLinearMatMul", {Multiplies(true), Runs::kCube, kCodes}},
      {"QuantizeLinear", {ImportQuantize, Runs::kVector, kCodes}},
      {"com.microsoft::QLinearAdd", ImportQLinearAdd},
  };
}

}  // namespace kiln::ir
