// From a static graph to a section.
#ifndef KILN_LOWERING_EXEC_LOWER_SECTION_H_
#define KILN_LOWERING_EXEC_LOWER_SECTION_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "lowering/exec/assembly.h"

namespace kiln::lowering {

// Compiles the kernels and orders the launches, and gives the new section's index. PlanArenas then
// places its buffers. The graph is as BuildTaskGraph needs it.
absl::StatusOr<int32_t> LowerSection(const ir::Graph& graph, Assembly& assembly);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_LOWER_SECTION_H_
