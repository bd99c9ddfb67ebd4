// Makes the formula behind a product that product's epilogue, which saves a launch and overlaps
// with the cube: dequantising, a bias, a residual, an activation, and quantising again.
//
//   s:i32 = conv(x, w)
//   y:i8 = elementwise(s, scale, skip)    ->    y = conv(x, w, _, _, scale, skip) {epilogue = ...}
#ifndef KILN_LOWERING_GRAPH_EPILOGUE_FUSION_H_
#define KILN_LOWERING_GRAPH_EPILOGUE_FUSION_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

absl::StatusOr<bool> FuseEpilogues(ir::Graph& graph, const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_EPILOGUE_FUSION_H_
