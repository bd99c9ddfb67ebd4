#include "lowering/graph/carriers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "ir/formula_text.h"
#include "ir/small_floats.h"

namespace kiln::lowering {
namespace {

using ir::DType;
using ir::ScalarOp;
using ir::Term;

class Translator {
 public:
  // Adds the next term of the original.
  void Add(const Term& term, const ir::Formula& formula) {
    const DType carrier = CarrierOf(term.type).value_or(term.type);
    if (term.kind == Term::Kind::kInput)
      return terms_.push_back(builder_.Input(term.input, carrier));
    if (term.kind == Term::Kind::kLiteral) {
      const ir::Scalar value = IsSmallFloat(term.type)
                                   ? int64_t{EncodeSmallFloat(term.type, term.literal_as_double())}
                                   : term.literal;
      return terms_.push_back(builder_.Literal(value, carrier));
    }
    std::array<int, 3> operands{};
    for (int i = 0; i < term.arity(); ++i) {
      const DType type = formula.terms[term.operands[i]].type;
      operands[i] = terms_[term.operands[i]];
      if (IsSmallFloat(type) && term.op != ScalarOp::kSelect)
        operands[i] = Decode(operands[i], type);
    }
    if (term.op == ScalarOp::kSelect) return terms_.push_back(builder_.Apply(term.op, operands));
    terms_.push_back(
        Store(term.op == ScalarOp::kCast ? operands[0] : builder_.Apply(term.op, operands),
              term.type, carrier));
  }

  ir::Formula Build() const { return builder_.Build(terms_.back()); }

 private:
  int Write(absl::string_view text, const std::vector<int>& inputs,
            const std::vector<ir::NamedLiteral>& literals = {}) {
    std::vector<DType> types;
    types.reserve(inputs.size());
    for (const int input : inputs) types.push_back(builder_.TypeOf(input));
    ir::Scanner scanner(text);
    return builder_.Inline(ir::ParseFormula(scanner, {types, literals}).value(), inputs);
  }

  // What a cast of the value to `type` gives, in its carrier.
  int Store(int value, DType type, DType carrier) {
    if (IsCoreType(type)) return builder_.Cast(value, type);
    if (IsFloat(type)) return Encode(builder_.Cast(value, DType::kF32), type);
    const bool saturates = IsFloat(builder_.TypeOf(value));
    const int wide = builder_.Cast(value, carrier == DType::kI64 ? carrier : DType::kI32);
    return builder_.Cast(Write(saturates             ? "min(max($0, low), high)"
                               : LowestOf(type) == 0 ? "bit_and($0, mask)"
                                                     : "add(bit_and(sub($0, low), mask), low)",
                               {wide},
                               {{"low", LowestOf(type)},
                                {"high", HighestOf(type)},
                                {"mask", HighestOf(type) - LowestOf(type)}}),
                         carrier);
  }

  // The largest power of two that the search for a binade starts with.
  static int FirstStep(const ir::SmallFloat& format) {
    return static_cast<int>(std::bit_floor<unsigned>(format.largest_code >> format.fraction_bits));
  }

