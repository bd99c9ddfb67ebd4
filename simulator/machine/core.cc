#include "simulator/machine/core.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "hal/cycle_limit.h"
#include "ir/elements.h"
#include "simulator/machine/checks.h"
#include "simulator/machine/operation.h"
#include "simulator/machine/recording.h"

namespace kiln::simulator {

using tile::Parameter;

void Core::Start(const Job& whole, int64_t block, int64_t index, CrossFlags& cross,
                 CycleBoard* board, CoreSanitizer* sanitizer) {
  const Job::Part part = whole.PartOf(block, index);
  job_ = &part.job;
  block_ = part.block;
  index_ = index;
  cross_ = &cross;
  board_ = board;
  number_ = static_cast<int>(block * (whole.lanes + 1) + index);
  sanitizer_ = sanitizer;
  fault_.reset();
  overflowed_ = false;
  steps_taken_ = 0;
  work_ = 0;
  waiting_site_ = SiteId::kNone;
  for (std::deque<Step>& queue : queues_) queue.clear();
  queued_ = 0;
  raised_.fill(0);
  deferred_.Forget();
  for (const tile::Memory memory : AllOf<tile::Memory>()) {
    if (job_->hand_written && job_->chip->Has(job_->core, memory))
      std::memset(scratchpads_[memory], 0xFF, job_->chip->Capacity(memory));
  }
}

Core::Next Core::Issue(SiteId site, const Form& form, const tile::Issue& issue,
                       const std::array<int64_t, tile::kMaxOperands>& bases) {
  if (DoesNothing(form.signature, issue)) return Next::kGoOn;
  Step step{.site = site, .form = &form, .issue = issue, .bases = bases};
  for (int i = 0; i < form.signature.operand_count; ++i) {
    if (const int argument = form.operands[i].argument; argument >= 0)
      step.bases[i] = job_->arguments[argument].Begin(block_);
  }
  const auto [hazard, stops] = Admit(*job_, block_, step);
  if (hazard && !stops && skipped_hazards() != nullptr) skipped_hazards()->Add(*hazard);
  return PushChecked(step, stops ? hazard : std::nullopt);
}

Core::Next Core::Flag(SiteId site, Step::Kind kind, FlagId flag) {
  Step step{.site = site};
  const std::optional<Hazard> fault =
      AdmitFlag(*job_, block_, kind, flag.from, flag.to, flag.id, step);
  return PushChecked(step, fault);
}

Core::Next Core::Barrier(SiteId site) {
  return PushChecked({.kind = Step::Kind::kBarrier, .site = site}, std::nullopt);
}

std::optional<int64_t> Core::Read(SiteId site, int argument, ir::DType dtype, int64_t index) {
  Step step{.site = site};
  const std::optional<Hazard> fault = AdmitRead(*job_, block_, argument, dtype, index, step);
  if (PushChecked(step, fault) != Next::kGoOn) return std::nullopt;
  int64_t value = 0;
  ir::LoadElements<int64_t>(
      dtype,
      job_->arguments[argument].extent.allocation->data.get() + step.footprints[0].bounds.begin,
      {&value, 1});
  return value;
}

Core::Next Core::PushChecked(const Step& step, const std::optional<Hazard>& fault) {
  if (fault) Fail(*fault);
  const int64_t cycles = std::max<int64_t>(step.cycles, 1);
  if (job_->stopped())
    Fail(HazardAt(HazardKind::kBadOperand, *job_, block_, step, "it was cancelled"));
  if (cycles > job_->MostWork(1) - work_)
    Fail(HazardAt(HazardKind::kCycleLimit, *job_, block_, step,
                  hal::PastLimit(job_->controls.max_cycles)));
  const Next next = fault_ ? Next::kStop : Push(step);
  if (next == Next::kGoOn) work_ += cycles;
  return next;
}

Core::Next Core::Push(const Step& step) {
  if (step.kind == Step::Kind::kExpire) {
    // A step that is still queued may yet use the data.
    if (sanitizer_ != nullptr && queued_ == 0) sanitizer_->Observe(step, scratchpads_);
    return Next::kGoOn;
  }
  const bool deadlocked = queued_ >= kQueueCapacity ||
                          (step.kind == Step::Kind::kBarrier && queued_ > 0) ||
                          (step.kind == Step::Kind::kWait && step.pipe == tile::Pipe::kScalar &&
                           raised_[step.flag.index()] == 0);
  if (step.kind == Step::Kind::kAwait && !deadlocked) {
    const bool arrived = board_->Has(number_, step.channel);
    waiting_site_ = arrived ? SiteId::kNone : step.site;
    waiting_pipe_ = step.pipe;
    if (!arrived) return Next::kWait;
    board_->Take(number_, step.channel);
  }
  if (const int64_t channel = step.issue.parameters[Parameter::kAwait];
      channel != 0 && step.kind == Step::Kind::kInstruction && !deadlocked) {
    if (!cross_->Arrival(index_, channel)) {
      waiting_site_ = step.site;
      waiting_pipe_ = step.pipe;
      return Next::kWait;
    }
    cross_->Take(index_, channel);
    waiting_site_ = SiteId::kNone;
  }
  if (job_->recording != nullptr) job_->recording->Add(block_, step);
  if (deadlocked) return Next::kStop;
  ++steps_taken_;
  std::deque<Step>& queue = queues_[step.pipe];
  if (!queue.empty() || !TryRun(step)) {
    queue.push_back(step);
    ++queued_;
  } else if (step.kind == Step::Kind::kSet) {
    RunQueues();
  }
  return fault_ ? Next::kStop : Next::kGoOn;
}

bool Core::TryRun(const Step& step) {
  if (step.kind == Step::Kind::kSet) ++raised_[step.flag.index()];
  if (step.kind == Step::Kind::kWait) {
    if (raised_[step.flag.index()] == 0) return false;
    --raised_[step.flag.index()];
  }
  if (sanitizer_ != nullptr) sanitizer_->Observe(step, scratchpads_);
  if (step.kind == Step::Kind::kSignal) board_->Send(number_, step.channel, 0);
  if (step.kind != Step::Kind::kInstruction) return true;
  if (step.operation != nullptr) {
    deferred_.CopyAll();
    if (!fault_) step.operation->execute();
    return true;
  }
  if (job_->needs_values && !fault_ && !IsEmpty(step.form->signature, step.issue)) {
    bool* const overflowed = job_->overflowed != nullptr ? &overflowed_ : nullptr;
    if (const std::optional<int64_t> index =
            Execute(step, scratchpads_, job_->arguments, overflowed,
                    sanitizer_ == nullptr ? &deferred_ : nullptr)) {
      const int64_t limit = step.issue.parameters[Parameter::kLimit];
      Fail(
          HazardAt(HazardKind::kBadIndex, *job_, block_, step,
                   absl::StrCat("index ", *index, " is out of range ", ToString({-limit, limit}))));
    }
  }
  if (const int64_t channel = step.issue.parameters[Parameter::kSignal]; channel != 0)
    cross_->Signal(index_, channel, 0);
  return true;
}

void Core::RunQueues() {
  for (size_t before = 0; before != queued_;) {
    before = queued_;
    for (std::deque<Step>& queue : queues_) {
      for (; !queue.empty() && TryRun(queue.front()); --queued_) queue.pop_front();
    }
  }
}

void Core::Fail(const Hazard& fault) {
  if (!fault_) fault_ = fault;
}

void Core::Finish() {
  if (overflowed_) *job_->overflowed = true;
  if (sanitizer_ != nullptr && !fault_ && queued_ == 0) sanitizer_->Finish();
}

std::optional<Hazard> Core::Outcome() const {
  if (waiting_site_ == SiteId::kNone) return fault_;
  return HazardAt(HazardKind::kDeadlock, *job_, block_,
                  {.pipe = waiting_pipe_, .site = waiting_site_},
                  "the signal that it awaits never comes");
}

}  // namespace kiln::simulator
