// A formula as a list of steps, each of which a library of operators does in one call:
//
//   min(max(add($0, $1), 0), 6)     ->     #0 = add($0, $1);  clamp(#0) with the numbers 0 and 6
#ifndef KILN_IR_FORMULA_STEPS_H_
#define KILN_IR_FORMULA_STEPS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "ir/formula.h"

namespace kiln::ir {

// What a step does, if it is not one scalar op on tensors. Each takes one tensor, x.
enum class Idiom : uint8_t {
  kAddNumber,  // These five have one number.
  kSubNumber,
  kMulNumber,
  kDivNumber,
  kPowNumber,
  kClamp,      // Its numbers are the least and the most.
  kLeakyRelu,  // Its number is the slope.
  kRelu,
  kSilu,
  kGelu,
  kGeluTanh,
  kHardSwish,
  kHardSigmoid,
  kRsqrt,
  kReciprocal,
};

struct FormulaStep {
  int term = 0;  // The one that it computes.
  std::optional<Idiom> idiom;
  absl::InlinedVector<int, 3> operands;  // Inputs, literals, or the terms of earlier steps.
  std::vector<Scalar> numbers;
};

struct SteppedFormula {
  Formula formula;                 // With each mul_add as a mul and an add.
  std::vector<FormulaStep> steps;  // None if the result is an input or a literal.
};

SteppedFormula CutIntoSteps(const Formula& formula, bool with_idioms = true);

}  // namespace kiln::ir

#endif  // KILN_IR_FORMULA_STEPS_H_
