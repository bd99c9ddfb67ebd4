// Computes one block's values, in an order that its flags allow.
#ifndef KILN_SIMULATOR_BLOCK_RUNNER_H_
#define KILN_SIMULATOR_BLOCK_RUNNER_H_

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "simulator/lazy_array.h"
#include "simulator/sanitizer/core_sanitizer.h"
#include "simulator/scalar_unit.h"

namespace kiln::simulator {

// A host thread runs block after block in one set of scratchpads, which so stay in its cache.
class BlockRunner {
 public:
  explicit BlockRunner(const tile::Chip& chip);

  // Gives the fault that stopped it, if one did. A deadlock just stops it; the timeline reports
  // that. `sanitizer` may be null.
  std::optional<Hazard> Run(const Job& job, int64_t block, CoreSanitizer* sanitizer);

 private:
  // False if the step has to wait.
  bool TryRun(const Step& step);
  void RunQueues();
  void Execute(const Step& step);
  std::byte* Scratchpad(tile::Memory memory) const {
    return scratchpads_[static_cast<size_t>(memory)].data();
  }

  std::vector<LazyArray<std::byte>> scratchpads_;
  ScalarUnit scalar_;
  const Job* job_ = nullptr;
  int64_t block_ = 0;
  CoreSanitizer* sanitizer_ = nullptr;
  std::optional<Hazard> fault_;
  // Steps run as they are issued, unless their pipe is held by a wait that comes before its set.
  EnumArray<tile::Pipe, std::deque<Step>> queues_;
  size_t queued_ = 0;
  std::array<int64_t, FlagId::kCount> raised_{};
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_BLOCK_RUNNER_H_
