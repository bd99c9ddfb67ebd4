// Formulas as text:
//
//   max(add($0, $1), 0)                  inputs by number; ops as scalar_op.h names them
//   f16(mul(#0=add(f32($0), 3), #0))     a type's name casts; #0= labels a term for a second use
//   select($0:bool, 1:f32, 0)            a type, where the inputs or other operands do not give it
#ifndef KILN_IR_FORMULA_TEXT_H_
#define KILN_IR_FORMULA_TEXT_H_

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/formula.h"
#include "ir/scanner.h"

namespace kiln::ir {

struct NamedLiteral {
  absl::string_view name;
  Scalar value;
};

// What a formula's text may refer to.
struct FormulaScope {
  std::span<const DType> inputs;
  std::span<const NamedLiteral> literals;
};

// The formula must have passed CheckFormula. The types of the first `typed_inputs` inputs are left
// to the reader's scope.
std::string PrintFormula(const Formula& formula, size_t typed_inputs = 0);

// The result is in FormulaBuilder's form. CheckFormula has yet to check its types.
absl::StatusOr<Formula> ParseFormula(Scanner& scanner, const FormulaScope& scope);

}  // namespace kiln::ir

#endif  // KILN_IR_FORMULA_TEXT_H_
