// Keeps quantised weights as codes where the other factor is floats.
//
//   matmul(a, dequantize(codes, scales, zeros))    ->    packed_matmul(a, words, scales, zeros)
#ifndef KILN_LOWERING_GRAPH_WEIGHT_PACKING_H_
#define KILN_LOWERING_GRAPH_WEIGHT_PACKING_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

absl::StatusOr<bool> PackWeights(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_WEIGHT_PACKING_H_
