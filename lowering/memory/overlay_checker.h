// Checks an overlay's plan. Shares no code with the planner.
#ifndef KILN_LOWERING_MEMORY_OVERLAY_CHECKER_H_
#define KILN_LOWERING_MEMORY_OVERLAY_CHECKER_H_

#include "absl/status/status.h"
#include "lowering/memory/overlay.h"

namespace kiln::memory {

// Names the first constraint that `plan` breaks. `overlay` obeys the rules in overlay.h.
absl::Status CheckOverlay(const Overlay& overlay, const OverlayPlan& plan);

}  // namespace kiln::memory

#endif  // KILN_LOWERING_MEMORY_OVERLAY_CHECKER_H_
