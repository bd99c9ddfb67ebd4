// From a graph to a block of the host program.
#ifndef KILN_LOWERING_EXEC_LOWER_BLOCK_H_
#define KILN_LOWERING_EXEC_LOWER_BLOCK_H_

#include <span>

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/exec/assembly.h"

namespace kiln::lowering {

// The registers that hold one value. `held` is always set; the others are where it is known to be.
struct Location {
  exec::Register held = exec::Register::kAbsent;
  exec::Register host = exec::Register::kAbsent;
  exec::Register device = exec::Register::kAbsent;
};

// The block takes no arguments, yields the graph's outputs, and frees nothing yet. Runs of static
// nodes become sections. The graph is verified, and its tensors have the formats that kernels need.
absl::StatusOr<exec::Block> LowerBlock(const ir::Graph& graph, std::span<const Location> inputs,
                                       exec::Register allocator, Assembly& assembly);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_LOWER_BLOCK_H_
