// Wall time.
#ifndef KILN_TOOLS_STOPWATCH_H_
#define KILN_TOOLS_STOPWATCH_H_

#include <chrono>

namespace kiln::tools {

class Stopwatch {
 public:
  // Since it was made.
  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace kiln::tools

#endif  // KILN_TOOLS_STOPWATCH_H_
