// The time that a running kernel can read. A launch is timed only after it has run, so this follows
// one core as if it had the chip to itself, and as if every read missed L2.
#ifndef KILN_SIMULATOR_ASCEND_C_STOPWATCH_H_
#define KILN_SIMULATOR_ASCEND_C_STOPWATCH_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "simulator/machine/step.h"

namespace kiln::simulator::ascend_c {

class Stopwatch {
 public:
  explicit Stopwatch(const tile::Chip& chip) : chip_(chip) {}

  int64_t cycles() const { return free_[tile::Pipe::kScalar]; }

  void Add(const Step& step) {
    int64_t& now = free_[tile::Pipe::kScalar];
    if (step.kind == Step::Kind::kExpire) return;
    now += step.kind == Step::Kind::kScalar ? step.cycles : chip_.issue_cycles;
    int64_t& free = free_[step.pipe];
    int64_t& drained = drained_[step.pipe];
    if (step.kind == Step::Kind::kBarrier) now = std::max(now, std::ranges::max(drained_));
    if (step.kind == Step::Kind::kSet) flags_[step.flag.index()] = std::max({now, free, drained});
    if (step.kind == Step::Kind::kWait) free = std::max(free, flags_[step.flag.index()]);
    if (step.kind == Step::Kind::kPipeBarrier || step.follows_barrier)
      free = std::max(free, drained);
    if (step.kind != Step::Kind::kInstruction) return;
    free = std::max(free, now) + step.cycles;
    drained = free + LatencyOf(step);
  }

 private:
  int64_t LatencyOf(const Step& step) const {
    if (step.pipe == tile::Pipe::kVector) return chip_.vector_startup;
    if (!step.form->signature.global_operand) return 0;
    return chip_.l2_latency + (step.pipe == tile::Pipe::kMte2 ? chip_.dram_latency : 0);
  }

  const tile::Chip& chip_;
  EnumArray<tile::Pipe, int64_t> free_{};
  EnumArray<tile::Pipe, int64_t> drained_{};
  std::array<int64_t, FlagId::kCount> flags_{};
};

}  // namespace kiln::simulator::ascend_c

#endif  // KILN_SIMULATOR_ASCEND_C_STOPWATCH_H_
