#include "lowering/graph/code_arithmetic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "ir/ops/core_ops.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::DType;
using ir::Node;
using ir::ScalarOp;
using ir::Term;
using ir::ValueId;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kMostExact = 0x1p24;
constexpr double kMostBound = 1e37;  // Beyond this a step might overflow, and then give NaN.

// What is known of a term's values. With a finite range, none is NaN.
struct Range {
  double low = -kInfinity;
  double high = kInfinity;
  bool whole = false;

  bool Within(double least, double most) const { return low >= least && high <= most; }
  bool finite() const { return Within(-kMostBound, kMostBound); }
  bool exact() const { return whole && Within(-kMostExact, kMostExact); }
};

Range RangeOfType(DType type) {
  if (!IsInteger(type) || BitsOf(type) > 32) return {};
  return {static_cast<double>(LowestOf(type)), static_cast<double>(HighestOf(type)), true};
}

Range RangeOfNumbers(const std::vector<double>& numbers) {
  if (numbers.empty() || !std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); }))
    return {};
  const auto [low, high] = std::ranges::minmax(numbers);
  return {low, high, std::ranges::all_of(numbers, [](double x) { return x == std::trunc(x); })};
}

// For f32, and for integers that do not wrap. The bounds allow for rounding.
Range Combine(ScalarOp op, const Range& a, const Range& b) {
  if (op == ScalarOp::kRound) return {std::floor(a.low), std::ceil(a.high), true};
  const bool whole = a.whole && b.whole && op != ScalarOp::kDiv;
  constexpr std::array kKnown = {ScalarOp::kAdd, ScalarOp::kSub, ScalarOp::kMul,
                                 ScalarOp::kDiv, ScalarOp::kMax, ScalarOp::kMin};
  if (std::ranges::count(kKnown, op) == 0) return {};
  if (!a.finite() || !b.finite() || (op == ScalarOp::kDiv && b.low <= 0 && b.high >= 0))
    return {.whole = whole};
  std::vector<double> corners;
  for (const double x : {a.low, a.high}) {
    for (const double y : {b.low, b.high}) {
      const std::array results = {x + y, x - y, x * y, x / y, std::max(x, y), std::min(x, y)};
      corners.push_back(results[std::ranges::find(kKnown, op) - kKnown.begin()]);
    }
  }
  const auto [low, high] = std::ranges::minmax(corners);
  if (const Range range = {low, high, whole}; range.exact()) return range;
  constexpr double kSlack = 0x1p-20;
  return {low - std::abs(low) * kSlack, high + std::abs(high) * kSlack, whole};
}

class Simplifier {
 public:
  // `may_overflow` allows a number to become infinite in f16, on its way to a saturating cast.
  Simplifier(const ir::Formula& formula, const std::vector<ir::Operand>& operands,
             bool may_overflow)
      : may_overflow_(may_overflow) {
    for (const Term& term : formula.terms) {
      if (term.kind == Term::Kind::kApply) {
        values_.push_back(term.op == ScalarOp::kCast ? Cast(values_[term.operands[0]], term.type)
                                                     : Apply(term));
      } else if (term.kind == Term::Kind::kLiteral) {
        values_.push_back(Number(term.literal, term.type));
      } else {
        const ir::Tensor* constant =
            term.input < std::ssize(operands) ? operands[term.input].value : nullptr;
        Value& value = values_.emplace_back(Value{builder_.Input(term.input, term.type),
                                                  constant != nullptr && !constant->is_placeholder()
                                                      ? RangeOfNumbers(constant->ToDoubles())
                                                      : RangeOfType(term.type)});
        if (IsInteger(term.type) && SizeOf(term.type) == 1)
          value.real = Real{builder_.Cast(value.term, DType::kF32)};
      }
    }
  }

  ir::Formula Build() const { return builder_.Build(values_.back().term); }

 private:
  // An exact whole number in f32, as a term and a number that is yet to be added to it.
  struct Real {
    int term = 0;
    double offset = 0;
  };

  struct Value {
    int term = 0;
    Range range = {};
    std::optional<Real> real = std::nullopt;
    std::optional<double> number = std::nullopt;
    // As `real`, for a sum that is exact only near the range of a byte.
    std::optional<Real> shifted = std::nullopt;
  };

  Value Number(const ir::Scalar& number, DType type) {
    Value value{builder_.Literal(number, type)};
    const double held = builder_.Build(value.term).terms[0].literal_as_double();
    if (type != DType::kF32 && !IsInteger(type)) return value;
    value.range = RangeOfNumbers({held});
    if (value.range.exact()) value.number = held;
    return value;
  }

  int WithNumber(ScalarOp op, int term, double number) {
    return builder_.Apply(op, {term, builder_.Literal(number, DType::kF32)});
  }

  // Adding 0 also turns the -0 of a rounding into the 0 of an integer.
  int InF32(const Real& real) { return WithNumber(ScalarOp::kAdd, real.term, real.offset); }

