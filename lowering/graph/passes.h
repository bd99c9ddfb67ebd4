// The passes that take an imported graph to one that a device can run.
#ifndef KILN_LOWERING_GRAPH_PASSES_H_
#define KILN_LOWERING_GRAPH_PASSES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/graph.h"
#include "ir/tile/chip.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

// What a graph is being prepared for.
enum class PassUse : uint8_t {
  kAlways,
  kTileKernels,
  kMixedKernels,  // Tile kernels on split cores.
  kNoMixedKernels,
  kVendorOperators,
};

struct GraphPass {
  absl::string_view name;
  // Takes and leaves a graph that passes ir::Verify, and says whether it changed anything. After an
  // error the graph is unusable.
  absl::StatusOr<bool> (*run)(ir::Graph& graph, const GraphOptions& options);
  PassUse use = PassUse::kAlways;
};

// Optimisers see the fused graph just before this pass.
inline constexpr absl::string_view kFirstPassAfterFusion = "precision";

// All of them, in the order in which to run them; a pass may come more than once.
std::span<const GraphPass> GraphPasses();

// Those for one source of kernels. After the passes for Kiln's own, every node with static shapes
// obeys the kernel rules in ir/ops/core_ops.h. An output may be an input, a constant or the same
// value as another output.
std::vector<GraphPass> GraphPassesFor(ir::KernelSource kernels, const tile::Chip& chip);

// After the vendor's passes, these let Kiln's kernels do each node by itself, for the simulator.
std::span<const GraphPass> StandInPasses();

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_PASSES_H_
