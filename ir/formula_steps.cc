#include "ir/formula_steps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "ir/formula_text.h"
#include "ir/scanner.h"

namespace kiln::ir {
namespace {

// In a pattern, $0 stands for any term that is not a literal, and $1 and $2 for literals.
struct Pattern {
  Idiom idiom;
  Formula formula;
};

// The first that matches counts.
const std::vector<Pattern>& Patterns() {
  constexpr std::pair<Idiom, absl::string_view> kTexts[] = {
      {Idiom::kGelu, "mul($0, add(mul(erf(mul($0, 0.70710678)), 0.5), 0.5))"},
      {Idiom::kGelu, "mul(mul($0, add(erf(div($0, 1.4142136)), 1)), 0.5)"},
      {Idiom::kGelu, "mul(mul($0, 0.5), add(erf(div($0, 1.4142136)), 1))"},
      {Idiom::kGelu, "mul($0, mul(add(erf(div($0, 1.4142136)), 1), 0.5))"},
      {Idiom::kGeluTanh,
       "mul($0, sigmoid(mul($0, add(mul(mul($0, $0), 0.071354816), 1.5957691))))"},
      {Idiom::kHardSwish, "mul($0, min(max(add(mul($0, 0.16666667), 0.5), 0), 1))"},
      {Idiom::kHardSigmoid, "min(max(add(mul($0, 0.16666667), 0.5), 0), 1)"},
      {Idiom::kSilu, "mul($0, sigmoid($0))"},
      {Idiom::kLeakyRelu, "select(less($0, 0), mul($0, $1), $0)"},
      {Idiom::kClamp, "min(max($0, $1), $2)"},
      {Idiom::kRelu, "max($0, 0)"},
      {Idiom::kRsqrt, "div(1, sqrt($0))"},
      {Idiom::kReciprocal, "div(1, $0)"},
      {Idiom::kAddNumber, "add($0, $1)"},
      {Idiom::kSubNumber, "sub($0, $1)"},
      {Idiom::kMulNumber, "mul($0, $1)"},
      {Idiom::kDivNumber, "div($0, $1)"},
      {Idiom::kPowNumber, "pow($0, $1)"},
  };
  static const std::vector<Pattern> kPatterns = [&] {
    constexpr std::array kInputs = {DType::kF32, DType::kF32, DType::kF32};
    std::vector<Pattern> patterns;
    for (const auto& [idiom, text] : kTexts) {
      Scanner scanner(text);
      patterns.push_back({idiom, ParseFormula(scanner, {kInputs}).value()});
    }
    return patterns;
  }();
  return kPatterns;
}

using Bindings = std::array<std::optional<int>, 3>;

bool Commutes(ScalarOp op) {
  return op == ScalarOp::kAdd || op == ScalarOp::kMul || op == ScalarOp::kMax ||
         op == ScalarOp::kMin;
}

// Equal terms of a formula are shared, so a repeated variable needs only the same index.
bool Matches(const Formula& pattern, int wanted, const Formula& formula, int given,
             Bindings& bindings) {
  const Term& want = pattern.terms[wanted];
  const Term& term = formula.terms[given];
  const bool is_literal = term.kind == Term::Kind::kLiteral;
  if (want.kind == Term::Kind::kInput) {
    std::optional<int>& bound = bindings[want.input];
    if (is_literal != (want.input > 0) || bound.value_or(given) != given) return false;
    bound = given;
    return true;
  }
  if (want.kind == Term::Kind::kLiteral) {
    const double rounding = term.type == DType::kF32 ? 0x1p-22 : 0x1p-11;
    return is_literal && std::abs(term.literal_as_double() - want.literal_as_double()) <=
                             rounding * want.literal_as_double();
  }
  if (!term.Applies(want.op)) return false;
  for (int swapped = 0; swapped <= int{Commutes(want.op)}; ++swapped) {
    Bindings tried = bindings;
    bool all = true;
    for (int i = 0; all && i < want.arity(); ++i)
      all = Matches(pattern, want.operands[i], formula, term.operands[i ^ swapped], tried);
    if (!all) continue;
    bindings = tried;
    return true;
  }
  return false;
}

FormulaStep StepAt(const Formula& formula, int index, bool with_idioms) {
  const Term& term = formula.terms[index];
  for (const auto& [idiom, pattern] : Patterns()) {
    if (!with_idioms || !IsFloat(term.type)) break;
    Bindings bindings;
    if (!Matches(pattern, static_cast<int>(pattern.terms.size()) - 1, formula, index, bindings))
      continue;
    FormulaStep step{index, idiom, {bindings[0].value_or(0)}};
    for (const std::optional<int>& number : {bindings[1], bindings[2]}) {
      if (number) step.numbers.push_back(formula.terms[*number].literal);
    }
    return step;
  }
  return {.term = index, .operands = {term.operands.begin(), term.operands.begin() + term.arity()}};
}

Formula WithoutMulAdd(const Formula& formula) {
  FormulaBuilder builder;
  std::vector<int> copies;
  for (Term term : formula.terms) {
    for (int i = 0; i < term.arity(); ++i) term.operands[i] = copies[term.operands[i]];
    const auto [a, b, c] = term.operands;
    copies.push_back(term.kind == Term::Kind::kInput     ? builder.Input(term.input, term.type)
                     : term.kind == Term::Kind::kLiteral ? builder.Literal(term.literal, term.type)
                     : term.op == ScalarOp::kCast        ? builder.Cast(a, term.type)
                     : term.op == ScalarOp::kMulAdd
                         ? builder.Apply(ScalarOp::kAdd, {builder.Apply(ScalarOp::kMul, {a, b}), c})
                         : builder.Apply(term.op, term.operands));
  }
  return builder.Build(copies.back());
}

}  // namespace

SteppedFormula CutIntoSteps(const Formula& formula, bool with_idioms) {
  SteppedFormula result{WithoutMulAdd(formula)};
  const std::vector<Term>& terms = result.formula.terms;
  std::vector<bool> needed(terms.size());
  needed.back() = true;
  for (int i = static_cast<int>(terms.size()) - 1; i >= 0; --i) {
    if (!needed[i] || terms[i].arity() == 0) continue;
    for (const int operand :
         result.steps.emplace_back(StepAt(result.formula, i, with_idioms)).operands)
      needed[operand] = true;
  }
  std::ranges::reverse(result.steps);
  return result;
}

}  // namespace kiln::ir
