#include "api/report/planned_launches.h"

#include <variant>

#include "hal/launch.h"
#include "ir/ops/collective_ops.h"

namespace kiln::api {
namespace {

hal::Engine EngineOf(const exec::Executable& executable, const PlannedLaunch& launch) {
  if (!launch.programs.empty()) return hal::EngineOf(*executable.programs[launch.programs[0]]);
  if (ir::ops::IsCollective(launch.op)) return hal::Engine::kLinks;
  return executable.device == ir::DeviceKind::kSim ? hal::Engine::kControlCpu
                                                   : hal::BoardEngineOf(*launch.op);
}

}  // namespace

std::vector<PlannedLaunch> LaunchesOfGear(const exec::Executable& executable, size_t gear) {
  std::vector<PlannedLaunch> launches;
  exec::ForEachStatement(
      exec::BlockOfGear(executable.host, gear), [&](const exec::Statement& statement) {
        if (statement.verb == exec::Verb::kLaunch) {
          const exec::Operation& operation = executable.host.operations[statement.index];
          launches.push_back({operation.name, operation.op});
          if (!operation.kernels) return;
          for (const auto& [key, program] : operation.kernels->programs)
            launches.back().programs.push_back(program);
        }
        if (statement.verb != exec::Verb::kCall) return;
        const exec::Section& section = executable.sections[statement.index];
        for (const exec::Step& step : section.steps) {
          const auto* launch = std::get_if<exec::Launch>(&step.action);
          if (launch == nullptr) continue;
          launches.push_back({.name = launch->name,
                              .op = launch->op,
                              .stream = step.stream,
                              .section = &section,
                              .fixed = launch});
          if (launch->tile_call) launches.back().programs = {launch->tile_call->program};
        }
      });
  for (PlannedLaunch& launch : launches) launch.engine = EngineOf(executable, launch);
  return launches;
}

hal::KernelKind KernelOf(const exec::Executable& executable, const PlannedLaunch& launch,
                         bool legal) {
  if (launch.engine == hal::Engine::kControlCpu || launch.engine == hal::Engine::kHost ||
      launch.engine == hal::Engine::kLinks)
    return hal::KernelKind::kNone;
  if (executable.device == ir::DeviceKind::kSim)
    return launch.op->IsWrittenInAscendC() ? hal::KernelKind::kAscendC : hal::KernelKind::kTile;
  return legal && !launch.programs.empty() ? hal::KernelKind::kAscendC : hal::KernelKind::kVendor;
}

}  // namespace kiln::api
