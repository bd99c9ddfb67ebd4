#include "api/report/report.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/report/memory_use.h"
#include "api/report/planned_launches.h"
#include "api/report/totals.h"
#include "ir/exec/footprint.h"
#include "ir/exec/gears.h"
#include "ir/exec/roofline.h"
#include "ir/storage.h"
#include "ir/tile/legality.h"
#include "nlohmann/json.hpp"

namespace kiln::api {
namespace {

template <NamedEnum Enum>
std::string Word(Enum value) {
  return std::string(NameOf(value));
}

// An open size is -1, and an open rank null.
Json ShapeReport(const ir::TensorType& type) {
  Json shape = type.ranked ? Json::array() : Json();
  for (const int64_t size : type.shape) shape.push_back(std::max(size, ir::kUnknownDim));
  return shape;
}

Json PortsReport(const std::vector<exec::Port>& ports) {
  Json report = Json::array();
  for (const auto& [name, type, dimensions] : ports) {
    report.push_back({{"name", name}, {"type", Word(type.dtype)}, {"shape", ShapeReport(type)}});
    if (dimensions.empty()) continue;
    std::vector<std::string> names(type.shape.size());
    for (const auto& [axis, open] : dimensions) {
      if (axis < type.rank()) names[axis] = open.name;
    }
    report.back()["dim_names"] = names;
  }
  return report;
}

Json TypesReport(const std::vector<ir::TensorType>& types) {
  Json report = Json::array();
  for (const ir::TensorType& type : types) report.push_back(ir::ToString(type));
  return report;
}

Json TotalsReport(const std::vector<Total>& totals) {
  Json report = Json::array();
  for (const Total& total : totals)
    report.push_back(
        {{"name", total.name}, {"launches", total.launches}, {"cycles", total.cycles}});
  return report;
}

Json MemoryReport(const exec::Executable& executable, const MemoryUse& use) {
  const exec::HostProgram& host = executable.host;
  Json gears = Json::array();
  for (size_t gear = 0; gear < std::max<size_t>(host.gears.size(), 1); ++gear) {
    Json shapes = Json::array();
    for (const exec::Port& port : exec::InputsOfGear(host, gear))
      shapes.push_back(ShapeReport(port.type));
    gears.push_back(
        {{"shapes", std::move(shapes)}, {"arena_bytes", exec::ArenaBytesOfGear(executable, gear)}});
  }
  const exec::Footprint& footprint = use.footprint;
  return {{"total_bytes", use.total()},
          {"arena_bytes", footprint.arenas},
          {"lower_bound_bytes", footprint.arena_lower_bound},
          {"weight_bytes", footprint.weights},
          {"input_output_bytes", footprint.ports},
          {"state_bytes", footprint.state},
          {"segments", exec::ArenaSizes(executable, host.main)},
          {"gears", std::move(gears)}};
}

void AddKernel(hal::KernelKind kernel, const std::string& why_not_legal, Json& launch) {
  launch["kernel"] = Word(kernel);
  launch["legal"] = why_not_legal.empty();
  if (!why_not_legal.empty()) launch["why_not_legal"] = why_not_legal;
}

// For a first gear that is all sections, and so does the same in every run.
void AddFixedCosts(const exec::Executable& executable, Json& report) {
  for (const exec::Statement& statement : exec::BlockOfGear(executable.host, 0).statements) {
    if (statement.verb == exec::Verb::kInfer || !statement.blocks.empty()) return;
  }
  std::vector<exec::Port> ports = exec::OutputsOfGear(executable.host, 0);
  for (const exec::Port& input : exec::InputsOfGear(executable.host, 0)) ports.push_back(input);
  for (const exec::Port& port : ports) {
    if (!port.type.is_static()) return;
  }
  int64_t copied = 0;
  for (const auto& [output, reason] : executable.host.copied)
    copied += ir::StorageBytes(ports[output].type);
  report["roofline_us"] = exec::StaticRoofline(executable, 0);
  report["output_copy_bytes"] = copied;
}

}  // namespace

std::string JsonText(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json ModelReport(const exec::Executable& executable) {
  const exec::HostProgram& host = executable.host;
  Json report = {{"target", executable.chip.name},
                 {"inputs", PortsReport(host.inputs)},
                 {"outputs", PortsReport(host.outputs)},
                 {"zero_copy", Word(host.zero_copy)},
                 {"memory", MemoryReport(executable, MemoryUseOf(executable))},
                 {"launches", Json::array()}};
  report["device"] = Word(executable.device);
  for (const auto& [output, reason] : host.copied) report["outputs"][output]["copied"] = reason;
  std::vector<std::optional<std::string>> obstacles(executable.programs.size());
  for (const PlannedLaunch& launch : LaunchesOfGear(executable, 0)) {
    Json entry = {{"name", launch.name},
                  {"op", std::string(launch.op->name)},
                  {"engine", Word(launch.engine)},
                  {"stream", launch.stream}};
    if (launch.fixed != nullptr) entry["macs"] = launch.fixed->macs;
    std::string why_not_legal;
    for (const int32_t program : launch.programs) {
      std::optional<std::string>& known = obstacles[program];
      if (!known) known = WhyNotLegal(*executable.programs[program], executable.chip);
      if (!known->empty()) why_not_legal = *known;
    }
    AddKernel(KernelOf(executable, launch, why_not_legal.empty()), why_not_legal, entry);
    report["launches"].push_back(std::move(entry));
  }
  AddFixedCosts(executable, report);
  return report;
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
    AddKernel(launch.kernel, launch.why_not_legal, launches.back());
  }
  return {{"target", chip.name},
          {"cycles", profile.cycles},
          {"time_us", chip.Microseconds(profile.cycles)},
          {"hazards", HazardsReport(profile.hazards)},
          {"launches", std::move(launches)}};
}

Json RunReport(const exec::Executable& executable, const runtime::RunRecord& run) {
  Json report = ProfileReport(run.profile, executable.chip);
  for (size_t i = 0; i < run.launches.size(); ++i)
    report["launches"][i].update({{"op", std::string(run.launches[i].op->name)},
                                  {"macs", run.launches[i].macs},
                                  {"inputs", TypesReport(run.launches[i].inputs)},
                                  {"outputs", TypesReport(run.launches[i].outputs)}});
  report.update({{"device", Word(executable.device)},
                 {"inputs", PortsReport(run.inputs)},
                 {"outputs", PortsReport(run.outputs)},
                 {"roofline_us", run.roofline_us},
                 {"memory", MemoryReport(executable, MemoryUseOf(executable, run))},
                 {"output_copy_bytes", run.output_copy_bytes},
                 {"host_syncs", run.host_syncs},
                 {"totals",
                  {{"by_op", TotalsReport(TotalsByOp(run))},
                   {"by_module", TotalsReport(TotalsByModule(run))}}}});
  report["memory"].update(
      {{"cached_bytes", run.cached_bytes}, {"device_allocations", run.device_allocations}});
  return report;
}

}  // namespace kiln::api
