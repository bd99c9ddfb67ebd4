// What an elementwise op computes from one element of each input.
#ifndef KILN_IR_FORMULA_H_
#define KILN_IR_FORMULA_H_

#include <array>
#include <cstdint>
#include <vector>

#include "ir/dtype.h"
#include "ir/scalar_op.h"

namespace kiln::ir {

struct Term {
  enum class Kind : uint8_t { kInput, kLiteral, kApply };

  Kind kind = Kind::kInput;
  DType type = DType::kF32;       // Of this term's value.
  int input = 0;                  // kInput: which input of the op.
  Scalar literal;                 // kLiteral.
  ScalarOp op = ScalarOp::kCast;  // kApply.
  std::array<int, 3> operands{};  // kApply: the first ArityOf(op) are indices of earlier terms.

  friend bool operator==(const Term&, const Term&) = default;
};

// The last term is the result.
struct Formula {
  std::vector<Term> terms;

  friend bool operator==(const Formula&, const Formula&) = default;
};

}  // namespace kiln::ir

#endif  // KILN_IR_FORMULA_H_
