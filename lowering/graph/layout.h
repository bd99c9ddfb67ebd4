// Choosing each tensor's storage format.
//
//   x -> conv -> add -> pool -> y       x -> relayout -> conv -> add -> pool -> relayout -> y
//         |       |               ->                      |       |
//         w      bias                                 fractal_z  nc1hwc0
#ifndef KILN_LOWERING_GRAPH_LAYOUT_H_
#define KILN_LOWERING_GRAPH_LAYOUT_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

// Gives convs and pools nc1hwc0 images and blocked weights, and matmuls a constant b in nz. Other
// ops take nc1hwc0 where their rules allow it and that converts no more elements than staying in
// nd. Each conversion is made once, and those of constants while compiling. MergeConvGroups must
// have run.
absl::StatusOr<bool> AssignLayouts(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_LAYOUT_H_
