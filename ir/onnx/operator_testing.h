// Testing what one ONNX node computes.
#ifndef KILN_IR_ONNX_OPERATOR_TESTING_H_
#define KILN_IR_ONNX_OPERATOR_TESTING_H_

#include <cstdint>
#include <string>
#include <vector>

#include "ir/onnx/onnx_graph.h"
#include "ir/tensor.h"

namespace kiln::ir {

using Numbers = std::vector<double>;

Tensor Floats(Dims shape, const Numbers& values);
Tensor Floats(const Numbers& values);
Tensor List(const Dims& values);
Tensor Of(DType type, const Dims& shape, const Numbers& values);
Tensor Bools(const Numbers& values);
Tensor Real(double value);
Tensor Index(double value);
// Stands for an optional input that is left out.
Tensor Absent();

// One node. Its first input is the model's, the others are initializers, and its last output
// counts.
struct Case {
  std::string type;
  std::vector<Tensor> inputs;
  decltype(OnnxNode::attributes) attributes;
  Tensor expected;
  int64_t opset = 21;
  std::vector<std::string> outputs = {"y"};
  bool has_static_shape = true;  // The result has, when the input has.
  bool takes_open_shape = true;
};

using Cases = std::vector<Case>;

// Imports and interprets each case twice: with its input's shape known, and with it open.
void ExpectResults(const std::vector<Case>& cases);

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_OPERATOR_TESTING_H_
