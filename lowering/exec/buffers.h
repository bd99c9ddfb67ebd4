// Which regions share a buffer, and when each buffer is live.
#ifndef KILN_LOWERING_EXEC_BUFFERS_H_
#define KILN_LOWERING_EXEC_BUFFERS_H_

#include <cstdint>
#include <vector>

#include "ir/exec/section.h"
#include "lowering/exec/task_graph.h"
#include "lowering/exec/task_order.h"
#include "lowering/memory/problem.h"

namespace kiln::lowering {

struct BufferAssignment {
  // One padded buffer for each root, with lifetimes counted in waves.
  memory::Problem problem;
  // For each region. In the arena, `index` is that of the problem's buffer and `offset` counts
  // from the buffer's start.
  std::vector<exec::Place> places;
  // The peak of live bytes, or the largest int64_t if that overflows.
  int64_t peak = 0;
};

// An elementwise launch writes over an operand of its result's shape, format and element size if
// no other task still needs that operand's bytes.
BufferAssignment AssignBuffers(const TaskGraph& graph, const std::vector<Turn>& turns,
                               const tile::Chip& chip);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_BUFFERS_H_
