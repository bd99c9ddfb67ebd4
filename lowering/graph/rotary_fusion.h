// Recognises the rotary position embedding as Hugging Face's models spell it.
//
//   x * cos + concat(-x[..., h:], x[..., :h]) * sin    ->    rotary(x, cos, sin)
//
// A transpose before it, and the concat that doubles a table, go into it too.
#ifndef KILN_LOWERING_GRAPH_ROTARY_FUSION_H_
#define KILN_LOWERING_GRAPH_ROTARY_FUSION_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

absl::StatusOr<bool> FuseRotary(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_ROTARY_FUSION_H_
