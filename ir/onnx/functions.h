// Model-local functions.
#ifndef KILN_IR_ONNX_FUNCTIONS_H_
#define KILN_IR_ONNX_FUNCTIONS_H_

#include "absl/status/status.h"

namespace onnx {
class ModelProto;
}

namespace kiln::ir {

// Replaces each call by the function's nodes. The functions' opsets are listed after the model's.
absl::Status InlineFunctions(onnx::ModelProto& model);

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_FUNCTIONS_H_
