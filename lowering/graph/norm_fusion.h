// Recognises layer and RMS norms over the last axes, and takes in the scale and shift after them:
//
//   c = x - mean(x), or c = x
//   y = c / sqrt(mean(c * c) + epsilon) * scale + shift     =>     norm(x, scale, shift)
//
// The division may also be a product with a reciprocal, or with a power of -0.5.
#ifndef KILN_LOWERING_GRAPH_NORM_FUSION_H_
#define KILN_LOWERING_GRAPH_NORM_FUSION_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

absl::StatusOr<bool> FuseNorms(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_NORM_FUSION_H_
