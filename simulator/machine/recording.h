// Timing a kernel that runs only once, from the steps that its cores recorded.
#ifndef KILN_SIMULATOR_MACHINE_RECORDING_H_
#define KILN_SIMULATOR_MACHINE_RECORDING_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "simulator/machine/frontend.h"
#include "simulator/machine/job.h"

namespace kiln::simulator {

// What the timing needs of each step of each block, which is a small part of a Step.
class Recording {
 public:
  explicit Recording(int64_t blocks) : blocks_(blocks) {}

  // Threads may add to different blocks at once.
  void Add(int64_t block, const Step& step);
  std::unique_ptr<StepSource> Open(int64_t block) const;

 private:
  class Source;

  struct Entry {
    Step::Kind kind;
    tile::Pipe pipe;
    tile::Pipe from;
    tile::Pipe to;
    SiteId site;
    int64_t number;  // A flag's id, or the step's cycles.
  };
  struct Instruction {
    const Form* form;
    std::array<int64_t, tile::kMaxOperands> bases;
    const char* refusal;
    uint32_t issues;
    tile::Cost::Hold hold;
    bool drains;
    bool follows_barrier;
    bool bypasses_l2;
  };
  struct Transfer {
    tile::Footprint bytes;
    bool atomic;
    int8_t await;
    int8_t signal;
  };
  // The last three hold, in order, what only some entries have.
  struct Block {
    std::deque<Entry> entries;
    std::deque<Instruction> instructions;
    std::deque<Transfer> transfers;
    std::deque<Channel> channels;
  };

  std::vector<Block> blocks_;
};

// The front end's own replay, or else one of the recording, which must be complete by the time a
// block is opened.
std::unique_ptr<Replay> ReplayOf(const Job& job);

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_MACHINE_RECORDING_H_
