// The cube takes a conv's groups only in whole blocks of channels. Two groups with the weights A
// and B get there in one of two ways:
//
//   integers: merged   A 0        floats: each padded   A 0     B 0
//                      0 B                              0 0 ,   0 0
//
// Merging needs no copy of the image, but multiplies one group's inputs by zeros in another's sums.
// For floats that would turn an infinity into NaN in outputs that it does not reach.
//
// A depthwise conv is several times as fast merged. It is merged where the next layer spreads a NaN
// just as far, and where its image has no infinity: because it was clamped, or because it comes
// from a layer that --precision has narrowed, in which an infinity is an error.
#ifndef KILN_LOWERING_GRAPH_CONV_GROUPS_H_
#define KILN_LOWERING_GRAPH_CONV_GROUPS_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

// Whether a conv with these weights and groups runs on the vector cores.
inline bool IsDepthwise(const ir::TensorType& weights, int64_t groups) {
  return groups > 1 && weights.rank() == 4 && weights.shape[0] == groups && weights.shape[1] == 1;
}

// Float groups of one input channel and a few outputs become depthwise instead.
absl::StatusOr<bool> MergeConvGroups(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_CONV_GROUPS_H_
