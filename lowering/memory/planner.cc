#include "lowering/memory/planner.h"

#include "base/status.h"
#include "lowering/memory/checker.h"
#include "lowering/memory/first_fit.h"
#include "lowering/memory/reduction.h"

namespace kiln::memory {

absl::StatusOr<Plan> PlanMemory(const Problem& problem, const PlanOptions& options) {
  KILN_ASSIGN_OR_RETURN(const Reduction reduction, Reduce(problem));
  Plan plan;
  std::vector<Offsets> offsets;
  for (const Packing& packing : reduction.packings) {
    offsets.push_back(FirstFit(packing));
    Arena arena{Height(packing, offsets.back()), LowerBound(packing)};
    arena.proven_optimal = arena.height == arena.lower_bound;
    if (options.capacity && arena.lower_bound > *options.capacity) {
      return Exhausted("cannot fit in ", *options.capacity, " bytes: ", arena.lower_bound,
                       " are live at once");
    }
    if (options.capacity && arena.height > *options.capacity) {
      return absl::DeadlineExceededError(absl::StrCat("no plan found within ", *options.capacity));
    }
    plan.arenas.push_back(arena);
  }
  for (size_t id = 0; id < problem.buffers.size(); ++id) {
    const auto& [block, offset] = reduction.seats[id];
    plan.offsets.push_back(offset + (block ? offsets[problem.buffers[id].memory_kind][*block] : 0));
  }
  KILN_RETURN_IF_ERROR(CheckPlan(problem, plan));
  return plan;
}

}  // namespace kiln::memory
