// Where it makes no difference that a NaN in one channel of an image spreads to others.
#ifndef KILN_LOWERING_GRAPH_NAN_SPREAD_H_
#define KILN_LOWERING_GRAPH_NAN_SPREAD_H_

#include "absl/container/flat_hash_set.h"
#include "ir/formula.h"
#include "ir/graph.h"

namespace kiln::lowering {

// The values that lead only to convolutions of one group, by formulas that pass a NaN on. Those
// spread it over all channels anyway.
absl::flat_hash_set<ir::ValueId> MixedByNextLayer(const ir::Graph& graph);

// Whether the formula ends by clamping its result on both sides, so that it gives no infinity.
bool IsClamped(const ir::Formula& formula);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_NAN_SPREAD_H_
