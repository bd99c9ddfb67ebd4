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
  // On integers. A shift by less than 0, or by the width or more, moves every bit out. A shift to
  // the right keeps the sign.
  kBitNot,
  kBitAnd,
  kBitOr,
  kBitXor,
  kShiftLeft,
  kShiftRight,
};

// The types that an op's operands may have. For kSelect, this concerns the two alternatives.
enum class OperandTypes : uint8_t { kAny, kNumbers, kFloats, kIntegers, kBools };

struct ScalarOpTraits {
  ScalarOp op;
  const char* name;
  int arity;
  OperandTypes operands;
  bool compares = false;
};

// One row for each op, in the order of the enumeration.
inline constexpr auto kScalarOps = std::to_array<ScalarOpTraits>({
    {ScalarOp::kCast, "cast", 1, OperandTypes::kAny},
    {ScalarOp::kNeg, "neg", 1, OperandTypes::kNumbers},
    {ScalarOp::kAbs, "abs", 1, OperandTypes::kNumbers},
    {ScalarOp::kSign, "sign", 1, OperandTypes::kNumbers},
    {ScalarOp::kExp, "exp", 1, OperandTypes::kFloats},
    {ScalarOp::kLog, "log", 1, OperandTypes::kFloats},
    {ScalarOp::kSqrt, "sqrt", 1, OperandTypes::kFloats},
    {ScalarOp::kErf, "erf", 1, OperandTypes::kFloats},
    {ScalarOp::kTanh, "tanh", 1, OperandTypes::kFloats},
    {ScalarOp::kSigmoid, "sigmoid", 1, OperandTypes::kFloats},
    {ScalarOp::kSin, "sin", 1, OperandTypes::kFloats},
    {ScalarOp::kCos, "cos", 1, OperandTypes::kFloats},
    {ScalarOp::kFloor, "floor", 1, OperandTypes::kFloats},
    {ScalarOp::kCeil, "ceil", 1, OperandTypes::kFloats},
    {ScalarOp::kRound, "round", 1, OperandTypes::kFloats},
    {ScalarOp::kNot, "not", 1, OperandTypes::kBools},
    {ScalarOp::kAnd, "and", 2, OperandTypes::kBools},
    {ScalarOp::kOr, "or", 2, OperandTypes::kBools},
    {ScalarOp::kXor, "xor", 2, OperandTypes::kBools},
    {ScalarOp::kAdd, "add", 2, OperandTypes::kNumbers},
    {ScalarOp::kSub, "sub", 2, OperandTypes::kNumbers},
    {ScalarOp::kMul, "mul", 2, OperandTypes::kNumbers},
    {ScalarOp::kDiv, "div", 2, OperandTypes::kNumbers},
    {ScalarOp::kRem, "rem", 2, OperandTypes::kNumbers},
    {ScalarOp::kPow, "pow", 2, OperandTypes::kNumbers},
    {ScalarOp::kMax, "max", 2, OperandTypes::kNumbers},
    {ScalarOp::kMin, "min", 2, OperandTypes::kNumbers},
    {ScalarOp::kEqual, "equal", 2, OperandTypes::kAny, /*compares=*/true},
    {ScalarOp::kLess, "less", 2, OperandTypes::kAny, /*compares=*/true},
    {ScalarOp::kLessEqual, "less_equal", 2, OperandTypes::kAny, /*compares=*/true},
    {ScalarOp::kSelect, "select", 3, OperandTypes::kAny},
    {ScalarOp::kMulAdd, "mul_add", 3, OperandTypes::kNumbers},
    {ScalarOp::kBitNot, "bit_not", 1, OperandTypes::kIntegers},
    {ScalarOp::kBitAnd, "bit_and", 2, OperandTypes::kIntegers},
    {ScalarOp::kBitOr, "bit_or", 2, OperandTypes::kIntegers},
    {ScalarOp::kBitXor, "bit_xor", 2, OperandTypes::kIntegers},
    {ScalarOp::kShiftLeft, "shift_left", 2, OperandTypes::kIntegers},
    {ScalarOp::kShiftRight, "shift_right", 2, OperandTypes::kIntegers},
});
static_assert(IsInEnumOrder(kScalarOps, &ScalarOpTraits::op));

constexpr auto EnumNames(ScalarOp) { return NamesIn(kScalarOps); }

constexpr const ScalarOpTraits& TraitsOf(ScalarOp op) {
  return kScalarOps[static_cast<size_t>(op)];
}

constexpr int ArityOf(ScalarOp op) { return TraitsOf(op).arity; }
constexpr bool IsComparison(ScalarOp op) { return TraitsOf(op).compares; }

// Whether `op` takes operands of `type`.
constexpr bool Accepts(ScalarOp op, DType type) {
  switch (TraitsOf(op).operands) {
    case OperandTypes::kAny:
      return true;
    case OperandTypes::kNumbers:
      return type != DType::kBool;
    case OperandTypes::kFloats:
      return IsFloat(type);
    case OperandTypes::kIntegers:
      return type != DType::kBool && !IsFloat(type);
    case OperandTypes::kBools:
      return type == DType::kBool;
  }
  return false;
}

// A literal. It takes the type of the place where it is used, as by kCast.
using Scalar = std::variant<int64_t, double>;

}  // namespace kiln::ir

#endif  // KILN_IR_SCALAR_OP_H_
