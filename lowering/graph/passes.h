// The passes that take an imported graph to one that the tile kernels can run.
#ifndef KILN_LOWERING_GRAPH_PASSES_H_
#define KILN_LOWERING_GRAPH_PASSES_H_

#include <span>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

struct GraphPass {
  absl::string_view name;
  // Takes and leaves a graph that passes ir::Verify, and says whether it changed anything. After an
  // error the graph is unusable.
  absl::StatusOr<bool> (*run)(ir::Graph& graph, const GraphOptions& options);
};

// Optimisers see the fused graph just before this pass.
inline constexpr absl::string_view kFirstPassAfterFusion = "precision";

// In the order in which to run them; a pass may come more than once. Afterwards every node with
// static shapes obeys the kernel rules in ir/ops/core_ops.h. An output may be an input, a constant
// or the same value as another output.
std::span<const GraphPass> GraphPasses();

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_PASSES_H_
