// Running a whole graph with the ops' reference evaluation.
#ifndef KILN_IR_INTERPRETER_H_
#define KILN_IR_INTERPRETER_H_

#include <functional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "ir/tensor.h"

namespace kiln::ir {

// Sees each result as it is computed, those in subgraphs too.
using ResultObserver = std::function<void(const Node&, const Value& declared, const Tensor&)>;

// The graph must pass Verify, and may have open dimensions. `inputs` are in the graph's order.
absl::StatusOr<std::vector<Tensor>> Interpret(const Graph& graph, std::span<const Tensor> inputs,
                                              const ResultObserver& observe = nullptr);

}  // namespace kiln::ir

#endif  // KILN_IR_INTERPRETER_H_
