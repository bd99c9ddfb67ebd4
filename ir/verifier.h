// What every pass may assume of a graph, and must leave true.
#ifndef KILN_IR_VERIFIER_H_
#define KILN_IR_VERIFIER_H_

#include "absl/status/status.h"
#include "ir/graph.h"

namespace kiln::ir {

// Checks that each value is defined once and before its uses, that each node passes its op's
// inference and has the inferred types, and that the inputs have distinct names. Inputs and outputs
// are in format nd. An error names the node.
absl::Status Verify(const Graph& graph);

}  // namespace kiln::ir

#endif  // KILN_IR_VERIFIER_H_
