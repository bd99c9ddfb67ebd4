// The types of a node's results, control flow included. The results of branches are joined, and a
// carried value gets a type that holds in every iteration.
#ifndef KILN_IR_INFERENCE_H_
#define KILN_IR_INFERENCE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace kiln::ir {

// Checks the node, whose subgraphs have their types already.
absl::StatusOr<std::vector<TensorType>> InferResults(const Graph& graph, const Node& node);

// Gives the node's results, and the values of its subgraphs, the types that follow from its inputs.
// A node without outputs gets new values. Captures that are unused or constant cease to be.
absl::Status Retype(Graph& graph, Node& node);

// Does so for every node. Errors name it.
absl::Status Retype(Graph& graph);

}  // namespace kiln::ir

#endif  // KILN_IR_INFERENCE_H_
