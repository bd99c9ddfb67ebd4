// How each supported ONNX operator is expressed in core ops.
#ifndef KILN_IR_ONNX_OPERATORS_H_
#define KILN_IR_ONNX_OPERATORS_H_

#include <functional>
#include <map>

#include "absl/strings/string_view.h"
#include "ir/onnx/node_importer.h"

namespace kiln::ir {

// By the operator's type. An importer returns the node's first output.
using OperatorTable = std::map<absl::string_view, std::function<ValueId(NodeImporter&)>>;

OperatorTable ElementwiseOperators();
OperatorTable LayerOperators();
OperatorTable ReductionOperators();
OperatorTable ResizeOperators();
OperatorTable TensorOperators();

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_OPERATORS_H_
