// Placing the buffers of all sections in the arenas that they share.
#ifndef KILN_LOWERING_EXEC_ARENAS_H_
#define KILN_LOWERING_EXEC_ARENAS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "lowering/exec/assembly.h"

namespace kiln::lowering {

// The plan passes memory::CheckOverlay. Fails, with the sizes, if the model is too large for the
// chip.
absl::Status PlanArenas(Assembly& assembly, int64_t max_segment_bytes);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_ARENAS_H_
