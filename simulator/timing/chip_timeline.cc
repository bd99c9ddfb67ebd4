#include "simulator/timing/chip_timeline.h"

#include <algorithm>
#include <utility>

#include "simulator/machine/recording.h"

namespace kiln::simulator {

ChipTimeline::ChipTimeline(const tile::Chip& chip, MemorySystem& memory, TraceRecorder* trace)
    : chip_(chip), memory_(memory) {
  for (const tile::CoreKind kind : AllOf<tile::CoreKind>()) {
    for (int index = 0; PoolOf(kind) == kind && index < chip.Cores(kind); ++index) {
      idle_[kind].insert(static_cast<int>(cores_.size()));
      cores_.push_back({CoreTimeline(index, trace), kind});
    }
  }
}

void ChipTimeline::Submit(const Job& job, int launch, int64_t cycle) {
  const int64_t arrival = cycle + chip_.Cycles(chip_.launch_us);
  running_.push_back({{.job = &job, .tally = {launch}}, arrival});
  running_.back().replays = {ReplayOf(job), job.partner ? ReplayOf(*job.partner) : nullptr};
  if (job.frontend->traits().joins_blocks) running_.back().board.emplace(job.blocks, job.lanes);
  const auto later = [&](Launch other) { return other->arrival > arrival; };
  arriving_.insert(std::partition_point(arriving_.begin(), arriving_.end(), later),
                   std::prev(running_.end()));
}

CoreTimeline* ChipTimeline::NextTransfer(const CoreState& first) {
  CoreTimeline* next = nullptr;
  for (const int index : first.group) {
    CoreTimeline& timeline = cores_[index].timeline;
    if (timeline.has_transfer() && (next == nullptr || timeline.next_cycle() < next->next_cycle()))
      next = &timeline;
  }
  return next;
}

int64_t ChipTimeline::NextCycle(const CoreState& first) {
  if (const CoreTimeline* next = NextTransfer(first)) return next->next_cycle();
  int64_t end = 0;
  for (const int index : first.group) end = std::max(end, cores_[index].timeline.next_cycle());
  return end;
}

void ChipTimeline::Wake(Running& launch) {
  while (launch.board && launch.deliveries != launch.board->deliveries()) {
    launch.deliveries = launch.board->deliveries();
    for (auto& [first, parked] : launch.blocks) {
      for (const int index : cores_[first].group) {
        if (cores_[index].timeline.awaits()) cores_[index].timeline.Advance();
      }
      if (std::exchange(parked, false)) PushEvent(first);
    }
  }
}

bool ChipTimeline::Postpone(int first, int64_t cycle) {
  const CoreState& core = cores_[first];
  if (NextCycle(core) > cycle) {
    PushEvent(first);
    return true;
  }
  const auto awaits = [&](int index) { return cores_[index].timeline.awaits(); };
  return core.launch->blocks[first] =
             NextTransfer(core) == nullptr && std::ranges::any_of(core.group, awaits);
}

std::optional<Hazard> ChipTimeline::EndBlock(const CoreState& first) {
  std::optional<Hazard> fault;
  for (const int index : first.group) {
    CoreState& core = cores_[index];
    std::optional<Hazard> deadlock = core.timeline.Finish();
    if (core.timeline.fault()) return core.timeline.fault();
    if (!fault) fault = std::move(deadlock);
    idle_[core.kind].insert(index);
  }
  return fault;
}

void ChipTimeline::Dispatch(tile::CoreKind kind, int64_t cycle) {
  const auto take = [](std::set<int>& idle) { return idle.extract(idle.begin()).value(); };
  while (!waiting_[kind].empty() && !idle_[kind].empty()) {
    Finished& result = waiting_[kind].front()->result;
    const int64_t lanes = result.job->lanes;
    if (std::ssize(idle_[tile::CoreKind::kVector]) < lanes) return;
    const int index = take(idle_[kind]);
    CoreState& core = cores_[index];
    core.launch = waiting_[kind].front();
    core.group = {index};
    while (std::ssize(core.group) <= lanes)
      core.group.push_back(take(idle_[tile::CoreKind::kVector]));
    core.cross.Reset(lanes);
    const int64_t start = std::max(cycle, core.launch->next_start);
    core.launch->next_start = start + chip_.Cycles(chip_.block_start_us);
    for (int64_t i = 0; i <= lanes; ++i)
      cores_[core.group[i]].timeline.Start(*result.job, core.launch->started, i, core.cross,
                                           core.launch->board ? &*core.launch->board : nullptr,
                                           *core.launch->replays[i > 0 ? 1 : 0], start,
                                           result.tally);
    ++core.launch->started;
    PushEvent(index);
    if (core.launch->board) core.launch->blocks[index] = false;
    Wake(*core.launch);
    if (core.launch->started == result.job->blocks) waiting_[kind].pop_front();
  }
}

std::optional<ChipTimeline::Finished> ChipTimeline::Advance() {
  while (!running_.empty()) {
    if (!arriving_.empty() &&
        (events_.empty() || arriving_.back()->arrival <= events_.top().first)) {
      const Launch launch = arriving_.back();
      arriving_.pop_back();
      const tile::CoreKind kind = PoolOf(launch->result.job->core);
      waiting_[kind].push_back(launch);
      Dispatch(kind, launch->arrival);
      continue;
    }
    if (events_.empty()) {
      Finished& stuck = std::ranges::find_if(running_, [](const Running& launch) {
                          return !launch.blocks.empty();
                        })->result;
      stuck.fault = {
          HazardKind::kDeadlock,
          stuck.job->Title() + ": its blocks wait for others that have no core to run on"};
      return stuck;
    }
    const auto [cycle, index] = events_.top();
    events_.pop();
    CoreState& core = cores_[index];
    if (core.launch->board && Postpone(index, cycle)) continue;
    CoreTimeline* const next = NextTransfer(core);
    if (next != nullptr && cycle <= core.launch->result.job->controls.max_cycles) {
      next->RunTransfer(memory_);
      for (const int mate : core.group) {
        if (&cores_[mate].timeline != next) cores_[mate].timeline.Advance();
      }
      PushEvent(index);
      Wake(*core.launch);
      continue;
    }

    const Launch launch = core.launch;
    Finished& result = launch->result;
    result.end = std::max(result.end, cycle);
    if (next == nullptr) result.fault = EndBlock(core);
    if (!result.fault && cycle > result.job->controls.max_cycles)
      result.fault = result.job->OverLimit();
    if (result.fault) return result;
    launch->blocks.erase(index);
    for (const tile::CoreKind kind : AllOf<tile::CoreKind>()) Dispatch(kind, cycle);
    result.job->CountBlock();
    if (++launch->ended == result.job->blocks) {
      Finished finished = std::move(result);
      running_.erase(launch);
      return finished;
    }
  }
  return std::nullopt;
}

}  // namespace kiln::simulator
