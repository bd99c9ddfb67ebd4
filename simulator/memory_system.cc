#include "simulator/memory_system.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "ir/tile/latency.h"

namespace kiln::simulator {
namespace {

int64_t PowerOfTwoAbove(int64_t value) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(value) + 1));
}

}  // namespace

MemorySystem::MemorySystem(const tile::Chip& chip)
    : chip_(chip),
      line_shift_(std::countr_zero(static_cast<uint64_t>(chip.l2_line_bytes))),
      capacity_(chip.l2_bytes / chip.l2_line_bytes),
      dram_{DramBytesPerCycle(chip)},
      l2_read_{chip.l2_read_rate},
      l2_write_{chip.l2_write_rate},
      last_fill_(capacity_),
      dirty_(PowerOfTwoAbove(capacity_)),
      dirty_mask_(PowerOfTwoAbove(capacity_) - 1) {}

int64_t MemorySystem::Port::Serve(int64_t start, int64_t bytes) {
  if (bytes == 0) return start;
  free = std::max(free, static_cast<double>(start)) + static_cast<double>(bytes) / rate;
  return static_cast<int64_t>(std::ceil(free));
}

MemorySystem::Outcome MemorySystem::Transfer(const Allocation& allocation,
                                             const tile::Footprint& bytes, Access access,
                                             int64_t start, int64_t cycles) {
  int64_t* const fills =
      fills_.try_emplace(allocation.id, (allocation.bytes >> line_shift_) + 1).first->second.data();
  const bool writes = access != Access::kRead;
  int64_t missed = 0;
  int64_t written_back = 0;
  const auto touch = [&](const tile::ByteRange& run) {
    for (int64_t line = run.begin >> line_shift_; line <= (run.end - 1) >> line_shift_; ++line) {
      if (fills[line] <= last_fill_ - capacity_) {
        fills[line] = ++last_fill_;
        ++missed;
        written_back +=
            std::exchange(dirty_[(last_fill_ - capacity_) & dirty_mask_], false) ? 1 : 0;
      }
      if (writes) dirty_[fills[line] & dirty_mask_] = true;
    }
  };
  // Runs that are less than a line apart touch every line between them.
  tile::Footprint lines = bytes;
  if (tile::Footprint::Axis& first = lines.axes[0];
      first.stride - lines.run < chip_.l2_line_bytes) {
    lines.run += (std::exchange(first.count, 1) - 1) * first.stride;
  }
  lines.ForEachRun(touch);

  const int64_t fetched = access == Access::kWrite ? 0 : missed;
  Outcome outcome{.dram_bytes = (fetched + written_back) << line_shift_};
  outcome.end = std::max({start + cycles, dram_.Serve(start, outcome.dram_bytes),
                          (writes ? l2_write_ : l2_read_).Serve(start, bytes.bytes())});
  outcome.arrival = outcome.end + chip_.l2_latency + (fetched > 0 ? chip_.dram_latency : 0);
  return outcome;
}

}  // namespace kiln::simulator
