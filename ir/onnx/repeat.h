// Steps that each depend on the last, for the importers of recurrent operators.
#ifndef KILN_IR_ONNX_REPEAT_H_
#define KILN_IR_ONNX_REPEAT_H_

#include "absl/functional/function_ref.h"
#include "ir/onnx/node_importer.h"

namespace kiln::ir {

// Gives the next state, and then any outputs. `operands` stand for those given to Repeat.
using RepeatedStep = absl::FunctionRef<Values(NodeImporter& body, ValueId number,
                                              const Values& state, const Values& operands)>;

// Takes `count` steps, which is a list of one. Gives the last state, and then each output stacked
// over the steps. Up to 32 steps are unrolled if their number is known, and otherwise the host runs
// a loop. An operand may be absent.
Values Repeat(NodeImporter& n, ValueId count, Values state, Values operands, RepeatedStep step);

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_REPEAT_H_
