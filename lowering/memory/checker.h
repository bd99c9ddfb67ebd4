// Checks a plan against its problem. Shares no code with the planner.
#ifndef KILN_LOWERING_MEMORY_CHECKER_H_
#define KILN_LOWERING_MEMORY_CHECKER_H_

#include "absl/status/status.h"
#include "lowering/memory/problem.h"

namespace kiln::memory {

// Names the first constraint that `plan` breaks. `problem` obeys the rules in problem.h.
absl::Status CheckPlan(const Problem& problem, const Plan& plan);

}  // namespace kiln::memory

#endif  // KILN_LOWERING_MEMORY_CHECKER_H_