  int ToInteger(const Real& real, DType type) {
    const int sum = real.offset == 0 ? real.term : InF32(real);
    return builder_.Cast(SizeOf(type) == 1 ? builder_.Cast(sum, DType::kF16) : sum, type);
  }

  Value Cast(const Value& x, DType type) {
    const DType from = builder_.TypeOf(x.term);
    const Range limits = RangeOfType(type);
    if (x.number &&
        (type == DType::kF32 || (limits.whole && x.range.Within(limits.low, limits.high))))
      return Number(*x.number, type);
    if (x.real && type == DType::kF32) return {InF32(*x.real), x.range, x.real};
    if (x.real && limits.whole && x.range.Within(limits.low, limits.high))
      return {ToInteger(*x.real, type), x.range, x.real};
    if (from == DType::kF32 && limits.whole && SizeOf(type) == 1 && x.range.whole)
      return ToByte(x, type);
    const bool keeps_range =
        IsInteger(from) &&
        (type == DType::kF32 || (limits.whole && x.range.Within(limits.low, limits.high)));
    return {builder_.Cast(x.term, type),
            keeps_range ? Combine(ScalarOp::kAdd, x.range, {0, 0, true}) : limits};
  }

  // f16 holds every byte, and its cast to one saturates.
  Value ToByte(const Value& x, DType type) {
    const Range limits = RangeOfType(type);
    // An offset moves into the bounds, where it may cancel with a later one.
    const Real given = x.real.value_or(x.shifted.value_or(Real{x.term}));
    Real clamped = given;
    if (x.range.low < limits.low)
      clamped.term = WithNumber(ScalarOp::kMax, clamped.term, limits.low - given.offset);
    if (x.range.high > limits.high)
      clamped.term = WithNumber(ScalarOp::kMin, clamped.term, limits.high - given.offset);
    Value byte{ToInteger(may_overflow_ ? given : clamped, type), limits};
    if (x.range.finite()) byte.real = clamped;
    return byte;
  }

  Value Apply(const Term& term) {
    const Value& a = values_[term.operands[0]];
    const Value& b = values_[term.operands[term.arity() - 1]];
    Range range = term.type == DType::kF32 || IsInteger(term.type)
                      ? Combine(term.op, a.range, b.range)
                      : Range();
    if (const Range limits = RangeOfType(term.type);
        IsInteger(term.type) &&
        (!limits.whole || term.op == ScalarOp::kDiv || !range.Within(limits.low, limits.high)))
      range = limits;
    const bool shifts = (term.op == ScalarOp::kAdd || term.op == ScalarOp::kSub) && b.number;
    const double offset = shifts ? (term.op == ScalarOp::kAdd ? 1 : -1) * *b.number : 0;
    if (shifts && offset == 0 && IsInteger(term.type)) return a;
    if (shifts && a.real && range.exact() && range.low == a.range.low + offset &&
        range.high == a.range.high + offset) {
      const Real real = {a.real->term, a.real->offset + offset};
      return {IsFloat(term.type) ? InF32(real) : ToInteger(real, term.type), range, real};
    }
    std::array<int, 3> operands{};
    for (int i = 0; i < term.arity(); ++i) operands[i] = values_[term.operands[i]].term;
    Value value{builder_.Apply(term.op, operands), range};
    if (shifts && term.type == DType::kF32 && a.range.whole && std::abs(offset) <= 0x1p8)
      value.shifted = Real{a.term, offset};
    return value;
  }

  bool may_overflow_;
  ir::FormulaBuilder builder_;
  std::vector<Value> values_;  // For each term of the original.
};

std::optional<ValueId> Simplify(Rewriter& rewriter, const Node& node) {
  const auto found = node.attributes.find(node.op == &ops::kElementwise ? "formula" : "epilogue");
  if (found == node.attributes.end() || node.op->plugin != nullptr ||
      UsesNonCoreType(rewriter.graph(), node))
    return std::nullopt;
  const auto& formula = std::get<ir::Formula>(found->second);
  const auto is_byte = [](const Term& term) {
    return IsInteger(term.type) && SizeOf(term.type) == 1;
  };
  if (std::ranges::none_of(formula.terms, is_byte)) return std::nullopt;
  // The simulator takes an infinity in a narrowed node for an overflow.
  const ir::Formula simpler = Simplifier(formula, rewriter.graph().OperandsOf(node),
                                         !node.attributes.contains(ir::kNarrowed))
                                  .Build();
  if (simpler == formula || simpler.terms.size() > ir::kMaxTerms) return std::nullopt;
  ir::Attributes attributes = node.attributes;
  attributes[found->first] = simpler;
  return rewriter.Add(*node.op, node.inputs, attributes);
}

}  // namespace

absl::StatusOr<bool> SimplifyCodes(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, Simplify);
}

}  // namespace kiln::lowering