  // Both follow ir/small_floats.cc. A power of two comes from a chain of selects, which is exact.
  int Decode(int code, DType type) {
    const ir::SmallFloat& format = *FindSmallFloat(type);
    const int real = builder_.Cast(code, DType::kF32);
    const std::vector<ir::NamedLiteral> sign = {{"top", format.sign() - 0.5},
                                                {"bit", 1.0 * format.sign()}};
    const int magnitude = Write("select(less(top, $0), sub($0, bit), $0)", {real}, sign);
    const std::vector<ir::NamedLiteral> size = {
        {"per_binade", std::ldexp(1.0, format.fraction_bits)}};
    int binade = Write("max(sub(floor(div($0, per_binade)), 1), 0)", {magnitude}, size);
    int value = Write("sub($0, mul($1, per_binade))", {magnitude, binade}, size);
    for (int step = FirstStep(format); step > 0; step /= 2) {
      const std::vector<ir::NamedLiteral> names = {{"step", 1.0 * step},
                                                   {"factor", std::ldexp(1.0, step)}};
      value = Write("select(less($1, step), $0, mul($0, factor))", {value, binade}, names);
      binade = Write("select(less($0, step), $0, sub($0, step))", {binade}, names);
    }
    value = Write("mul($0, unit)", {value},
                  {{"unit", std::ldexp(TraitsOf(type).smallest_normal, -format.fraction_bits)}});
    const auto replace = [&](int where, double code, double by) {
      value =
          Write("select(equal($1, code), by, $0)", {value, where}, {{"code", code}, {"by", by}});
    };
    for (int special = format.largest_code + 1; special < format.sign(); ++special)
      replace(magnitude, special,
              special == format.infinity ? std::numeric_limits<double>::infinity() : kNan);
    if (!format.has_negative_zero()) replace(real, format.sign(), kNan);
    return Write("select(less(top, $1), neg($0), $0)", {value, real}, sign);
  }

  int Encode(int value, DType type) {
    const ir::SmallFloat& format = *FindSmallFloat(type);
    const ir::DTypeTraits& traits = TraitsOf(type);
    const double per_binade = std::ldexp(1.0, format.fraction_bits);
    int steps =
        Write("mul(min(abs($0), most), unit)", {value},
              {{"most", 2 * traits.largest}, {"unit", per_binade / traits.smallest_normal}});
    int code = builder_.Literal(0.0, DType::kF32);
    for (int step = FirstStep(format); step > 0; step /= 2) {
      const std::vector<ir::NamedLiteral> names = {{"codes", step * per_binade},
                                                   {"limit", std::ldexp(per_binade, step)},
                                                   {"factor", std::ldexp(1.0, -step)}};
      code = Write("add(select(less($0, limit), 0:f32, codes:f32), $1)", {steps, code}, names);
      steps = Write("select(less($0, limit), $0, mul($0, factor))", {steps}, names);
    }
    const int overflow = format.infinity.value_or(format.nan.value_or(format.largest_code));
    code =
        Write("min(add(round($0), $1), overflow)", {steps, code}, {{"overflow", 1.0 * overflow}});
    const std::vector<ir::NamedLiteral> names = {
        {"bit", 1.0 * format.sign()}, {"invalid", 1.0 * format.nan.value_or(format.sign())}};
    // The reciprocal shows the sign of a zero.
    code =
        Write(format.has_negative_zero()
                  ? "select(or(less($1, 0), less(div(1, $1), 0)), add($0, bit), $0)"
                  : "select(and(less($1, 0), and(less(0, $0), less($0, bit))), add($0, bit), $0)",
              {code, value}, names);
    return Write("u8(select(equal($1, $1), $0, invalid))", {code, value}, names);
  }

  static constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

  ir::FormulaBuilder builder_;
  std::vector<int> terms_;  // For each term of the original.
};

}  // namespace

std::optional<DType> CarrierOf(DType type) {
  if (IsCoreType(type)) return type;
  if (FindSmallFloat(type) != nullptr) return DType::kU8;
  if (IsFloat(type) || BitsOf(type) == 64) return std::nullopt;
  if (BitsOf(type) < 8) return LowestOf(type) < 0 ? DType::kI8 : DType::kU8;
  return BitsOf(type) < 32 ? DType::kI32 : DType::kI64;
}

std::optional<ir::Formula> InCarriers(const ir::Formula& formula) {
  Translator translator;
  for (const Term& term : formula.terms) {
    if (!CarrierOf(term.type)) return std::nullopt;
    translator.Add(term, formula);
  }
  ir::Formula translated = translator.Build();
  return translated.terms.size() <= ir::kMaxTerms ? std::optional(std::move(translated))
                                                  : std::nullopt;
}

}  // namespace kiln::lowering
