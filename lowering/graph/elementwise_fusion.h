// Merging elementwise nodes, so that the values between them never reach memory:
//
//   a = add(x, y)
//   b = sigmoid(a)     ->     c = mul(#0=add(x, y), sigmoid(#0))
//   c = mul(a, b)
#ifndef KILN_LOWERING_GRAPH_ELEMENTWISE_FUSION_H_
#define KILN_LOWERING_GRAPH_ELEMENTWISE_FUSION_H_

#include <optional>

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {

// A node joins its users only if it has no others, and if they do not broadcast it (casts aside),
// so no work is repeated. Formulas grow to at most 6 inputs and 32 terms.
absl::StatusOr<bool> FuseElementwise(ir::Graph& graph, const GraphOptions& options);

// A rule for one elementwise node, which FuseElementwise includes: constants of one element become
// literals, repeated inputs are read once, and a formula that only copies goes.
std::optional<ir::ValueId> TidyElementwise(Rewriter& rewriter, const ir::Node& node);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_ELEMENTWISE_FUSION_H_
