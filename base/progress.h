// How far a piece of work has come, and a way to stop it, for other threads.
#ifndef KILN_BASE_PROGRESS_H_
#define KILN_BASE_PROGRESS_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>

#include "absl/status/status.h"

namespace kiln {

class Progress {
 public:
  // For whoever does the work. The units are its own, and it may expect more of them as it goes.
  void Set(int64_t done, int64_t total) {
    done_ = done;
    total_ = total;
  }
  // For work that is done several times over. Each round counts its units afresh.
  void BeginRound(int64_t round, int64_t rounds) {
    Set(0, 0);
    round_ = static_cast<double>(round);
    rounds_ = static_cast<double>(rounds);
  }
  void Expect(int64_t units) { total_ += units; }
  void Advance(int64_t units = 1) { done_ += units; }
  bool stopped() const { return stopped_.load(std::memory_order_relaxed); }
  absl::Status Check() const {
    return stopped() ? absl::CancelledError("it was cancelled") : absl::OkStatus();
  }

  void Stop() { stopped_ = true; }

  // From 0 to 1.
  double fraction() const {
    const double share =
        static_cast<double>(done_) / static_cast<double>(std::max<int64_t>(total_, 1));
    return (round_ + std::min(share, 1.0)) / rounds_;
  }

 private:
  std::atomic<int64_t> done_ = 0;
  std::atomic<int64_t> total_ = 0;
  std::atomic<double> round_ = 0;
  std::atomic<double> rounds_ = 1;
  std::atomic<bool> stopped_ = false;
};

}  // namespace kiln

#endif  // KILN_BASE_PROGRESS_H_
