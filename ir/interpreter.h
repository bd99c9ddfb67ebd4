// Running a whole graph with the ops' reference evaluation.
#ifndef KILN_IR_INTERPRETER_H_
#define KILN_IR_INTERPRETER_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "ir/tensor.h"

namespace kiln::ir {

// The graph must pass Verify, and may have open dimensions. `inputs` are in the graph's order.
absl::StatusOr<std::vector<Tensor>> Interpret(const Graph& graph, std::span<const Tensor> inputs);

}  // namespace kiln::ir

#endif  // KILN_IR_INTERPRETER_H_
