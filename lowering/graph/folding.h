// Removing the work that no run needs to do.
#ifndef KILN_LOWERING_GRAPH_FOLDING_H_
#define KILN_LOWERING_GRAPH_FOLDING_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

// Computes what constants, known shapes and empty tensors decide, unless a large constant would
// take the place of smaller ones.
absl::StatusOr<bool> FoldConstants(ir::Graph& graph, const GraphOptions& options);

// Drops what no output depends on.
absl::StatusOr<bool> RemoveDeadCode(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_FOLDING_H_
