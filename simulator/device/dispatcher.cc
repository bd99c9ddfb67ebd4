#include "simulator/device/dispatcher.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/status.h"
#include "hal/cycle_limit.h"
#include "ir/ops/collective_ops.h"
#include "ir/tile/latency.h"
#include "simulator/device/collectives.h"
#include "simulator/device/control_cpu.h"
#include "simulator/device/device_tiling.h"
#include "simulator/device/overflow.h"

namespace kiln::simulator {
namespace {

bool TimingNeedsValues(const Job& job) {
  const Frontend::Traits& traits = job.frontend->traits();
  return traits.reads_scalars || !traits.replays ||
         (job.partner && TimingNeedsValues(*job.partner));
}

hal::Engine EngineOf(const Job& job) {
  if (job.frontend == nullptr) return hal::Engine::kControlCpu;
  if (job.partner) return hal::Engine::kMixed;
  return job.core == tile::CoreKind::kCube ? hal::Engine::kCube : hal::Engine::kVector;
}

}  // namespace

std::vector<hal::Hazard> ToHal(const std::vector<Hazard>& hazards) {
  std::vector<hal::Hazard> converted;
  converted.reserve(hazards.size());
  for (const Hazard& hazard : hazards)
    converted.push_back({std::string(NameOf(hazard.kind)), hazard.message});
  return converted;
}

bool Dispatcher::RunsBlocks(const BoundLaunch& bound) const {
  return bound.job.needs_values || sanitizer_;
}

Dispatcher::Dispatcher(const tile::Chip& chip, const Options& options, CorePool& cores)
    : chip_(chip), options_(options), cores_(cores) {
  if (options.sanitize) sanitizer_.emplace();
}

int Dispatcher::AddStream() {
  streams_.push_back({.cycle = profile_.cycles});
  return static_cast<int>(streams_.size()) - 1;
}

void Dispatcher::Enqueue(int stream, decltype(Command::work) work) {
  Queue& queue = streams_[stream];
  queue.clock.Join(host_);
  if (const auto* wait = std::get_if<Wait>(&work)) queue.clock.Join(wait->marker->clock);
  queue.clock.Tick(stream);
  if (const auto* record = std::get_if<Record>(&work)) record->marker->clock = queue.clock;
  const int launch = static_cast<int>(profile_.launches.size());
  const int64_t queued = std::holds_alternative<BoundLaunch>(work) ? host_cycle_ : 0;
  if (auto* bound = std::get_if<BoundLaunch>(&work)) {
    host_cycle_ += chip_.Cycles(chip_.host_launch_us);
    has_launched_ = true;
    Job& job = bound->job;
    job.Control({options_.sanitize, progress_, options_.max_cycles});
    if (progress_ != nullptr && job.frontend != nullptr)
      progress_->Expect(job.blocks * ((RunsBlocks(*bound) ? 2 : 1) + (rehearses_ ? 1 : 0)));
    profile_.launches.push_back({job.name, EngineOf(job), stream});
  }
  queue.commands.push_back({std::move(work), {stream, queue.clock}, launch, queued});
}

absl::Status Dispatcher::Fail(const Hazard& fault) {
  if (progress_ != nullptr) KILN_RETURN_IF_ERROR(progress_->Check());  // Blocks stop by failing.
  hazards_.push_back(fault);
  return absl::FailedPreconditionError(absl::StrCat(NameOf(fault.kind), ": ", fault.message));
}

void Dispatcher::RunTransfer(Queue& queue, const Command& command) {
  const Transfer& transfer = std::get<Transfer>(command.work);
  if (transfer.bytes == 0) return;
  std::memmove(transfer.to, transfer.from, transfer.bytes);
  if (sanitizer_) sanitizer_->CheckTransfer(transfer, command.position, hazards_);
  if (transfer.source && transfer.target) {
    const double cycles =
        2 * static_cast<double>(transfer.bytes) / SustainedDramBytesPerCycle(chip_);
    queue.cycle += chip_.Cycles(chip_.launch_us) + static_cast<int64_t>(std::ceil(cycles));
  }
}

absl::StatusOr<bool> Dispatcher::StartJob(Queue& queue, const Command& command) {
  const BoundLaunch& bound = std::get<BoundLaunch>(command.work);
  const Job& job = bound.job;
  hal::LaunchProfile& profile = profile_.launches[command.launch];
  profile.start_cycle = queue.cycle = std::max(queue.cycle, command.queued);
  if (sanitizer_) sanitizer_->BeginLaunch(job);
  if (job.frontend == nullptr) {
    const bool is_collective = ir::ops::IsCollective(bound.kernel->spec.op);
    if (is_collective) {
      KILN_ASSIGN_OR_RETURN(const int64_t end,
                            Annotate(RunCollective(bound, options_, queue.cycle), job.Title()));
      profile.engine = hal::Engine::kLinks;
      profile.cycles = end - queue.cycle;
    } else {
      profile.cycles = ControlCpuCycles(bound);
    }
    queue.cycle += profile.cycles;
    if (queue.cycle > options_.max_cycles) return Fail(job.OverLimit());
    if (sanitizer_) sanitizer_->CheckControlCpu(job, command.position, hazards_);
    if (bound.kernel->spec.tiling != nullptr) {
      const absl::Status status = Annotate(RunTilingFunction(bound), job.Title());
      if (absl::IsOutOfRange(status))
        return Fail({HazardKind::kOutOfBounds, std::string(status.message())});
      KILN_RETURN_IF_ERROR(status);
    } else if (job.needs_values && !is_collective) {
      KILN_RETURN_IF_ERROR(Annotate(RunOnControlCpu(bound), job.Title()));
    }

    return true;
  }
  const Frontend::Traits& traits = job.frontend->traits();
  profile.kernel = traits.native ? hal::KernelKind::kAscendC : hal::KernelKind::kTile;
  profile.why_not_legal = traits.why_not_legal;
  if (memory_ == nullptr) memory_ = std::make_unique<MemorySystem>(chip_);
  if (!timeline_) timeline_.emplace(chip_, *memory_, trace_ ? &*trace_ : nullptr);
  timeline_->Submit(job, command.launch, queue.cycle);
  if (RunsBlocks(bound)) {
    std::vector<BlockFindings> findings;
    const std::shared_ptr<void> guard = job.frontend->Guard(job);
    // With one stream nothing can start beside it, so it is timed while other threads compute.
    const std::optional<Hazard> fault = cores_.Run(job, sanitizer_ ? &findings : nullptr, [&] {
      if (streams_.size() == 1 && !rehearses_ && !job.hand_written && !TimingNeedsValues(job))
        timed_ = timeline_->Advance();
    });
    if (sanitizer_) sanitizer_->CheckLaunch(job, command.position, findings, hazards_);
    if (fault) return Fail(*fault);
    if (const std::optional<Hazard> overflow = FindOverflow(bound)) return Fail(*overflow);
  }
  if (rehearses_) Rehearse(job);
  queue.running = true;
  return false;
}

void Dispatcher::Rehearse(const Job& job) {
  ChipTimeline rehearsal(chip_, *memory_, nullptr);
  rehearsal.Submit(job, 0, 0);
  rehearsal.Advance();  // The launch itself meets any fault again.
  memory_->Rewind();
}

absl::StatusOr<bool> Dispatcher::Start(Queue& queue, Command& command) {
  if (auto* bound = std::get_if<BoundLaunch>(&command.work);
      bound != nullptr && bound->launch.tiled_on_device) {
    absl::StatusOr<BoundLaunch> tiled = ApplyTiling(*bound);
    if (!tiled.ok()) return Fail({HazardKind::kBadOperand, std::string(tiled.status().message())});
    *bound = *std::move(tiled);
  }
  if (std::holds_alternative<BoundLaunch>(command.work)) return StartJob(queue, command);
  if (const auto* wait = std::get_if<Wait>(&command.work)) {
    queue.cycle = std::max(queue.cycle, wait->marker->cycle.value_or(0));
    return wait->marker->cycle.has_value();
  }
  if (const auto* record = std::get_if<Record>(&command.work)) {
    record->marker->cycle = queue.cycle;
  } else {
    RunTransfer(queue, command);
    if (queue.cycle > options_.max_cycles)
      return Fail({HazardKind::kCycleLimit, "a copy: " + hal::PastLimit(options_.max_cycles)});
  }
  return true;
}

absl::Status Dispatcher::Finish(const ChipTimeline::Finished& finished) {
  hal::LaunchProfile& profile = profile_.launches[finished.tally.launch];
  profile.cycles = finished.end - profile.start_cycle;
  FillProfile(finished.tally, *finished.job, profile);
  Queue& queue = streams_[profile.stream];
  queue.cycle = finished.end;
  if (finished.fault) return Fail(*finished.fault);
  queue.running = false;
  queue.commands.pop_front();
  return absl::OkStatus();
}

absl::Status Dispatcher::RunAll() {
  while (true) {
    if (progress_ != nullptr) KILN_RETURN_IF_ERROR(progress_->Check());
    bool progress = false;
    for (Queue& queue : streams_) {
      while (!queue.running && !queue.commands.empty()) {
        KILN_ASSIGN_OR_RETURN(const bool done, Start(queue, queue.commands.front()));
        if (!done) break;
        queue.commands.pop_front();
        progress = true;
      }
    }
    if (progress) continue;
    if (!timed_ && timeline_) timed_ = timeline_->Advance();
    const std::optional<ChipTimeline::Finished> finished = std::exchange(timed_, std::nullopt);
    if (!finished) return absl::OkStatus();
    KILN_RETURN_IF_ERROR(Finish(*finished));
  }
}

absl::Status Dispatcher::Drain(const StreamClock& waited_for) {
  host_.Join(waited_for);
  absl::Status status = RunAll();
  if (!status.ok()) timeline_.reset();
  timed_.reset();
  for (const Queue& queue : streams_) profile_.cycles = std::max(profile_.cycles, queue.cycle);
  if (std::exchange(has_launched_, false))
    host_cycle_ = std::max(host_cycle_, profile_.cycles) + chip_.Cycles(chip_.host_wait_us);
  for (Queue& queue : streams_) {
    // Only a failure leaves commands behind. No later wait may hang on a record among them.
    for (const Command& command : std::exchange(queue.commands, {})) {
      if (const auto* record = std::get_if<Record>(&command.work)) record->marker->cycle = 0;
    }
    if (!status.ok()) host_.Join(queue.clock);
    queue.running = false;
    queue.cycle = profile_.cycles;
  }
  return status;
}

void Dispatcher::BeginProfile() {
  Drain({}).IgnoreError();  // The streams should be idle already.
  profile_ = {};
  hazards_.clear();
  host_cycle_ = 0;
  rehearses_ = options_.warm_l2;
  timeline_.reset();
  memory_.reset();
  trace_.reset();
  if (options_.trace) trace_.emplace(chip_);
  if (sanitizer_) sanitizer_->BeginRun();
  for (Queue& queue : streams_) {
    queue.cycle = 0;
    host_.Join(queue.clock);
  }
}

void Dispatcher::AssumeCache(const hal::CacheContents& contents) {
  rehearses_ = false;
  if (contents.kept) {
    memory_ = std::move(last_memory_);
    if (memory_ != nullptr) memory_->Rewind();
    return;
  }
  memory_ = std::make_unique<MemorySystem>(chip_, contents.dirty_share);
  for (const hal::BufferView& view : contents.resident) {
    if (const absl::StatusOr<Extent> extent = ExtentOf(view, Access::kRead); extent.ok())
      memory_->Preload(*extent);
  }
}

hal::Profile Dispatcher::EndProfile() {
  Drain({}).IgnoreError();  // A fault is among the hazards.
  timeline_.reset();
  if (options_.warm_l2) last_memory_ = std::move(memory_);
  memory_.reset();
  if (trace_) profile_.trace = std::move(*trace_).Finish();
  trace_.reset();
  profile_.hazards = ToHal(std::exchange(hazards_, {}));
  return std::exchange(profile_, {});
}

}  // namespace kiln::simulator
