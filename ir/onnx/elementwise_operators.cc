// Arithmetic, activations, comparisons, logic and casts.
#include <cmath>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#include "ir/onnx/operators.h"
#include "ir/onnx/tensor_proto.h"
#include "ir/scanner.h"
#include "ir/small_floats.h"

namespace kiln::ir {
namespace {

struct FloatAttribute {
  const char* name;
  double fallback;
};

// An operator that is one formula of its inputs and float attributes.
auto Applies(absl::string_view formula, std::vector<FloatAttribute> attributes = {}) {
  return [formula, attributes = std::move(attributes)](NodeImporter& n) {
    std::vector<NamedLiteral> literals;
    for (const auto& [name, fallback] : attributes)
      literals.push_back({name, n.Float(name, fallback)});
    std::vector<ValueId> inputs;
    do {
      inputs.push_back(n.Input(inputs.size()));
    } while (formula.find(absl::StrCat("$", inputs.size())) != absl::string_view::npos);
    return n.Elementwise(formula, inputs, literals);
  };
}

ValueId Accumulate(NodeImporter& n, absl::string_view formula) {
  ValueId total = n.Input(0);
  for (size_t i = 1; i < n.inputs().size(); ++i)
    total = n.Elementwise(formula, {total, n.Input(i)});
  return total;
}

ValueId ImportMean(NodeImporter& n) {
  return n.Elementwise("div($0, count)", {Accumulate(n, "add($0, $1)")},
                       {{"count", std::ssize(n.inputs())}});
}

// An exponent alone. The plain cast rounds up.
ValueId ToPowerOfTwo(NodeImporter& n, ValueId x) {
  const std::string mode = n.Find<std::string>("round_mode").value_or("up");
  if (mode != "up" && mode != "down" && mode != "nearest")
    return n.Fail(
        Invalid("attribute \"round_mode\" must be up, down or nearest, but is \"", mode, "\""));
  x = n.Cast(x, DType::kF64);
  const DTypeTraits& traits = TraitsOf(DType::kF8E8M0);
  if (n.Flag("saturate", true))
    x = n.Elementwise("min(max(abs($0), low), high)", {x},
                      {{"low", traits.smallest_normal}, {"high", traits.largest}});
  if (mode == "up") return n.Cast(x, DType::kF8E8M0);
  // Just above the lower end of the range that rounds to a power is just above half of that power.
  return n.Elementwise("f8e8m0(mul(div($0, end), 1.0000000000000004))", {x},
                       {{"end", mode == "down" ? 2.0 : 1.5}});
}

ValueId CastTo(NodeImporter& n, DType type) {
  ValueId x = n.Input(0);
  const DType from = n.TypeOf(x).dtype;
  if (from == type) return x;
  if (type == DType::kF8E8M0) return ToPowerOfTwo(n, x);
  // ONNX leaves a float beyond so short an integer open, and its reference wraps.
  if (IsFloat(from) && IsInteger(type) && BitsOf(type) < 8) x = n.Cast(x, DType::kI32);
  if (IsSmallFloat(type) && n.Flag("saturate", true)) {
    const double largest = TraitsOf(type).largest;
    x = n.InReals("min(max(real($0), low), high)", {x}, {{"low", -largest}, {"high", largest}});
  }
  return n.Cast(x, type);
}

ValueId ImportCast(NodeImporter& n) {
  const absl::StatusOr<DType> type = DTypeFromOnnx(n.RequiredInt("to"));
  return type.ok() ? CastTo(n, *type) : n.Fail(type.status());
}

ValueId ImportBitCast(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const DType from = n.TypeOf(x).dtype;
  const DType to = n.Type("to", from);
  if (BitsOf(from) != BitsOf(to))
    return n.Fail(Invalid(NameOf(from), " and ", NameOf(to), " differ in their number of bits"));
  const auto as = [&](ValueId value, DType type) {
    return n.Add(ops::kBitcast, {value}, ops::BitcastAttributes{type});
  };
  if (to == DType::kBool) return n.Cast(as(x, DType::kU8), to);
  if (BitsOf(to) >= 8) return as(x, to);
  // A short signed integer is stored with its sign extended.
  const DType codes = BitsOf(to) == 4 ? DType::kU4 : DType::kU2;
  const ValueId bits = IsFloat(from) ? as(x, codes) : n.Cast(x, codes);
  return IsFloat(to) ? as(bits, to) : n.Cast(bits, to);
}

ValueId ImportBitShift(NodeImporter& n) {
  const std::string direction = n.Find<std::string>("direction").value_or("");
  if (direction != "LEFT" && direction != "RIGHT")
    return n.Fail(
        Invalid("attribute \"direction\" must be LEFT or RIGHT, but is \"", direction, "\""));
  return Applies(direction == "LEFT" ? "shift_left($0, $1)" : "shift_right($0, $1)")(n);
}

// Applies `after` to the arctangent of `before`, in reals. The argument is brought into [0, 1], and
// halving its angle twice then leaves at most 0.2, where the series is short.
auto ByArctangent(absl::string_view before, absl::string_view after = "$0") {
  return [=](NodeImporter& n) {
    const ValueId x = n.Elementwise(before, {n.Cast(n.Input(0), n.real())});
    ValueId t = n.Elementwise("min(abs($0), div(1, abs($0)))", {x});
    for (int i = 0; i < 2; ++i) t = n.Elementwise("div($0, add(sqrt(mul_add($0, $0, 1)), 1))", {t});
    const int terms = n.real() == DType::kF64 ? 12 : 5;
    const auto coefficient = [](int i) {
      return FloatToText((i % 2 == 0 ? 4.0 : -4.0) / (2 * i + 1), DType::kF64);
    };
    std::string series = coefficient(terms - 1);
    for (int i = terms - 2; i >= 0; --i)
      series = absl::StrCat("mul_add(mul($0, $0), ", series, ", ", coefficient(i), ")");
    // Below `tiny` the angle is the argument, which halving might flush to 0.
    const ValueId angle = n.Elementwise(
        "select(less(abs($0), tiny), $0, mul(sign($0), select(less(1, abs($0)), sub(right, $1), "
        "$1)))",
        {x, n.Elementwise(absl::StrCat("mul($0, ", series, ")"), {t})},
        {{"tiny", 1e-18}, {"right", std::numbers::pi / 2}});
    return n.Cast(n.Elementwise(after, {angle}), n.TypeOf(n.Input(0)).dtype);
  };
}

// For Y = activation(A) * B.
auto Gates(absl::string_view activation) {
  return [activation](NodeImporter& n) {
    return n.Elementwise("mul($0, $1)",
                         {ImportAs(n, activation, {n.Input(0)}, n.node().attributes), n.Input(1)});
  };
}

ValueId ImportClip(NodeImporter& n) {
  ValueId x = n.Input(0);
  if (const auto low = n.Find<double>("min"))
    x = n.Elementwise("max($0, low)", {x}, {{"low", *low}});
  if (const auto high = n.Find<double>("max"))
    x = n.Elementwise("min($0, high)", {x}, {{"high", *high}});
  if (n.HasInput(1)) x = n.Elementwise("max($0, $1)", {x, n.Input(1)});
  if (n.HasInput(2)) x = n.Elementwise("min($0, $1)", {x, n.Input(2)});
  return x;
}

ValueId ImportGelu(NodeImporter& n) {
  const std::string approximate = n.Find<std::string>("approximate").value_or("none");
  if (approximate == "none")
    return Applies("mul($0, mul_add(erf(mul($0, 0.7071067811865476)), 0.5, 0.5))")(n);
  if (approximate != "tanh")
    return n.Fail(
        Invalid("attribute \"approximate\" must be none or tanh, but is \"", approximate, "\""));
  // (1 + tanh(u)) / 2 is sigmoid(2u), and u is sqrt(2 / pi) * (x + 0.044715 x^3).
  return Applies(
      "mul($0, sigmoid(mul($0, mul_add(mul($0, $0), 0.07135481627260025, 1.5957691216057308))))")(
      n);
}

// max(x, 0) + log(1 + t), with t = exp(-|x|). Where t is small, u = 1 + t keeps few of its digits,
// so the logarithm is corrected by what that sum lost.
constexpr absl::string_view kSoftplus =
    "add(max($0, 0), add(log(#1=add(#0=exp(neg(abs($0))), 1)), div(sub(#0, sub(#1, 1)), #1)))";

// A formula that takes a series where the input's magnitude is below `small`.
auto AppliesWithSeries(absl::string_view formula) {
  return [formula](NodeImporter& n) {
    return n.Elementwise(formula, {n.Input(0)}, {{"small", n.real() == DType::kF64 ? 1e-3 : 0.04}});
  };
}

// Integers are compared and shifted as reals, and the result then drops its fraction.
ValueId ImportShrink(NodeImporter& n) {
  const ValueId x = n.Input(0);
  const double shift = n.Float("bias", 0);
  // No real type holds all the digits of an i64, so a whole bias is applied to the integer.
  if (n.TypeOf(x).dtype == DType::kI64 && std::abs(shift) < 0x1p62 && shift == std::trunc(shift)) {
    return n.Elementwise(
        "select(less(#0=f64($0), low), add($0, bias), select(less(high, #0), sub($0, bias), 0))",
        {x},
        {{"bias", static_cast<int64_t>(shift)},
         {"low", -n.Float("lambd", 0.5)},
         {"high", n.Float("lambd", 0.5)}});
  }
  const ValueId y = n.Elementwise(
      "select(less($0, low), add($0, bias), select(less(high, $0), sub($0, bias), 0))",
      {n.Cast(x, n.real())},
      {{"bias", shift}, {"low", -n.Float("lambd", 0.5)}, {"high", n.Float("lambd", 0.5)}});
  return n.Cast(y, n.TypeOf(x).dtype);
}

ValueId ImportIsInf(NodeImporter& n) {
  const ValueId x =
      IsSmallFloat(n.TypeOf(n.Input(0)).dtype) ? n.Cast(n.Input(0), DType::kF32) : n.Input(0);
  // Nothing equals NaN.
  const auto detected = [&](const char* attribute, double sign) {
    return n.Flag(attribute, true) ? sign * std::numeric_limits<double>::infinity()
                                   : std::numeric_limits<double>::quiet_NaN();
  };
  return n.Elementwise(
      "or(equal($0, low), equal($0, high))", {x},
      {{"low", detected("detect_negative", -1)}, {"high", detected("detect_positive", 1)}});
}

ValueId ImportMod(NodeImporter& n) {
  if (n.Flag("fmod")) return Applies("rem($0, $1)")(n);
  return Applies(
      "select(or(equal(#0=rem($0, $1), 0), equal(less(#0, 0), less($1, 0))), #0, add(#0, $1))")(n);
}

ValueId ImportPow(NodeImporter& n) {
  const ValueId base = n.Input(0);
  const ValueId exponent = n.Input(1);
  const DType type = n.TypeOf(base).dtype;
  if (const auto constant = n.ConstantOf(exponent); constant && constant->type().elements() == 1) {
    const double power = constant->ToDoubles()[0];
    if (power == 2) return n.Elementwise("mul($0, $0)", {base, exponent});
    if (power == 3) return n.Elementwise("mul(mul($0, $0), $0)", {base, exponent});
  }
  const DType other = n.TypeOf(exponent).dtype;
  DType common = type;
  if (type != other && !IsFloat(type) && !IsFloat(other)) common = DType::kI64;
  if (type != other && (IsFloat(type) || IsFloat(other)))
    common = !IsFloat(type) || other == DType::kF64 ? DType::kF64 : n.real();
  const ValueId x = n.Cast(base, common);
  const ValueId y = n.Elementwise("pow($0, $1)", {x, n.Cast(exponent, common)});
  if (!IsFloat(type) || IsFloat(other)) return n.Cast(y, type);
  // A large odd exponent has become an even float, so its parity decides the sign here.
  const ValueId odd = n.Elementwise("not(equal(rem($0, 2), 0))", {exponent});
  return n.Cast(n.Elementwise("select(and($2, less($1, 0)), neg(abs($0)), $0)", {y, x, odd}), type);
}

}  // namespace

// The hyperbolic functions take a series near 0 or a square root of exp(x), where their plain forms
// lose all digits or overflow early.
OperatorTable ElementwiseOperators() {
  return {
      {"Abs", Applies("abs($0)")},
      {"Acos", ByArctangent("sqrt(div(sub(1, $0), add(1, $0)))", "mul($0, 2)")},
      {"Asin", ByArctangent("div($0, sqrt(mul(sub(1, $0), add(1, $0))))")},
      {"Atan", ByArctangent("$0")},
      {"BitCast", {ImportBitCast, Runs::kNowhere}},
      {"BitShift", ImportBitShift},
      {"BitwiseAnd", Applies("bit_and($0, $1)")},
      {"BitwiseNot", Applies("bit_not($0)")},
      {"BitwiseOr", Applies("bit_or($0, $1)")},
      {"BitwiseXor", Applies("bit_xor($0, $1)")},
      {"Expm1", Applies("select(less(abs($0), 1e-9), $0, select(less(abs($0), 1), "
                        "div(mul(#0=tanh(mul($0, 0.5)), 2), sub(1, #0)), sub(exp($0), 1)))")},
      {"GeGLU", Gates("Gelu")},
      {"SwiGLU", Gates("Swish")},
      {"Log1p", Applies("select(equal(#0=add($0, 1), 1), $0, mul(log(#0), select(less($0, 1), "
                        "div($0, sub(#0, 1)), 1)))")},
      {"Acosh", Applies("log(add($0, mul(sqrt(sub($0, 1)), sqrt(add($0, 1)))))")},
      {"Add", Applies("add($0, $1)")},
      {"And", Applies("and($0, $1)")},
      {"Asinh",
       AppliesWithSeries(
           "select(less(abs($0), small), mul($0, mul_add(mul($0, $0), -0.16666666666666666, 1)), "
           "mul(sign($0), select(less(abs($0), 1e9), log(add(abs($0), sqrt(mul_add($0, $0, "
           "1)))), add(log(abs($0)), 0.6931471805599453))))")},
      {"Atanh",
       AppliesWithSeries(
           "select(less(abs($0), small), mul($0, mul_add(mul($0, $0), 0.3333333333333333, 1)), "
           "mul(log(div(add(1, $0), sub(1, $0))), 0.5))")},
      {"Cast", ImportCast},
      {"CastLike", [](NodeImporter& n) { return CastTo(n, n.TypeOf(n.Input(1)).dtype); }},
      {"Ceil", Applies("ceil($0)")},
      {"Celu",
       Applies("select(less($0, 0), mul(sub(exp(div($0, alpha)), 1), alpha), $0)", {{"alpha", 1}})},
      {"Clip", ImportClip},
      {"Cos", Applies("cos($0)")},
      {"Cosh", Applies("mul_add(mul(#0=exp(mul(abs($0), 0.5)), 0.5), #0, div(0.5, mul(#0, #0)))")},
      {"Div", Applies("div($0, $1)")},
      {"Elu", Applies("select(less($0, 0), mul(sub(exp($0), 1), alpha), $0)", {{"alpha", 1}})},
      {"Equal", Applies("equal($0, $1)")},
      {"Erf", Applies("erf($0)")},
      {"Exp", Applies("exp($0)")},
      {"Floor", Applies("floor($0)")},
      {"Gelu", ImportGelu},
      {"Greater", Applies("less($1, $0)")},
      {"GreaterOrEqual", Applies("less_equal($1, $0)")},
      {"HardSigmoid",
       Applies("min(max(mul_add($0, alpha, beta), 0), 1)", {{"alpha", 0.2}, {"beta", 0.5}})},
      {"HardSwish", Applies("mul($0, min(max(mul_add($0, 0.16666666666666666, 0.5), 0), 1))")},
      {"IsInf", ImportIsInf},
      {"IsNaN", Applies("not(equal($0, $0))")},
      {"LeakyRelu", Applies("select(less($0, 0), mul($0, alpha), $0)", {{"alpha", 0.01}})},
      {"Less", Applies("less($0, $1)")},
      {"LessOrEqual", Applies("less_equal($0, $1)")},
      {"Log", Applies("log($0)")},
      {"Max", [](NodeImporter& n) { return Accumulate(n, "max($0, $1)"); }},
      {"Mean", ImportMean},
      {"Min", [](NodeImporter& n) { return Accumulate(n, "min($0, $1)"); }},
      {"Mish",
       [](NodeImporter& n) {
         return n.Elementwise(absl::StrCat("mul($0, tanh(", kSoftplus, "))"), {n.Input(0)});
       }},
      {"Mod", ImportMod},
      {"Mul", Applies("mul($0, $1)")},
      {"Neg", Applies("neg($0)")},
      {"Not", Applies("not($0)")},
      {"Or", Applies("or($0, $1)")},
      {"PRelu", Applies("select(less($0, 0), mul($0, $1), $0)")},
      {"Pow", ImportPow},
      {"Reciprocal", Applies("div(1, $0)")},
      {"Relu", Applies("max($0, 0)")},
      {"Round", Applies("round($0)")},
      {"Selu",
       Applies("mul(select(less($0, 0), mul(sub(exp($0), 1), alpha), $0), gamma)",
               {{"alpha", 1.67326319217681884765625}, {"gamma", 1.05070102214813232421875}})},
      {"Shrink", ImportShrink},
      {"Sigmoid", Applies("sigmoid($0)")},
      {"Sign", Applies("sign($0)")},
      {"Sin", Applies("sin($0)")},
      {"Sinh", Applies("mul(tanh($0), mul_add(mul(#0=exp(mul(abs($0), 0.5)), 0.5), #0, div(0.5, "
                       "mul(#0, #0))))")},
      {"Softplus", Applies(kSoftplus)},
      {"Softsign", Applies("div($0, add(abs($0), 1))")},
      {"Sqrt", Applies("sqrt($0)")},
      {"Sub", Applies("sub($0, $1)")},
      {"Sum", [](NodeImporter& n) { return Accumulate(n, "add($0, $1)"); }},
      {"Swish", Applies("mul($0, sigmoid(mul($0, alpha)))", {{"alpha", 1}})},
      {"Tan", Applies("div(sin($0), cos($0))")},
      {"Tanh", Applies("tanh($0)")},
      {"ThresholdedRelu", Applies("select(less(alpha, $0), $0, 0)", {{"alpha", 1}})},
      {"Where", Applies("select($0, $1, $2)")},
      {"Xor", Applies("xor($0, $1)")},
  };
}

}  // namespace kiln::ir
