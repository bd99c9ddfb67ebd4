#include "simulator/timing/core_timeline.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/tile/latency.h"

namespace kiln::simulator {
namespace {

using tile::Pipe;

// How many steps are issued past a transfer that has yet to run. It bounds the simulator's memory,
// and is several passes of any usual loop.
constexpr size_t kLookAhead = 128;

constexpr std::array kTransferPipes = {Pipe::kMte2, Pipe::kMte3, Pipe::kFixpipe};

}  // namespace

void CoreTimeline::Start(const Job& whole, int64_t block, int64_t core, CrossFlags& cross,
                         CycleBoard* board, Replay& replay, int64_t cycle, Tally& tally) {
  const Job::Part part = whole.PartOf(block, core);
  job_ = &part.job;
  block_ = part.block;
  core_ = core;
  cross_ = &cross;
  board_ = board;
  number_ = static_cast<int>(block * (whole.lanes + 1) + core);
  tally_ = &tally;
  steps_ = replay.Open(block_);
  scalar_cycle_ = cycle;
  issuing_ = true;
  held_.reset();
  for (PipeState& pipe : pipes_) {
    pipe.queue.clear();
    pipe.transfers.clear();
    pipe.bases.clear();
    pipe.free = pipe.drained = cycle;
    pipe.backlog = 0;
    pipe.stalls = {};
  }
  queued_ = 0;
  unblocked_ = 0;
  awaited_ = 0;
  detailed_ = trace_ != nullptr || job_->hand_written;
  if (std::exchange(raised_, 0) != 0) flags_.fill({});
  earlier_sets_.clear();

  Advance();
}

int64_t CoreTimeline::Drained() const {
  int64_t cycle = scalar_cycle_;
  for (const PipeState& pipe : pipes_) cycle = std::max({cycle, pipe.free, pipe.drained});
  return cycle;
}

void CoreTimeline::TraceStep(Pipe pipe, const Queued& step, int64_t start, int64_t end) {
  const tile::Signature& signature = step.form->signature;
  const absl::string_view mnemonic = step.form->mnemonic != nullptr ? step.form->mnemonic
                                     : signature.opcode == tile::Opcode::kCompute
                                         ? NameOf(signature.op)
                                         : NameOf(signature.opcode);
  trace_->AddSpan(
      job_->core, index_, pipe,
      {start, end, end - start, 1, tally_->launch, job_->frontend->LineOf(step.site), mnemonic});
  for (int i = signature.operand_count - 1; i >= 0; --i) {
    if (signature.operands[i].space != tile::Signature::Space::kOnChip) continue;
    const tile::Memory memory = signature.operands[i].memory;
    const Residence fresh = {start, end, step.form->operands[i].bytes};
    Residence& residence =
        residences_.try_emplace({memory, pipes_[pipe].bases.front()[i]}, fresh).first->second;
    if (i == 0 && residence.read) {
      trace_->AddResidence(memory, residence.start, std::min(residence.end, start),
                           residence.bytes);
      residence = fresh;
    }
    residence.end = std::max(residence.end, end);
    residence.read |= i > 0;
  }
}

inline void CoreTimeline::Stall(Pipe pipe, int64_t until, int cause) {
  PipeState& state = pipes_[pipe];
  if (detailed_) {
    const int64_t idle = pipe == Pipe::kVector ? std::max(state.free, state.drained) : state.free;
    state.stalls[cause] += std::max<int64_t>(until - idle, 0);
  }
  state.free = std::max(state.free, until);
}

void CoreTimeline::Attribute(Pipe pipe, const Queued& step, int64_t start, int64_t busy) {
  PipeState& state = pipes_[pipe];
  Stall(pipe, step.issued, static_cast<int>(Pipe::kScalar));
  Stall(pipe, start, kOtherCore);
  SiteCost& cost = CostOf(step.site, pipe);
  ++cost.count;
  cost.busy += busy;
  std::ranges::transform(cost.stalls, std::exchange(state.stalls, {}), cost.stalls.begin(),
                         std::plus());
  const tile::Signature& signature = step.form->signature;
  for (int i = 0; block_ == 0 && i < signature.operand_count; ++i) {
    if (signature.operands[i].space != tile::Signature::Space::kOnChip) continue;
    const Form::Operand& operand = step.form->operands[i];
    tally_->regions[{job_->core, signature.operands[i].memory, state.bases.front()[i],
                     operand.region}] = operand.bytes;
  }
}

inline void CoreTimeline::Occupy(Pipe pipe, const Queued& step, int64_t start, int64_t end,
                                 int64_t arrival) {
  PipeState& state = pipes_[pipe];
  // The vector pipe counts as busy until its results are written, as in a board's profile.
  const int64_t from = pipe == Pipe::kVector ? std::clamp(state.drained, start, arrival) : start;
  const int64_t to = pipe == Pipe::kVector ? arrival : end;
  if (detailed_) {
    if (job_->hand_written) Attribute(pipe, step, start, to - from);
    if (trace_ != nullptr) TraceStep(pipe, step, from, to);
    state.bases.pop_front();
  }
  state.free = end;
  state.drained = std::max(state.drained, arrival);
  tally_->busy[job_->core][pipe] += to - from;
}

inline void CoreTimeline::Raise(FlagId id, int64_t cycle) {
  FlagState& flag = flags_[id.index()];
  if (flag.raised > 0) [[unlikely]]
    earlier_sets_[id.index()].push_back(flag.cycle);
  flag = {flag.raised + 1, cycle};
  ++raised_;
  if (!pipes_[id.to].queue.empty()) unblocked_ |= 1U << static_cast<int>(id.to);
}

inline int64_t CoreTimeline::Lower(FlagId id) {
  FlagState& flag = flags_[id.index()];
  --raised_;
  if (--flag.raised == 0) return flag.cycle;
  std::deque<int64_t>& earlier = earlier_sets_[id.index()];
  const int64_t cycle = earlier.front();
  earlier.pop_front();
  return cycle;
}

[[gnu::always_inline]] inline bool CoreTimeline::TryRun(Pipe pipe, const Queued& step) {
  const PipeState& state = pipes_[pipe];
  const int64_t start = std::max(state.free, step.issued);
  switch (step.kind) {
    case Step::Kind::kInstruction: {
      if (step.is_transfer) return false;
      const int64_t begin = step.follows_barrier ? std::max(start, state.drained) : start;
      const int64_t lag = pipe == Pipe::kVector && !step.drains ? job_->chip->vector_startup : 0;
      Occupy(pipe, step, begin, begin + step.cycles, begin + step.cycles + lag);
      return true;
    }
    case Step::Kind::kSet:
      Raise(step.flag, std::max(start, state.drained));
      return true;
    case Step::Kind::kSignal:  // A signal goes by way of L2.
      board_->Send(number_, step.channel, std::max(start, state.drained) + job_->chip->l2_latency);
      return true;
    case Step::Kind::kPipeBarrier:
      Stall(pipe, state.drained, static_cast<int>(pipe));
      return true;
    default:
      if (flags_[step.flag.index()].raised == 0) return false;
      Stall(pipe, start, static_cast<int>(Pipe::kScalar));
      Stall(pipe, Lower(step.flag), static_cast<int>(step.flag.from));
      return true;
  }
}

bool CoreTimeline::Release() {
  int64_t cycle = 0;
  int cause = kOtherCore;
  if (awaited_ != 0) {
    const std::optional<int64_t> arrival = cross_->Arrival(core_, awaited_);
    if (!arrival) return false;
    cycle = *arrival;
    cross_->Take(core_, awaited_);
  } else if (held_->kind == Step::Kind::kInstruction) {
    // A pipe that waits for a later set must not hold the scalar unit for ever.
    const Pipe pipe = held_->form->signature.pipe;
    if (!pipes_[pipe].queue.empty() && WaitsForTransfer()) return false;
    cycle = held_->hold == tile::Cost::Hold::kAll ? Drained() : pipes_[pipe].free;
    cause = static_cast<int>(pipe);
  } else if (held_->kind == Step::Kind::kAwait) {
    if (!board_->Has(number_, held_->channel)) return false;
    cycle = board_->Take(number_, held_->channel);
  } else if (held_->kind == Step::Kind::kWait) {
    if (flags_[held_->flag.index()].raised == 0) return false;
    cycle = Lower(held_->flag);
    cause = static_cast<int>(held_->flag.from);
  } else {
    if (queued_ > 0) return false;
    cycle = Drained();
    cause = static_cast<int>(std::ranges::max_element(pipes_, {}, &PipeState::drained) -
                             pipes_.begin());
  }
  if (job_->hand_written && cycle > scalar_cycle_)
    CostOf(held_->site, Pipe::kScalar).stalls[cause] += cycle - scalar_cycle_;
  scalar_cycle_ = std::max(scalar_cycle_, cycle);
  Queued step = *std::exchange(held_, std::nullopt);
  if (std::exchange(awaited_, 0) != 0) PassInstruction(step, held_issues_);
  return !held_ || Release();
}

bool CoreTimeline::WaitsForTransfer() const {
  return std::ranges::any_of(kTransferPipes, [&](Pipe pipe) {
    return !pipes_[pipe].queue.empty() && pipes_[pipe].queue.front().is_transfer;
  });
}

inline void CoreTimeline::SpendScalar(SiteId site, int64_t cycles) {
  scalar_cycle_ += cycles;
  tally_->busy[job_->core][Pipe::kScalar] += cycles;
  if (job_->hand_written) [[unlikely]]
    CostOf(site, Pipe::kScalar).busy += cycles;
}

[[gnu::always_inline]] inline void CoreTimeline::Pass(Pipe pipe, const Queued& step) {
  Fifo<Queued>& queue = pipes_[pipe].queue;
  if (!queue.empty() || !TryRun(pipe, step)) {
    queue.push_back(step);
    ++queued_;
  } else if (unblocked_ != 0) {
    RunQueues();
  }
}

void CoreTimeline::PassInstruction(Queued& step, int64_t issues) {
  step.issued = step.hold == tile::Cost::Hold::kAll ? Drained() : scalar_cycle_;
  if (issues > 1) SpendScalar(step.site, (issues - 1) * job_->chip->issue_cycles);
  if (step.hold != tile::Cost::Hold::kNothing) held_ = step;
  Pass(step.form->signature.pipe, step);
}

void CoreTimeline::RunQueues() {
  while (unblocked_ != 0) {
    const auto pipe = static_cast<Pipe>(std::countr_zero(unblocked_));
    unblocked_ &= unblocked_ - 1;
    Fifo<Queued>& queue = pipes_[pipe].queue;
    for (; !queue.empty() && TryRun(pipe, queue.front()); --queued_) queue.pop_front();
  }
}

void CoreTimeline::EnqueueInstruction(const Step& step) {
  const std::optional<int> operand = step.form->signature.global_operand;
  Queued queued = {.hold = step.hold,
                   .is_transfer = operand.has_value(),
                   .drains = step.drains,
                   .follows_barrier = step.follows_barrier,
                   .site = step.site,
                   .form = step.form,
                   .cycles = step.cycles};
  PipeState& state = pipes_[step.pipe];
  if (detailed_) state.bases.push_back(step.bases);
  if (step.refusal != nullptr && tally_->refusal.empty())
    tally_->refusal = absl::StrCat(job_->Quote(step.site), ": ", step.refusal);
  if (!operand) return PassInstruction(queued, step.issues);
  const auto& parameters = step.issue.parameters;
  const bool atomic = parameters[tile::Parameter::kAtomic] != 0;
  const Access access = *operand != 0 ? Access::kRead
                        : atomic      ? Access::kAtomicAdd
                                      : Access::kWrite;
  state.transfers.push_back(
      {step.footprints[*operand], parameters[tile::Parameter::kSignal], access, step.bypasses_l2});
  awaited_ = parameters[tile::Parameter::kAwait];
  if (awaited_ == 0) return PassInstruction(queued, step.issues);
  // An await holds the whole core, and not only its transfer.
  held_ = queued;
  held_issues_ = step.issues;
}

inline void CoreTimeline::Enqueue(const Step& step) {
  const bool is_work = step.kind == Step::Kind::kScalar || step.kind == Step::Kind::kRead;
  SpendScalar(step.site, is_work ? step.cycles : job_->chip->issue_cycles);
  if (job_->hand_written) [[unlikely]]
    ++CostOf(step.site, Pipe::kScalar).count;
  if (step.kind == Step::Kind::kInstruction) {
    if (step.pipe != Pipe::kScalar) EnqueueInstruction(step);
    return;
  }
  const Queued queued = {.kind = step.kind,
                         .site = step.site,
                         .flag = step.flag,
                         .channel = step.channel,
                         .issued = scalar_cycle_};
  if (step.kind == Step::Kind::kBarrier || step.kind == Step::Kind::kAwait ||
      (step.kind == Step::Kind::kWait && step.pipe == Pipe::kScalar))
    held_ = queued;
  const bool sends = step.kind == Step::Kind::kSet || step.kind == Step::Kind::kSignal;
  if ((step.pipe != Pipe::kScalar || sends) && step.kind != Step::Kind::kSkipped)
    Pass(step.pipe, queued);
}

void CoreTimeline::Advance() {
  const auto waits_for_transfer = [&](Pipe pipe) {
    return !pipes_[pipe].queue.empty() && pipes_[pipe].queue.front().is_transfer;
  };
  RunQueues();
  while (issuing_ && queued_ < kQueueCapacity) {
    if (held_ && !Release()) break;
    if (queued_ >= kLookAhead && WaitsForTransfer()) break;
    const Step* step = steps_->Next();
    issuing_ = step != nullptr;
    if (issuing_) Enqueue(*step);
  }

  transfer_pipe_.reset();
  for (const Pipe pipe : kTransferPipes) {
    if (fault() || !waits_for_transfer(pipe)) continue;
    const Queued& transfer = pipes_[pipe].queue.front();
    const int64_t start = std::max(pipes_[pipe].free, transfer.issued);
    if (transfer_pipe_ && start >= next_cycle_) continue;
    transfer_pipe_ = pipe;
    next_cycle_ = start;
  }
  if (!transfer_pipe_) next_cycle_ = Drained();
}

std::optional<Hazard> CoreTimeline::Finish() {
  for (const auto& [place, residence] : std::exchange(residences_, {})) {
    trace_->AddResidence(place.first, residence.start, residence.end, residence.bytes);
  }
  return queued_ > 0 || held_ ? std::optional(Deadlock()) : std::nullopt;
}

void CoreTimeline::RunTransfer(MemorySystem& memory) {
  Fifo<Queued>& queue = pipes_[*transfer_pipe_].queue;
  const Queued& step = queue.front();
  Fifo<Transfer>& transfers = pipes_[*transfer_pipe_].transfers;
  const Transfer& transfer = transfers.front();
  const int64_t start = next_cycle_;
  MemorySystem::Outcome outcome = {start + step.cycles, start + step.cycles};
  const int argument = step.form->operands[*step.form->signature.global_operand].argument;
  if (transfer.global.run > 0) {
    outcome = memory.Transfer({*job_->arguments[argument].extent.allocation, transfer.global,
                               transfer.access, transfer.bypasses_l2, start, step.cycles,
                               RateOf(*job_->chip, RouteOf(step.form->signature))},
                              pipes_[*transfer_pipe_].backlog);
  }
  tally_->dram_bytes += outcome.dram_bytes;
  if (job_->arguments[argument].spill) {
    tally_->spill_bytes += transfer.global.bytes();
  }
  if (trace_ != nullptr) trace_->AddDramTraffic(start, outcome.end, outcome.dram_bytes);
  // A signal goes by way of L2.
  if (transfer.signal != 0)
    cross_->Signal(core_, transfer.signal, outcome.arrival + job_->chip->l2_latency);
  Occupy(*transfer_pipe_, step, start, outcome.end, outcome.arrival);
  queue.pop_front();
  transfers.pop_front();
  unblocked_ |= 1U << static_cast<int>(*transfer_pipe_);
  --queued_;
  Advance();
}

Hazard CoreTimeline::Deadlock() const {
  Hazard hazard{HazardKind::kDeadlock,
                absl::StrCat(job_->Title(), ", ", job_->CoreName(block_), ":")};
  for (const Pipe pipe : AllOf<Pipe>()) {
    if (pipes_[pipe].queue.empty()) continue;
    const Queued& wait = pipes_[pipe].queue.front();
    const Fifo<Queued>& setter = pipes_[wait.flag.from].queue;
    const auto set = std::find_if(setter.begin(), setter.end(), [&](const Queued& step) {
      return step.kind == Step::Kind::kSet && step.flag.index() == wait.flag.index();
    });
    absl::StrAppend(&hazard.message, "\n  ", NameOf(pipe), " waits at ", job_->Quote(wait.site),
                    " for ", wait.flag.ToString(), ", which ", NameOf(wait.flag.from));
    absl::StrAppend(&hazard.message, set != setter.end()
                                         ? absl::StrCat(" would set at ", job_->Quote(set->site))
                                     : issuing_ ? " has not been told to set"
                                                : " never sets");
  }
  if (held_ && held_->kind != Step::Kind::kBarrier) {
    absl::StrAppend(
        &hazard.message, "\n  scalar waits at ", job_->Quote(held_->site), " for ",
        awaits() || awaited_ != 0 ? "a signal from another core" : held_->flag.ToString());
  } else if (issuing_) {
    absl::StrAppend(&hazard.message, "\n  scalar waits for the pipes ",
                    held_ ? absl::StrCat("at ", job_->Quote(held_->site)) : "to take more work");
  }
  return hazard;
}

}  // namespace kiln::simulator
