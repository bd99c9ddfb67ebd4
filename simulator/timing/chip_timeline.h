// When launches run: their blocks take cores as those come free, and share the memory system.
#ifndef KILN_SIMULATOR_TIMING_CHIP_TIMELINE_H_
#define KILN_SIMULATOR_TIMING_CHIP_TIMELINE_H_

#include <array>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <queue>
#include <set>
#include <vector>

#include "simulator/timing/core_timeline.h"

namespace kiln::simulator {

class ChipTimeline {
 public:
  struct Finished {
    const Job* job = nullptr;
    int64_t end = 0;
    Tally tally;
    std::optional<Hazard> fault;
  };

  // `trace` may be null.
  ChipTimeline(const tile::Chip& chip, MemorySystem& memory, TraceRecorder* trace);

  // The job must stay where it is until it has finished. `launch` is its index in the profile.
  void Submit(const Job& job, int launch, int64_t cycle);

  // Runs until a launch ends or faults. Gives nullopt if there is none. After a fault, the timeline
  // is of no further use.
  std::optional<Finished> Advance();

 private:
  struct Running {
    Finished result;
    int64_t arrival = 0;
    int64_t next_start = 0;                               // The earliest cycle for its next block.
    std::array<std::unique_ptr<Replay>, 2> replays = {};  // For the job and any partner.
    int64_t started = 0;                                  // Blocks.
    int64_t ended = 0;
    // The rest is for blocks that may wait for one another.
    std::optional<CycleBoard> board = {};
    int64_t deliveries = 0;           // Those on the board that the cores have seen.
    std::map<int, bool> blocks = {};  // By first core: whether it is parked, and so has no event.
  };
  using Launch = std::list<Running>::iterator;

  struct CoreState {
    CoreTimeline timeline;
    tile::CoreKind kind;
    // The rest is kept by the first core of a block.
    Launch launch;
    std::vector<int> group;  // All the block's cores.
    CrossFlags cross;
  };

  // The cores that run a kind of program. Coupled ones run both, and count as cube cores.
  tile::CoreKind PoolOf(tile::CoreKind kind) const {
    return chip_.split_cores ? kind : tile::CoreKind::kCube;
  }
  // The core of this one's block whose transfer starts first. Null if none has any.
  CoreTimeline* NextTransfer(const CoreState& first);
  // When that transfer starts or, without one, when the block's work so far ends.
  int64_t NextCycle(const CoreState& first);
  void PushEvent(int first) { events_.emplace(NextCycle(cores_[first]), first); }
  // Lets the cores go on that the board has new signals for.
  void Wake(Running& launch);
  // For a block of such a launch. Gives whether its event is out of date or it has to be parked.
  bool Postpone(int first, int64_t cycle);
  // Frees the block's cores, and gives any fault.
  std::optional<Hazard> EndBlock(const CoreState& first);

  // Gives waiting blocks to the idle cores of one kind.
  void Dispatch(tile::CoreKind kind, int64_t cycle);

  const tile::Chip& chip_;
  MemorySystem& memory_;
  std::deque<CoreState> cores_;
  std::list<Running> running_;
  std::vector<Launch> arriving_;  // Latest first.
  EnumArray<tile::CoreKind, std::deque<Launch>> waiting_;
  EnumArray<tile::CoreKind, std::set<int>> idle_;
  // Each running block's next cycle and first core, earliest first.
  std::priority_queue<std::pair<int64_t, int>, std::vector<std::pair<int64_t, int>>, std::greater<>>
      events_;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_TIMING_CHIP_TIMELINE_H_
