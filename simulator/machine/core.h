// One simulated core, as a front end sees it. It checks the steps that are pushed into it, computes
// their values in an order that the flags allow, and shows them to the sanitizer.
#ifndef KILN_SIMULATOR_MACHINE_CORE_H_
#define KILN_SIMULATOR_MACHINE_CORE_H_

#include <array>
#include <cstdint>
#include <deque>
#include <optional>

#include "simulator/machine/cross_flags.h"
#include "simulator/machine/job.h"
#include "simulator/machine/signal_board.h"
#include "simulator/machine/step.h"
#include "simulator/sanitizer/core_sanitizer.h"
#include "simulator/values/execute.h"

namespace kiln::simulator {

// A host thread runs block after block on one core, whose memories so stay in the thread's cache.
class Core {
 public:
  // What the front end must do after a step.
  enum class Next : uint8_t {
    kGoOn,
    kWait,  // The step awaits a signal that has not come. It was not taken, so offer it again
            // later.
    // The block is over: it has a fault, or its own pipes are deadlocked, which the timing reports.
    kStop,
  };

  explicit Core(const tile::Chip& chip) : scratchpads_(chip) {}

  // These check a step and take it. An instruction's bases say where its on-chip regions start.
  Next Issue(SiteId site, const Form& form, const tile::Issue& issue,
             const std::array<int64_t, tile::kMaxOperands>& bases);
  Next Set(SiteId site, FlagId flag) { return Flag(site, Step::Kind::kSet, flag); }
  Next Wait(SiteId site, FlagId flag) { return Flag(site, Step::Kind::kWait, flag); }
  Next Barrier(SiteId site);
  // One integer from an argument. Nullopt means that the block must stop.
  std::optional<int64_t> Read(SiteId site, int argument, ir::DType dtype, int64_t index);

  // A front end that keeps its checked steps, to issue them again at less cost, uses these instead.
  // It also counts its own work against the job's limit.
  Next Push(const Step& step);
  void Fail(const Hazard& fault);
  // A front end that does its own checks gives its steps to this, which counts their work.
  Next Take(const Step& step) { return PushChecked(step, std::nullopt); }
  const Scratchpads& scratchpads() const { return scratchpads_; }
  HazardList* skipped_hazards() { return sanitizer_ != nullptr ? &sanitizer_->hazards() : nullptr; }
  void AddWork(int64_t cycles) { work_ += cycles; }

  // The rest is for whoever owns the core. `index` counts the block's cores as CrossFlags does, and
  // `sanitizer` may be null. So may `board`, unless the front end joins blocks.
  void Start(const Job& whole, int64_t block, int64_t index, CrossFlags& cross, CycleBoard* board,
             CoreSanitizer* sanitizer);
  void Finish();
  // The fault that stopped the block, or a deadlock if it still awaits a signal.
  std::optional<Hazard> Outcome() const;
  int64_t steps_taken() const { return steps_taken_; }
  int64_t work() const { return work_; }  // The cycles of the block's instructions, over all pipes.

 private:
  Next Flag(SiteId site, Step::Kind kind, FlagId flag);
  // Pushes a step that this core has checked, unless the check gave a fault.
  Next PushChecked(const Step& step, const std::optional<Hazard>& fault);
  // False if the step has to wait for a flag.
  bool TryRun(const Step& step);
  void RunQueues();

  Scratchpads scratchpads_;
  DeferredLoads deferred_;  // The sanitizer runs without it, and so is the reference for it.
  const Job* job_ = nullptr;
  int64_t block_ = 0;
  int64_t index_ = 0;
  CrossFlags* cross_ = nullptr;
  CycleBoard* board_ = nullptr;
  int number_ = 0;  // On the board.
  CoreSanitizer* sanitizer_ = nullptr;
  std::optional<Hazard> fault_;
  bool overflowed_ = false;
  int64_t steps_taken_ = 0;
  int64_t work_ = 0;
  // The step that awaits a signal, if the front end was told to wait.
  SiteId waiting_site_ = SiteId::kNone;
  tile::Pipe waiting_pipe_ = tile::Pipe::kScalar;
  // Steps run as they are issued, unless their pipe is held by a wait that comes before its set.
  EnumArray<tile::Pipe, std::deque<Step>> queues_;
  size_t queued_ = 0;
  std::array<int64_t, FlagId::kCount> raised_{};
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_MACHINE_CORE_H_
