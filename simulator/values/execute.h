// Computes one instruction's values in a core's on-chip memories and in global memory.
#ifndef KILN_SIMULATOR_VALUES_EXECUTE_H_
#define KILN_SIMULATOR_VALUES_EXECUTE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/tile/chip.h"
#include "simulator/machine/job.h"
#include "simulator/machine/lazy_array.h"
#include "simulator/machine/step.h"
#include "simulator/values/deferred_loads.h"

namespace kiln::simulator {

// The on-chip memories of one core.
class Scratchpads {
 public:
  explicit Scratchpads(const tile::Chip& chip);
  std::byte* operator[](tile::Memory memory) const {
    return memories_[static_cast<size_t>(memory)].data();
  }

 private:
  std::vector<LazyArray<std::byte>> memories_;
};

// The step has been admitted and is not empty. `overflowed` may be null; see Array. Without
// `deferred`, each load is copied at once. Gives the index at which a gather stopped, if one was
// out of range.
std::optional<int64_t> Execute(const Step& step, const Scratchpads& scratchpads,
                               std::span<const BoundArgument> arguments, bool* overflowed,
                               DeferredLoads* deferred);

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_VALUES_EXECUTE_H_
