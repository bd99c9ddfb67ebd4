// The reference for formulas.
#ifndef KILN_IR_OPS_FORMULA_EVALUATOR_H_
#define KILN_IR_OPS_FORMULA_EVALUATOR_H_

#include <span>

#include "ir/formula.h"
#include "ir/op_schema.h"
#include "ir/tensor.h"

namespace kiln::ir::ops {

// The formula has passed CheckFormula, the inputs broadcast to `result`, and all are in format nd.
void EvaluateFormula(const Formula& formula, std::span<const Operand> inputs, Tensor& result);

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_FORMULA_EVALUATOR_H_
