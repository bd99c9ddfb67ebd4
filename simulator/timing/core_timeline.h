// When each step of one block starts and ends on its core.
#ifndef KILN_SIMULATOR_TIMING_CORE_TIMELINE_H_
#define KILN_SIMULATOR_TIMING_CORE_TIMELINE_H_

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "simulator/machine/cross_flags.h"
#include "simulator/machine/frontend.h"
#include "simulator/machine/signal_board.h"
#include "simulator/timing/fifo.h"
#include "simulator/timing/memory_system.h"
#include "simulator/timing/tally.h"
#include "simulator/timing/trace_recorder.h"

namespace kiln::simulator {

// A core runs on its own as far as it can. The end of a transfer to or from global memory depends
// on the other cores, so the chip takes those one at a time, in the order in which they start.
class CoreTimeline {
 public:
  // `trace` may be null.
  CoreTimeline(int index, TraceRecorder* trace) : index_(index), trace_(trace) {}

  // For one core of a block. `board` may be null, unless the front end joins blocks.
  void Start(const Job& whole, int64_t block, int64_t core, CrossFlags& cross, CycleBoard* board,
             Replay& replay, int64_t cycle, Tally& tally);

  // Goes on as far as it can. Call it when another core of the block may have sent a signal.
  void Advance();

  // Runs the earliest waiting transfer, and goes on from there.
  void RunTransfer(MemorySystem& memory);

  // If not, it has ended, or awaits another core.
  bool has_transfer() const { return transfer_pipe_.has_value(); }
  // Whether the scalar unit waits for a signal on the board.
  bool awaits() const { return held_ && held_->kind == Step::Kind::kAwait; }
  // When that transfer starts or, without one, when its work so far ends.
  int64_t next_cycle() const { return next_cycle_; }
  const std::optional<Hazard>& fault() const { return steps_->fault(); }

  // For when no core of the block has a transfer left: what it still waits for, if anything.
  std::optional<Hazard> Finish();

 private:
  // It is small, since nearly every step waits in a queue.
  struct Queued {
    Step::Kind kind = Step::Kind::kInstruction;
    tile::Cost::Hold hold = tile::Cost::Hold::kNothing;
    bool is_transfer = false;
    bool drains = false;
    bool follows_barrier = false;
    SiteId site = SiteId::kNone;
    FlagId flag;
    Channel channel;  // For a signal or an await.
    const Form* form = nullptr;
    int64_t issued = 0;
    int64_t cycles = 0;
  };

  struct Transfer {
    tile::Footprint global;
    int64_t signal = 0;
    Access access = Access::kRead;
    bool bypasses_l2 = false;
  };

  using Bases = std::array<int64_t, tile::kMaxOperands>;

  struct PipeState {
    Fifo<Queued> queue;
    Fifo<Transfer> transfers;  // One for each transfer that has been issued and has not run.
    Fifo<Bases> bases;    // Likewise for each instruction, if it is traced or has a line to report.
    int64_t free = 0;     // When it can start its next step.
    int64_t drained = 0;  // When all its steps so far have taken effect.
    double backlog = 0;   // See MemorySystem::Transfer.
    Stalls stalls{};      // Since its last instruction. They count against the next one.
  };

  struct FlagState {
    int64_t raised = 0;
    int64_t cycle = 0;  // Of the latest set.
  };

  // A region at one address, from a write until the last use of what was written.
  struct Residence {
    int64_t start = 0;
    int64_t end = 0;
    int64_t bytes = 0;
    bool read = false;
  };

  void Enqueue(const Step& step);
  void EnqueueInstruction(const Step& step);
  // Hands an instruction to its pipe. It stands for so many of the chip's.
  void PassInstruction(Queued& step, int64_t issues);
  void Pass(tile::Pipe pipe, const Queued& step);
  void SpendScalar(SiteId site, int64_t cycles);
  bool WaitsForTransfer() const;
  bool TryRun(tile::Pipe pipe, const Queued& step);
  void RunQueues();
  void Raise(FlagId flag, int64_t cycle);
  // Clears a flag that is raised, and gives the cycle of its set.
  int64_t Lower(FlagId flag);
  // Lets the scalar unit go on, if what holds it has happened.
  bool Release();
  // The pipe starts nothing before that cycle.
  void Stall(tile::Pipe pipe, int64_t until, int cause);
  SiteCost& CostOf(SiteId site, tile::Pipe pipe) { return tally_->sites[{site, job_->core, pipe}]; }
  void Occupy(tile::Pipe pipe, const Queued& step, int64_t start, int64_t end, int64_t arrival);
  void Attribute(tile::Pipe pipe, const Queued& step, int64_t start, int64_t busy);
  void TraceStep(tile::Pipe pipe, const Queued& step, int64_t start, int64_t end);
  int64_t Drained() const;
  Hazard Deadlock() const;

  int index_;
  TraceRecorder* trace_;
  const Job* job_ = nullptr;
  int64_t block_ = 0;
  Tally* tally_ = nullptr;
  std::unique_ptr<StepSource> steps_;
  int64_t scalar_cycle_ = 0;
  bool issuing_ = false;
  // What holds the scalar unit: a barrier, a wait, an await, or an instruction that it takes part
  // in.
  std::optional<Queued> held_;
  int64_t awaited_ = 0;      // The channel that a held transfer awaits, before it is passed on.
  int64_t held_issues_ = 0;  // That transfer's.
  EnumArray<tile::Pipe, PipeState> pipes_;
  size_t queued_ = 0;
  unsigned unblocked_ = 0;  // A bit for each pipe whose first step may have become able to run.
  bool detailed_ = false;   // The instructions' bases are kept.
  std::array<FlagState, FlagId::kCount> flags_;
  int64_t raised_ = 0;                               // Over all flags.
  std::map<int, std::deque<int64_t>> earlier_sets_;  // Of the flags that are raised several times.
  std::optional<tile::Pipe> transfer_pipe_;
  int64_t next_cycle_ = 0;
  CrossFlags* cross_ = nullptr;
  int64_t core_ = 0;
  CycleBoard* board_ = nullptr;
  int number_ = 0;  // On the board.
  std::map<std::pair<tile::Memory, int64_t>, Residence> residences_;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_TIMING_CORE_TIMELINE_H_
