// How long the planner may go on.
#ifndef KILN_LOWERING_MEMORY_BUDGET_H_
#define KILN_LOWERING_MEMORY_BUDGET_H_

#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>

namespace kiln::memory {

// Counts work, in steps of about a nanosecond, up to a limit on work or on time.
class Budget {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Budget(int64_t work) : limit_(work) {}
  explicit Budget(std::chrono::duration<double> time) : deadline_(Clock::now() + time) {}

  void Spend(int64_t work) { spent_ += work; }
  int64_t spent() const { return spent_; }

  // Cheap enough for inner loops. Once true, it stays true.
  bool Exhausted() {
    if (deadline_ && spent_ >= next_look_) {
      next_look_ = spent_ + kWorkBetweenLooks;
      if (Clock::now() >= *deadline_) limit_ = 0;
    }
    return spent_ >= limit_;
  }

 private:
  static constexpr int64_t kWorkBetweenLooks = 100'000;

  int64_t limit_ = std::numeric_limits<int64_t>::max();
  std::optional<std::chrono::time_point<Clock, std::chrono::duration<double>>> deadline_;
  int64_t spent_ = 0;
  int64_t next_look_ = 0;
};

}  // namespace kiln::memory

#endif  // KILN_LOWERING_MEMORY_BUDGET_H_
