// Taking a batch of images through some layers a part at a time, so that what lies between the
// layers stays in L2:
//
//   a = conv(x)             a0 = conv(x[:16])   b0 = pool(a0)
//   b = pool(a)      ->     a1 = conv(x[16:])   b1 = pool(a1)
//                           b = concat(b0, b1)
//
// The slices are views and the concat is written in place, so neither costs a launch.
#ifndef KILN_LOWERING_GRAPH_BATCH_SLICING_H_
#define KILN_LOWERING_GRAPH_BATCH_SLICING_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

// Does so for stretches of static nodes, where it is estimated to be faster on the options' chip.
absl::StatusOr<bool> SliceBatches(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_BATCH_SLICING_H_
