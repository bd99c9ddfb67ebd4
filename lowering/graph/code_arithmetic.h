// Keeps the small integers of a formula in float32, which holds them exactly, where the ranges of
// its terms show that nothing wraps and nothing is NaN. The chip reaches a byte only by way of f16,
// so each cast that goes saves several instructions.
//
//   f32(sub(i32(i8(round(x))), 3))    ->    add(min(max(round(x), -128), 127), -3)
#ifndef KILN_LOWERING_GRAPH_CODE_ARITHMETIC_H_
#define KILN_LOWERING_GRAPH_CODE_ARITHMETIC_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

absl::StatusOr<bool> SimplifyCodes(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_CODE_ARITHMETIC_H_
