// How each supported ONNX operator is expressed in core ops.
#ifndef KILN_IR_ONNX_OPERATORS_H_
#define KILN_IR_ONNX_OPERATORS_H_

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "absl/strings/string_view.h"
#include "ir/onnx/node_importer.h"
#include "ir/ops/registry.h"

namespace kiln::ir {

// Where an operator's work is done, unless it folds when compiling.
enum class Runs : uint8_t {
  kVector,
  kCube,
  kCubeAndVector,
  kMixed,
  kControlCpu,
  kVectorAndControlCpu,
  kHost,
  kNowhere
};
constexpr auto EnumNames(Runs) {
  return std::array{"vector", "cube",        "cube, vector",
                    "mixed",  "control CPU", "vector, control CPU",
                    "host",   "no launch"};
}

struct Operator {
  // `import` returns the node's first output.
  template <typename Import>
  Operator(Import import, Runs runs = Runs::kVector, absl::string_view limits = "")
      : import(std::move(import)), runs(runs), limits(limits) {}

  std::function<ValueId(NodeImporter&)> import;  // Null for control flow, which imports subgraphs.
  Runs runs;
  absl::string_view limits;
  bool takes_sequences = false;  // Or optionals.
};

// By the operator's type.
using OperatorTable = std::map<absl::string_view, Operator>;

OperatorTable AllOperators();

// The ops that get a node's inputs and attributes as they are: those of plugins, whose names are
// "domain::Type", and those with an `onnx_type`.
OperatorTable CustomOperators(const OpRegistry& registry);

using OnnxAttributes = decltype(OnnxNode::attributes);

// Imports another of these operators in the node's place, and gives its first `outputs` outputs. It
// is read as of a recent opset unless one is given.
Values ImportAs(NodeImporter& n, absl::string_view type, Values inputs, OnnxAttributes attributes,
                size_t outputs, int64_t opset = 23);
inline ValueId ImportAs(NodeImporter& n, absl::string_view type, Values inputs,
                        OnnxAttributes attributes = {}) {
  return ImportAs(n, type, std::move(inputs), std::move(attributes), 1)[0];
}

// They make up all operators.
OperatorTable ContribOperators();
OperatorTable ContribAttentionOperators();
OperatorTable ContribQuantizationOperators();
OperatorTable LossOperators();
OperatorTable RandomOperators();
OperatorTable SamplingOperators();
OperatorTable SearchOperators();
OperatorTable SequenceOperators();
OperatorTable SignalOperators();
OperatorTable StateOperators();
OperatorTable AttentionOperators();
OperatorTable ConvolutionOperators();
OperatorTable EinsumOperators();
OperatorTable IndexingOperators();
OperatorTable QuantizationOperators();
OperatorTable RecurrentOperators();
OperatorTable ElementwiseOperators();
OperatorTable LayerOperators();
OperatorTable ReductionOperators();
OperatorTable ResizeOperators();
OperatorTable TensorOperators();

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_OPERATORS_H_
