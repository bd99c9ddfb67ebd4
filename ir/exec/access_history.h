// Which steps last touched each byte of device memory.
#ifndef KILN_IR_EXEC_ACCESS_HISTORY_H_
#define KILN_IR_EXEC_ACCESS_HISTORY_H_

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "ir/exec/executable.h"
#include "ir/exec/section.h"

namespace kiln::exec {

// An index into Section::steps.
using StepIndex = int32_t;
inline constexpr StepIndex kNoStep = -1;

// Follows a section's steps in the order of their list. The section must outlive it, and
// its values and indices must be within bounds.
class AccessHistory {
 public:
  // On a board, a write may also touch the padding after a tensor.
  AccessHistory(const Executable& executable, const Section& section);

  // The steps whose results a value's bytes now hold, with kNoStep for bytes that none has
  // written. Inputs and constants have no writers.
  std::vector<StepIndex> WritersOf(ValueId value);
  // Whether all these bytes hold something.
  bool IsWritten(const Place& place, int64_t bytes);

  // Takes in the next step. Returns, for each stream, the last earlier step that must finish first
  // because one of the two writes what the other touches, or kNoStep. Steps that those must
  // follow in their turn may be left out.
  std::vector<StepIndex> Add(StepIndex step);

 private:
  struct Touches {
    StepIndex writer = kNoStep;
    std::vector<StepIndex> readers;  // Since the writer; the last of each stream.
  };
  using Address = std::tuple<Space, int32_t, int64_t>;
  using Ranges = std::map<Address, Touches>;  // Each reaches up to the next.
  struct Stretch {
    Ranges::iterator begin;
    Ranges::iterator end;
  };

  Ranges::iterator CutAt(const Address& address);
  // The ranges that make up a value; none if it is empty or read-only.
  Stretch Isolate(ValueId id);
  Stretch Isolate(const Place& place, int64_t bytes);

  const Executable& executable_;
  const Section& section_;
  Ranges ranges_;
};

// What each stream is known to have waited for: a vector clock.
class StreamOrder {
 public:
  explicit StreamOrder(int streams);

  // For each stream, the last step that is sure to be done before what comes next on `stream`.
  const std::vector<StepIndex>& Done(int stream) const { return done_[stream]; }

  void Run(int stream, StepIndex step) { done_[stream][stream] = step; }
  // `recorded` is what Done gave when the event was recorded.
  void Wait(int stream, const std::vector<StepIndex>& recorded);

 private:
  std::vector<std::vector<StepIndex>> done_;
};

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_ACCESS_HISTORY_H_
