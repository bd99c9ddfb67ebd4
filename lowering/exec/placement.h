// Where each node of a graph runs.
#ifndef KILN_LOWERING_EXEC_PLACEMENT_H_
#define KILN_LOWERING_EXEC_PLACEMENT_H_

#include <cstdint>
#include <span>
#include <vector>

#include "ir/graph.h"

namespace kiln::lowering {

enum class Placement : uint8_t {
  kHost,       // Arithmetic on a few sizes, or on a few values that steer the run.
  kSection,    // On the device, with static shapes and constant host inputs.
  kDynamic,    // On the device, after the host has worked out its shapes and its tiling.
  kTypesOnly,  // As kDynamic, but only the shapes of its results are read, so it is not launched.
  kControlFlow,
};

// One for each node. `on_host` are the inputs whose values only the host has, and `steering` the
// values that it needs after the graph's end.
std::vector<Placement> PlaceNodes(const ir::Graph& graph, std::span<const ir::ValueId> on_host,
                                  std::span<const ir::ValueId> steering);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_PLACEMENT_H_
