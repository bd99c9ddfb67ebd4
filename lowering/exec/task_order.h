// When, and on which stream, each task runs.
#ifndef KILN_LOWERING_EXEC_TASK_ORDER_H_
#define KILN_LOWERING_EXEC_TASK_ORDER_H_

#include <cstdint>
#include <vector>

#include "lowering/exec/task_graph.h"

namespace kiln::lowering {

// Orders of all tasks that tend to keep few bytes live. The first is the graph's own.
std::vector<std::vector<TaskId>> CandidateOrders(const TaskGraph& graph);

// Time passes in waves. The steps of one wave are independent and have a stream each, and their
// buffers are kept apart, so they may run side by side. A join shares its last part's wave.
//
//   wave        0     1     2     3
//   stream 0   stem  left1 left2  add
//   stream 1         right
struct Turn {
  TaskId task = 0;
  int32_t wave = 0;
  int32_t stream = 0;
};

// Fills each wave with the ready tasks that come first in `order`. The result is sorted by wave,
// and each task comes after those it reads from. Tasks whose tensors would push one another out of
// an L2 of `l2_bytes` gain nothing side by side, and share no wave.
std::vector<Turn> AssignTurns(const TaskGraph& graph, const std::vector<TaskId>& order, int streams,
                              int64_t l2_bytes);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_TASK_ORDER_H_
