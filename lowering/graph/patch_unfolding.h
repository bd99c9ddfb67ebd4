// A conv that cuts an image of few channels into wide patches, as a vision transformer starts with,
// becomes a transposition and a matmul. The chip's im2col has no field for so long a stride.
#ifndef KILN_LOWERING_GRAPH_PATCH_UNFOLDING_H_
#define KILN_LOWERING_GRAPH_PATCH_UNFOLDING_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

absl::StatusOr<bool> UnfoldPatches(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_PATCH_UNFOLDING_H_
