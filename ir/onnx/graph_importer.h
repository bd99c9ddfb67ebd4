// From an ONNX graph, with the subgraphs of If and Loop, to core ops.
#ifndef KILN_IR_ONNX_GRAPH_IMPORTER_H_
#define KILN_IR_ONNX_GRAPH_IMPORTER_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "ir/onnx/onnx_graph.h"
#include "ir/onnx/operators.h"

namespace kiln::ir {

struct ImportOptions {
  // By input name: types to use in place of those that the model declares.
  std::map<std::string, TensorType> input_types;
  // If the model is being run at a batch size that it may not have been exported for: that size.
  // A Reshape that would then fold the batch into a fixed first size of 1 is an error.
  int64_t batch_size = 1;
  // These results become outputs too, after the model's own.
  std::vector<std::string> extra_outputs = {};
};

// An If whose condition is known becomes its branch. A branch that cannot run at the given shapes
// becomes one that fails with the reason, unless neither can.
absl::StatusOr<Graph> ImportGraph(const OnnxGraph& source, const OperatorTable& operators,
                                  const ImportOptions& options);

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_GRAPH_IMPORTER_H_
