#include "ir/integer_product.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/ops/core_ops.h"
#include "ir/ops/shape_ops.h"

namespace kiln::ir {
namespace {

Codes Signed(GraphBuilder& builder, Codes codes) {
  for (ValueId* value : {&codes.values, &codes.zero}) {
    if (builder.TypeOf(*value).dtype == DType::kU8)
      *value = builder.Elementwise(SignFlip(DType::kU8), {*value});
  }
  return codes;
}

// The one value of a constant whose elements are all equal.
std::optional<int64_t> Uniform(const GraphBuilder& builder, ValueId value) {
  const std::optional<Tensor> constant = builder.ConstantOf(value);
  const std::vector<int64_t> values = constant ? constant->ToInts() : std::vector<int64_t>();
  if (values.empty() || std::ranges::count(values, values[0]) != std::ssize(values))
    return std::nullopt;
  return values[0];
}

}  // namespace

Formula SignFlip(DType from) {
  const bool lowers = from == DType::kU8;
  FormulaBuilder builder;
  const int wide = builder.Cast(builder.Input(0, from), DType::kI32);
  const int shifted = builder.Apply(
      ScalarOp::kAdd, {wide, builder.Literal(int64_t{lowers ? -128 : 128}, DType::kI32)});
  return builder.Build(builder.Cast(shifted, lowers ? DType::kI8 : DType::kU8));
}

ValueId IntegerProduct(GraphBuilder& builder, const OpSchema& op, Attributes attributes, Codes x,
                       Codes w, ValueId bias) {
  const bool is_conv = &op == &ops::kConv;
  x = Signed(builder, x);
  w = Signed(builder, w);
  // A factor that is all zero points. For a matmul, one row or column of it will do.
  const auto spread = [&](const Codes& codes, bool left) {
    ValueId shape = builder.Add(ops::kShape, {codes.values},
                                is_conv ? ops::ShapeAttributes()
                                : left  ? ops::ShapeAttributes{-1}
                                        : ops::ShapeAttributes{-2, -1});
    if (!is_conv)
      shape = builder.Add(ops::kConcat,
                          {left ? builder.List({1}) : shape, left ? shape : builder.List({1})});
    return builder.Add(ops::kExpand, {codes.zero, shape});
  };

  const std::optional<int64_t> x_zero = Uniform(builder, x.zero);
  const bool in_bias = x_zero == 0 || (x_zero && (is_conv || builder.TypeOf(w.values).rank() == 2));
  const auto sums_of_weights = [&] {
    const ValueId centred = builder.Elementwise("sub(i32($0), i32($1))", {w.values, w.zero});
    return builder.Add(ops::kReduce,
                       {centred, is_conv ? builder.List({1, 2, 3}) : builder.List({0})},
                       ops::ReduceAttributes{.keep_dims = false});
  };
  if (in_bias && x_zero != 0) {
    bias = builder.Elementwise(
        "sub($1, mul($0, zero))",
        {sums_of_weights(), bias == ValueId::kAbsent ? builder.Number(DType::kI32, 0) : bias},
        {{"zero", *x_zero}});
    if (is_conv) attributes["pad_value"] = *x_zero;
  }
  const auto times_weights = [&](ValueId left, ValueId addend) {
    const ValueId sums = builder.Add(op, {left, w.values, addend}, attributes);
    if (Uniform(builder, w.zero) == 0) return sums;
    return builder.Elementwise("sub($0, $1)",
                               {sums, builder.Add(op, {left, spread(w, false)}, attributes)});
  };
  const ValueId sums = times_weights(x.values, bias);
  if (!in_bias && !is_conv && builder.TypeOf(w.values).rank() == 2) {
    return builder.Elementwise("sub($0, mul($1, i32($2)))", {sums, sums_of_weights(), x.zero});
  }
  return in_bias ? sums
                 : builder.Elementwise("sub($0, $1)",
                                       {sums, times_weights(spread(x, true), ValueId::kAbsent)});
}

}  // namespace kiln::ir
