// Runs the commands of one context's streams. A launch's values are computed when it starts, and
// its cycles are then counted together with those of the launches that run beside it.
#ifndef KILN_SIMULATOR_DEVICE_DISPATCHER_H_
#define KILN_SIMULATOR_DEVICE_DISPATCHER_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "hal/device.h"
#include "hal/profile.h"
#include "simulator/device/command.h"
#include "simulator/machine/core_pool.h"
#include "simulator/options.h"
#include "simulator/sanitizer/global_sanitizer.h"
#include "simulator/timing/chip_timeline.h"

namespace kiln::simulator {

std::vector<hal::Hazard> ToHal(const std::vector<Hazard>& hazards);

class Dispatcher {
 public:
  Dispatcher(const tile::Chip& chip, const Options& options, CorePool& cores);

  int AddStream();
  void Enqueue(int stream, decltype(Command::work) work);
  const StreamClock& ClockOf(int stream) const { return streams_[stream].clock; }

  // Runs all that is queued. The host then knows of what `waited_for` counts.
  absl::Status Drain(const StreamClock& waited_for);

  void BeginProfile();
  hal::Profile EndProfile();
  void AssumeCache(const hal::CacheContents& contents);
  void Watch(Progress* progress) { progress_ = progress; }

 private:
  struct Queue {
    std::deque<Command> commands;
    StreamClock clock;     // Of the last one queued.
    int64_t cycle = 0;     // When the first can start.
    bool running = false;  // The first is on the timeline.
  };

  // Whether the blocks of a launch are run on the core pool, besides being timed.
  bool RunsBlocks(const BoundLaunch& bound) const;
  // Gives whether the command is done.
  absl::StatusOr<bool> Start(Queue& queue, Command& command);
  absl::StatusOr<bool> StartJob(Queue& queue, const Command& command);
  // Leaves in L2 what the job does.
  void Rehearse(const Job& job);
  void RunTransfer(Queue& queue, const Command& command);
  absl::Status Finish(const ChipTimeline::Finished& finished);
  absl::Status RunAll();
  absl::Status Fail(const Hazard& fault);

  const tile::Chip& chip_;
  Options options_;
  CorePool& cores_;
  Progress* progress_ = nullptr;
  std::deque<Queue> streams_;
  StreamClock host_;
  int64_t host_cycle_ = 0;     // When the host can queue its next launch.
  bool has_launched_ = false;  // Since the host last waited.
  bool rehearses_ = false;
  hal::Profile profile_;
  std::vector<Hazard> hazards_;  // They join the profile at its end.
  std::optional<TraceRecorder> trace_;
  std::unique_ptr<MemorySystem> memory_;
  std::unique_ptr<MemorySystem> last_memory_;  // As the last run left it, under warm_l2.
  std::optional<ChipTimeline> timeline_;
  std::optional<ChipTimeline::Finished> timed_;  // Along with its values, and yet to be taken.
  std::optional<GlobalSanitizer> sanitizer_;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_DEVICE_DISPATCHER_H_
