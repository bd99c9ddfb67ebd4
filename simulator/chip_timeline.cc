#include "simulator/chip_timeline.h"

#include <algorithm>

namespace kiln::simulator {

ChipTimeline::ChipTimeline(const tile::Chip& chip, TraceRecorder* trace)
    : chip_(chip), memory_(chip) {
  for (const tile::CoreKind kind : AllOf<tile::CoreKind>()) {
    for (int index = 0; index < chip.Cores(kind); ++index) {
      idle_[kind].insert(static_cast<int>(cores_.size()));
      cores_.push_back({CoreTimeline(index, trace), kind});
    }
  }
}

void ChipTimeline::Submit(const Job& job, int launch, int64_t cycle) {
  const int64_t arrival = cycle + chip_.Cycles(chip_.launch_us);
  running_.push_back({{.job = &job, .tally = {launch}}, arrival});
  const auto later = [&](Launch other) { return other->arrival > arrival; };
  arriving_.insert(std::partition_point(arriving_.begin(), arriving_.end(), later),
                   std::prev(running_.end()));
}

void ChipTimeline::Dispatch(tile::CoreKind kind, int64_t cycle) {
  while (!waiting_[kind].empty() && !idle_[kind].empty()) {
    const int index = idle_[kind].extract(idle_[kind].begin()).value();
    Core& core = cores_[index];
    core.launch = waiting_[kind].front();
    Finished& result = core.launch->result;
    core.timeline.Start(*result.job, core.launch->started++, cycle, result.tally);
    events_.emplace(core.timeline.next_cycle(), index);
    if (core.launch->started == result.job->launch.blocks) waiting_[kind].pop_front();
  }
}

std::optional<ChipTimeline::Finished> ChipTimeline::Advance() {
  while (!running_.empty()) {
    if (!arriving_.empty() &&
        (events_.empty() || arriving_.back()->arrival <= events_.top().first)) {
      const Launch launch = arriving_.back();
      arriving_.pop_back();
      const tile::CoreKind kind = launch->result.job->program().core;
      waiting_[kind].push_back(launch);
      Dispatch(kind, launch->arrival);
      continue;
    }
    const auto [cycle, index] = events_.top();
    events_.pop();
    Core& core = cores_[index];
    if (!core.timeline.finished()) {
      core.timeline.RunTransfer(memory_);
      events_.emplace(core.timeline.next_cycle(), index);
      continue;
    }

    const Launch launch = core.launch;
    Finished& result = launch->result;
    result.end = std::max(result.end, cycle);
    result.fault = core.timeline.fault();
    if (result.fault) return result;
    idle_[core.kind].insert(index);
    Dispatch(core.kind, cycle);
    if (++launch->ended == result.job->launch.blocks) {
      Finished finished = std::move(result);
      running_.erase(launch);
      return finished;
    }
  }
  return std::nullopt;
}

}  // namespace kiln::simulator
