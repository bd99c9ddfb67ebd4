#include "hal/ascend/stream_timer.h"

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace kiln::hal::ascend {

absl::Status StreamTimer::Mark(Edge edge, size_t launch) {
  constexpr size_t kMostQueued = 28;  // With 32 streams, just under the limit.
  const Cann& cann = board_.cann();
  if (queued_.size() == kMostQueued) {
    KILN_RETURN_IF_ERROR(cann.Call(cann.runtime.synchronize_event, queued_.front().event.get()));
    KILN_RETURN_IF_ERROR(ReadOldest());
  }
  if (idle_.empty()) {
    KILN_ASSIGN_OR_RETURN(Owned event, board_.CreateEvent(EventFlag::kTimeline));
    idle_.push_back(std::move(event));
  }
  KILN_RETURN_IF_ERROR(cann.Call(cann.runtime.record_event, idle_.back().get(), stream_));
  queued_.push_back({std::move(idle_.back()), edge, launch});
  idle_.pop_back();
  return absl::OkStatus();
}

absl::Status StreamTimer::ReadOldest() {
  const auto& [event, edge, launch] = queued_.front();
  float milliseconds = 0;
  if (edge != Edge::kOrigin && last_ != nullptr)
    KILN_RETURN_IF_ERROR(
        board_.cann().Call(board_.cann().runtime.elapsed, &milliseconds, last_.get(), event.get()));
  microseconds_ = edge == Edge::kOrigin ? 0 : microseconds_ + 1e3 * milliseconds;
  const int64_t cycle = board_.chip().Cycles(microseconds_);
  if (edge == Edge::kStart) profile_.launches[launch].start_cycle = cycle;
  if (edge == Edge::kEnd) {
    profile_.launches[launch].cycles = cycle - profile_.launches[launch].start_cycle;
    profile_.cycles = std::max(profile_.cycles, cycle);
  }
  if (Owned spent = std::exchange(last_, event)) idle_.push_back(std::move(spent));
  queued_.pop_front();
  return absl::OkStatus();
}

absl::Status StreamTimer::Collect() {
  while (!queued_.empty()) KILN_RETURN_IF_ERROR(ReadOldest());
  return absl::OkStatus();
}

void StreamTimer::Discard() {
  for (Queued& mark : std::exchange(queued_, {})) idle_.push_back(std::move(mark.event));
}

}  // namespace kiln::hal::ascend
