// Wall time.
#ifndef KILN_BASE_STOPWATCH_H_
#define KILN_BASE_STOPWATCH_H_

#include <chrono>

namespace kiln {

class Stopwatch {
 public:
  // Since it was made.
  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace kiln

#endif  // KILN_BASE_STOPWATCH_H_
