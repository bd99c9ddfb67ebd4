// Operations on single elements: the vocabulary of elementwise ops and of the vector unit.
#ifndef KILN_IR_SCALAR_OP_H_
#define KILN_IR_SCALAR_OP_H_

#include <array>
#include <cstdint>
#include <variant>

#include "ir/dtype.h"

namespace kiln::ir {

// Operands and the result have one type, except where noted. A 16-bit float is computed in
// float32 and then rounded. Integers wrap, and dividing one by zero gives 0.
enum class ScalarOp : uint8_t {
  // To any type. Floats round to nearest even. A float becomes an integer by dropping its fraction
  // and saturating, with NaN as 0. Anything but zero is true.
  kCast,
  // On floats and integers.
  kNeg,
  kAbs,
  kSign,
  // On floats.
  kExp,
  kLog,
  kSqrt,
  kErf,
  kTanh,
  kSigmoid,
  kSin,
  kCos,
  kFloor,
  kCeil,
  kRound,  // Halves go to the even neighbour.
  // On bools.
  kNot,
  kAnd,
  kOr,
  kXor,
  // On floats and integers.
  kAdd,
  kSub,
  kMul,
  kDiv,  // Integers round towards zero.
  kRem,  // The remainder of that division: it has the dividend's sign.
  kPow,
  kMax,  // NaN if either operand is; kMin likewise.
  kMin,
  // On any type; the result is a bool.
  kEqual,
  kLess,
  kLessEqual,
  kSelect,  // select(bool, a, b)
  kMulAdd,  // a * b + c, on floats and integers; the product may or may not be rounded.
};
constexpr auto EnumNames(ScalarOp) {
  return std::array{"cast", "neg",     "abs", "sign",  "exp",   "log",        "sqrt",   "erf",
                    "tanh", "sigmoid", "sin", "cos",   "floor", "ceil",       "round",  "not",
                    "and",  "or",      "xor", "add",   "sub",   "mul",        "div",    "rem",
                    "pow",  "max",     "min", "equal", "less",  "less_equal", "select", "mul_add"};
}

constexpr int ArityOf(ScalarOp op) {
  return op <= ScalarOp::kNot ? 1 : op <= ScalarOp::kLessEqual ? 2 : 3;
}

constexpr bool IsComparison(ScalarOp op) {
  return op >= ScalarOp::kEqual && op <= ScalarOp::kLessEqual;
}

// Whether `op` takes operands of `type` (for kSelect: the two alternatives).
constexpr bool Accepts(ScalarOp op, DType type) {
  if (op == ScalarOp::kCast || op == ScalarOp::kSelect || IsComparison(op)) return true;
  if (op >= ScalarOp::kExp && op <= ScalarOp::kRound) return IsFloat(type);
  if (op >= ScalarOp::kNot && op <= ScalarOp::kXor) return type == DType::kBool;
  return type != DType::kBool;
}

// A literal. It takes the type of the place where it is used, as by kCast.
using Scalar = std::variant<int64_t, double>;

}  // namespace kiln::ir

#endif  // KILN_IR_SCALAR_OP_H_
