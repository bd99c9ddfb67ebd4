// From the graph IR to the execute graph.
#ifndef KILN_LOWERING_EXEC_LOWER_H_
#define KILN_LOWERING_EXEC_LOWER_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/exec/arenas.h"
#include "lowering/exec/assembly.h"
#include "lowering/exec/lower_block.h"

namespace kiln::lowering {

// Takes one graph, or one for each gear. It keeps no graph, so few copies of the weights are alive.
class Lowering {
 public:
  Lowering(const tile::Chip& chip, int streams, const KernelOptions& options, PassLog& log)
      : assembly_(chip, streams, options, log) {}

  // The graph is as LowerBlock needs it. Gears differ only in their shapes.
  absl::Status Add(const ir::Graph& graph);

  // The last inputs and outputs of each graph are this many states, as BindState leaves them.
  void SetStates(size_t count, int64_t capacity) {
    states_ = count;
    assembly_.executable.host.state_capacity = count > 0 ? capacity : 0;
  }

  // Every output is allocated, computed, copied and freed.
  absl::StatusOr<Unplanned> Finish() &&;

 private:
  exec::Register NewRegister() {
    return static_cast<exec::Register>(assembly_.executable.host.registers++);
  }
  void Begin(const ir::Graph& graph);

  Assembly assembly_;
  size_t states_ = 0;
  std::vector<Location> inputs_;
  exec::Register allocator_ = exec::Register::kAbsent;
  std::vector<exec::Register> destinations_;
  std::vector<exec::Block> blocks_;  // One for each graph.
};

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_LOWER_H_
