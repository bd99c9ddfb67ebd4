// From the graph IR to the execute graph.
#ifndef KILN_LOWERING_EXEC_LOWER_H_
#define KILN_LOWERING_EXEC_LOWER_H_

#include "absl/status/statusor.h"
#include "ir/exec/executable.h"
#include "ir/graph.h"
#include "ir/tile/chip.h"

namespace kiln::lowering {

// Compiles the kernels, orders the launches over at most `streams` streams, and plans the arena.
// The graph is verified, and its tensors have the formats that kernels need.
absl::StatusOr<exec::Executable> LowerToExecutable(const ir::Graph& graph, const tile::Chip& chip,
                                                   int streams,
                                                   int64_t max_segment_bytes = INT64_MAX);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_LOWER_H_
