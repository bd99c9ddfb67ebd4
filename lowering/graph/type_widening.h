// Moves nodes whose types no core has to the cores, in the types of carriers.h.
//
//   y:i16 = add(a, b)    ->    y = narrow(wrap(add(widen(a), widen(b))))
//
// A widen of a narrow is dropped, so the model's own type remains only at its inputs and outputs,
// at control flow, and beside nodes that stay on the control CPU.
#ifndef KILN_LOWERING_GRAPH_TYPE_WIDENING_H_
#define KILN_LOWERING_GRAPH_TYPE_WIDENING_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

absl::StatusOr<bool> WidenTypes(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_TYPE_WIDENING_H_
