// Removing data movement that changes nothing, or that a neighbour can do for free.
#ifndef KILN_LOWERING_GRAPH_SIMPLIFY_H_
#define KILN_LOWERING_GRAPH_SIMPLIFY_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

// Drops identities, merges chains of reshapes, transposes and slices, turns whatever keeps the
// order of elements into a reshape, and folds transposes into matmuls, zero padding into
// convolutions and expands into elementwise ops.
absl::StatusOr<bool> Simplify(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_SIMPLIFY_H_
