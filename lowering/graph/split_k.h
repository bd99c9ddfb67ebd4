// Giving all the cube cores a share of a matmul whose result has only a few tiles:
//
//   y = matmul(a, b, bias)     ->     parts = matmul(a, b) {part_depth = 512}
//                                     y = elementwise(reduce(parts, [0]), bias)
//
// A reduce of a few long lines is cut likewise. The parts are added in a fixed order, so the result
// is the same in every run.
#ifndef KILN_LOWERING_GRAPH_SPLIT_K_H_
#define KILN_LOWERING_GRAPH_SPLIT_K_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

// Does so where shapes are static and the cost model finds it faster on the options' chip.
absl::StatusOr<bool> SplitLongSums(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_SPLIT_K_H_
