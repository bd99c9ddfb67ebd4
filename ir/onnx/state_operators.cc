// The operators that carry a state from step to step, apart from the classic recurrent layers.
#include <array>
#include <cstdint>
#include <string>

#include "ir/onnx/operators.h"
#include "ir/onnx/repeat.h"

namespace kiln::ir {
namespace {

using ops::Reduction;

ValueId ImportCausalConv(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const Dims w = n.StaticType(n.Input(1), "weights").shape;
  const int64_t dilation = n.Int("dilation", 1);
  const std::string activation = n.Find<std::string>("activation").value_or("none");
  if (w.size() != 3 || w[2] < 1 || dilation < 1 || dilation > INT32_MAX || w[2] > INT32_MAX)
    return n.Fail(Invalid("needs weights of rank 3, and a positive dilation"));
  if (activation != "none" && activation != "silu" && activation != "swish")
    return n.Fail(Invalid("attribute \"activation\" must be none, silu or swish, but is \"",
                          activation, "\""));
  const ValueId past =
      n.HasInput(3)
          ? n.Input(3)
          : n.Filled(n.TypeOf(x).dtype, 0, {n.Sizes(x, 0, 2), n.List({(w[2] - 1) * dilation})});
  const ValueId whole = n.Concat({past, x}, 2);
  n.SetOutput(1, n.Part(whole, 2, n.Sizes(x, 2), n.List({INT64_MAX})));
  const ValueId y = ImportAs(n, "Conv", {whole, n.Input(1), n.OptionalInput(2)},
                             {{"group", w[0]}, {"dilations", Dims{dilation}}});
  return activation == "none" ? y : ImportAs(n, "Swish", {y});
}

enum class UpdateRule : uint8_t { kLinear, kGated, kDelta, kGatedDelta };
constexpr auto EnumNames(UpdateRule) {
  return std::array{"linear", "gated", "delta", "gated_delta"};
}

// Each head's state is a matrix of keys by values, in float32.
ValueId ImportLinearAttention(NodeImporter& n) {
  const UpdateRule rule = n.Enum("update_rule", UpdateRule::kGatedDelta);
  const bool decays = rule == UpdateRule::kGated || rule == UpdateRule::kGatedDelta;
  const bool corrects = rule == UpdateRule::kDelta || rule == UpdateRule::kGatedDelta;
  const int64_t query_heads = n.RequiredInt("q_num_heads");
  const int64_t key_heads = n.RequiredInt("kv_num_heads");
  const int64_t heads = n.Int("v_num_heads", 0) > 0 ? n.Int("v_num_heads", 0) : key_heads;
  if (query_heads < 1 || key_heads < 1 || query_heads % key_heads != 0 || heads % key_heads != 0 ||
      heads > INT32_MAX)
    return n.Fail(Invalid("the heads of queries and of values must be multiples of those of keys"));
  const ValueId first = n.Input(0);
  // [B,T,given * rows * size] becomes [T,B,heads,rows,size].
  const auto steps = [&](size_t input, int64_t given, int64_t rows = 1) {
    const ValueId x = n.Transpose(n.Cast(n.Input(input), DType::kF32), {1, 0, 2});
    const ValueId size = n.Elementwise("div(div($0, given), rows)", {n.Sizes(x, 2)},
                                       {{"given", given}, {"rows", rows}});
    const ValueId split = n.ReshapeTo(x, {n.Sizes(x, 0, 2), n.List({given, rows}), size});
    if (given == heads) return split;
    return n.Gather(
        split,
        n.Elementwise("div($0, group)", {n.CountTo(n.List({heads}))}, {{"group", heads / given}}),
        2);
  };
  const auto as_columns = [&](ValueId x) { return n.Transpose(x, {0, 1, 2, 4, 3}); };
  enum Operand : uint8_t { kQuery, kKey, kValue, kDecay, kRate };
  const ValueId rates =
      corrects ? n.Unsqueeze(n.Transpose(n.Cast(n.Input(5), DType::kF32), {1, 0, 2}), {3, 4})
               : ValueId::kAbsent;
  const Values operands = {
      steps(0, key_heads, query_heads / key_heads), as_columns(steps(1, key_heads)),
      steps(2, heads),
      decays ? n.Elementwise("exp($0)", {as_columns(steps(4, heads))}) : ValueId::kAbsent, rates};
  const ValueId depth = n.Sizes(operands[kKey], 3, 4);
  const ValueId start =
      n.Add(ops::kExpand,
            {n.HasInput(3) ? n.Cast(n.Input(3), DType::kF32) : n.Number(DType::kF32, 0),
             n.Join({n.Sizes(first, 0, 1), n.List({heads}), depth, n.Sizes(operands[kValue], 4)})});
  const auto step = [&](NodeImporter& b, ValueId time, const Values& state, const Values& all) {
    const auto now = [&](Operand operand) { return b.Gather(all[operand], time); };
    const ValueId key = now(kKey);
    const ValueId kept = decays ? b.Elementwise("mul($0, $1)", {state[0], now(kDecay)}) : state[0];
    ValueId value = now(kValue);
    if (corrects) {
      const ValueId recalled =
          b.Reduce(Reduction::kSum, b.Elementwise("mul($0, $1)", {kept, key}), b.List({2}));
      value = b.Elementwise("mul(sub($0, $1), $2)", {value, recalled, now(kRate)});
    }
    const ValueId next =
        b.ReshapeTo(b.Elementwise("mul_add($0, $1, $2)", {key, value, kept}), {b.Sizes(state[0])});
    return Values{next, b.MatMul(now(kQuery), next)};
  };
  const Values results = Repeat(n, n.Sizes(first, 1, 2), {start}, operands, step);
  n.SetOutput(1, n.Cast(results[0], n.TypeOf(n.HasInput(3) ? n.Input(3) : first).dtype));
  const double scale = n.Float("scale", 0);
  const ValueId y = n.Elementwise(scale != 0 ? "mul($0, scale)" : "div($0, sqrt(f32($1)))",
                                  {results[1], depth}, {{"scale", scale}});
  return n.Cast(n.Transpose(n.ReshapeTo(y, {n.Sizes(y, 0, 2), n.Volume(y, 2)}), {1, 0, 2}),
                n.TypeOf(first).dtype);
}

// Gaussian elimination, with the largest pivot of each column. Rows stay where they are, and the
// sign follows from how many unused ones lie above the pivot's.
ValueId ImportDet(NodeImporter& n) {
  const ValueId x = n.Cast(n.Input(0), n.real());
  const ValueId side = n.Sizes(x, -1);
  const ValueId batch = n.Volume(x, 0, n.Rank(x, 2) - 2);
  const Values start = {n.ReshapeTo(x, {batch, side, side}),
                        n.Filled(n.real(), 1, {batch, side, n.List({1})}),
                        n.Filled(n.real(), 1, {batch, n.List({1, 1})})};
  const auto step = [](NodeImporter& b, ValueId number, const Values& state,
                       const Values& operands) {
    const auto [matrix, unused, product] = std::array{state[0], state[1], state[2]};
    const ValueId rows = operands[0];
    const ValueId column = b.Gather(matrix, b.Reshape(number, {1}), 2);
    const ValueId best =
        b.Cast(ImportAs(b, "ArgMax",
                        {b.Elementwise("select(equal($1, 0), -1, abs($0))", {column, unused})},
                        {{"axis", 1}}),
               DType::kI32);
    const auto sum = [&](absl::string_view formula, ValueId of) {
      return b.Reduce(Reduction::kSum, b.Elementwise(formula, {rows, best, of}), b.List({1}));
    };
    const ValueId pivot = sum("select(equal($0, $1), $2, 0)", column);
    const Values next = {
        b.Elementwise("sub($0, mul(select(equal($2, 0), 0, div($1, $2)), $3))",
                      {matrix, column, pivot, sum("select(equal($0, $1), $2, 0)", matrix)}),
        b.Elementwise("select(equal($0, $1), 0, $2)", {rows, best, unused}),
        b.Elementwise("mul(mul($0, $1), mul_add(rem($2, 2), -2, 1))",
                      {product, pivot, sum("select(less($0, $1), $2, 0)", unused)})};
    Values shaped;
    for (size_t i = 0; i < next.size(); ++i)
      shaped.push_back(b.ReshapeTo(next[i], {b.Sizes(state[i])}));
    return shaped;
  };
  const ValueId y =
      Repeat(n, side, start, {n.Unsqueeze(n.CountTo(side, DType::kI32), {1})}, step)[2];
  return n.Cast(n.ReshapeTo(y, {n.Sizes(x, 0, -2)}), n.TypeOf(n.Input(0)).dtype);
}

}  // namespace

OperatorTable StateOperators() {
  return {
      {"CausalConvWithState", ImportCausalConv},
      {"Det", {ImportDet, Runs::kVector, "A step for each column, as in LSTM."}},
      {"LinearAttention",
       {ImportLinearAttention, Runs::kCubeAndVector,
        "A step for each token, as in LSTM. Without the output `states`."}},
  };
}

}  // namespace kiln::ir
