#include "tools/report.h"

#include <string>
#include <utility>
#include <vector>

#include "ir/exec/footprint.h"
#include "nlohmann/json.hpp"

namespace kiln::tools {
namespace {

template <NamedEnum Enum>
std::string Word(Enum value) {
  return std::string(NameOf(value));
}

Json PortsReport(const std::vector<exec::Port>& ports) {
  Json report = Json::array();
  for (const auto& [name, type] : ports) {
    report.push_back({{"name", name},
                      {"type", Word(type.dtype)},
                      {"shape", std::vector(type.shape.begin(), type.shape.end())}});
  }
  return report;
}

Json MemoryReport(const exec::Gears& gears) {
  Json each = Json::array();
  for (const exec::Executable& gear : gears) {
    Json shapes = Json::array();
    for (const Json& port : PortsReport(gear.inputs)) shapes.push_back(port["shape"]);
    each.push_back(
        {{"shapes", std::move(shapes)}, {"arena_bytes", exec::FootprintOf(gear).arenas}});
  }
  const exec::Footprint footprint = exec::FootprintOf(gears);
  return {{"arena_bytes", footprint.arenas},
          {"lower_bound_bytes", footprint.arena_lower_bound},
          {"weight_bytes", footprint.weights},
          {"segments", exec::SharedBufferSizes(gears)[exec::Space::kArena]},
          {"gears", std::move(each)}};
}

hal::Engine EngineOf(const exec::Executable& executable, const exec::Launch& launch) {
  if (!launch.tile_call) return hal::Engine::kControlCpu;
  const tile::CoreKind core = executable.programs[launch.tile_call->program]->core;
  return core == tile::CoreKind::kCube ? hal::Engine::kCube : hal::Engine::kVector;
}

}  // namespace

Json ModelReport(const exec::Gears& gears, size_t gear) {
  const exec::Executable& executable = gears[gear];
  Json launches = Json::array();
  for (const exec::Step& step : executable.steps) {
    const auto* launch = std::get_if<exec::Launch>(&step.action);
    if (launch == nullptr) continue;
    launches.push_back({{"name", launch->name},
                        {"op", std::string(launch->op->name)},
                        {"engine", Word(EngineOf(executable, *launch))},
                        {"stream", step.stream},
                        {"macs", launch->macs}});
  }
  return {{"target", executable.chip.name},
          {"roofline_us", exec::RooflineMicroseconds(executable)},
          {"inputs", PortsReport(executable.inputs)},
          {"outputs", PortsReport(executable.outputs)},
          {"memory", MemoryReport(gears)},
          {"output_copy_bytes", exec::OutputCopyBytes(executable)},
          {"launches", std::move(launches)}};
}

Json HazardsReport(std::span<const hal::Hazard> hazards) {
  Json report = Json::array();
  for (const hal::Hazard& hazard : hazards) {
    report.push_back({{"kind", hazard.kind}, {"message", hazard.message}});
  }
  return report;
}

Json ProfileReport(const hal::Profile& profile, const tile::Chip& chip) {
  Json launches = Json::array();
  for (const hal::LaunchProfile& launch : profile.launches) {
    Json busy;
    for (const tile::Pipe pipe : AllOf<tile::Pipe>()) busy[Word(pipe)] = launch.busy[pipe];
    launches.push_back({{"name", launch.name},
                        {"engine", Word(launch.engine)},
                        {"stream", launch.stream},
                        {"start_cycle", launch.start_cycle},
                        {"cycles", launch.cycles},
                        {"dram_bytes", launch.dram_bytes},
                        {"spill_bytes", launch.spill_bytes},
                        {"busy", std::move(busy)}});
  }
  return {{"target", chip.name},
          {"cycles", profile.cycles},
          {"time_us", chip.Microseconds(profile.cycles)},
          {"hazards", HazardsReport(profile.hazards)},
          {"launches", std::move(launches)}};
}

Json RunReport(const exec::Gears& gears, const runtime::Session& session) {
  Json report = ModelReport(gears, session.gear());
  Json measured = ProfileReport(session.profile(), gears[0].chip);
  // A run that ends in a fault measures only some launches.
  for (size_t i = 0; Json & launch : measured["launches"]) {
    Json planned = std::move(report["launches"][i++]);
    planned.update(launch);
    launch = std::move(planned);
  }
  report.erase("launches");
  report["host_syncs"] = session.host_syncs();
  report.update(measured);
  return report;
}

}  // namespace kiln::tools
