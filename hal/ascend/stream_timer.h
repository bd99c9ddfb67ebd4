// Timing the launches of one stream with the board's events.
#ifndef KILN_HAL_ASCEND_STREAM_TIMER_H_
#define KILN_HAL_ASCEND_STREAM_TIMER_H_

#include <cstdint>
#include <deque>
#include <vector>

#include "absl/status/status.h"
#include "hal/ascend/board.h"
#include "hal/profile.h"

namespace kiln::hal::ascend {

// Chips have as few as 1,023 events, so it reuses a few: when all are queued, the host waits for
// the oldest. That leaves the device enough work to stay busy.
class StreamTimer {
 public:
  enum class Edge : uint8_t { kOrigin, kStart, kEnd };

  // Times go into the profile's launches, in cycles from the origin.
  StreamTimer(const Board& board, Handle stream, Profile& profile)
      : board_(board), stream_(stream), profile_(profile) {}

  absl::Status Mark(Edge edge, size_t launch = 0);
  // For when the stream is idle: reads every mark.
  absl::Status Collect();
  // For when it is idle, and the marks are of no use.
  void Discard();

 private:
  struct Queued {
    Owned event;
    Edge edge = Edge::kOrigin;
    size_t launch = 0;
  };
  absl::Status ReadOldest();

  const Board& board_;
  Handle stream_;
  Profile& profile_;
  std::deque<Queued> queued_;
  std::vector<Owned> idle_;
  Owned last_;  // The mark that was read last, and its time.
  double microseconds_ = 0;
};

}  // namespace kiln::hal::ascend

#endif  // KILN_HAL_ASCEND_STREAM_TIMER_H_
