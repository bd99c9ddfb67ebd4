// The cases of every_operator_test.cc for the less common operators.
#ifndef KILN_IR_ONNX_OPERATOR_CASES_H_
#define KILN_IR_ONNX_OPERATOR_CASES_H_

#include "ir/onnx/operator_testing.h"

namespace kiln::ir {

Cases RareCases();
// For the domain com.microsoft.
Cases ContribCases();

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_OPERATOR_CASES_H_
