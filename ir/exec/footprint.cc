#include "ir/exec/footprint.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/exec/gears.h"
#include "ir/storage.h"

namespace kiln::exec {
namespace {

int64_t SaturatedAdd(int64_t a, int64_t b) { return CheckedAdd(a, b).value_or(INT64_MAX); }

int64_t Sum(const std::vector<int64_t>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{0}, SaturatedAdd);
}

// The most that each port needs in any gear.
int64_t PortBytes(const HostProgram& host,
                  std::vector<Port> (*ports_of)(const HostProgram&, size_t)) {
  std::vector<int64_t> sizes(ports_of(host, 0).size());
  for (size_t gear = 0; gear < std::max<size_t>(host.gears.size(), 1); ++gear) {
    for (size_t i = 0; const Port& port : ports_of(host, gear)) {
      if (port.type.is_static()) sizes[i] = std::max(sizes[i], ir::StorageBytes(port.type));
      ++i;
    }
  }
  return Sum(sizes);
}

}  // namespace

Footprint FootprintOf(const Executable& executable) {
  const HostProgram& host = executable.host;
  Footprint footprint{
      .arenas = Sum(ArenaSizes(executable, host.main)),
      .ports = SaturatedAdd(PortBytes(host, InputsOfGear), PortBytes(host, OutputsOfGear))};
  for (const Section& section : executable.sections) {
    int64_t bound = 0;
    for (const Arena& arena : section.arenas) bound = SaturatedAdd(bound, arena.lower_bound);
    footprint.arena_lower_bound = std::max(footprint.arena_lower_bound, bound);
  }
  for (const Port& state : host.states)
    footprint.state =
        SaturatedAdd(footprint.state, ir::StorageBytes(StateType(state, host.state_capacity)));
  const std::vector<bool> on_device = ConstantsOnDevice(executable);
  for (size_t i = 0; i < on_device.size(); ++i) {
    if (on_device[i]) footprint.weights += std::ssize(executable.constants[i].bytes());
  }
  return footprint;
}

absl::Status CheckFits(const Footprint& footprint, const tile::Chip& chip) {
  const int64_t total =
      Sum({footprint.arenas, footprint.weights, footprint.ports, footprint.state});
  if (total <= chip.dram_bytes) return absl::OkStatus();
  return Exhausted("the model is too large for ", chip.name, ", which has ", chip.dram_bytes,
                   " bytes of memory: it needs ", total, " (weights ", footprint.weights,
                   ", arena ", footprint.arenas, ", inputs and outputs ", footprint.ports,
                   footprint.state > 0 ? absl::StrCat(", state ", footprint.state) : "", ")");
}

std::vector<int64_t> ArenaSizes(const Executable& executable, const Block& block) {
  std::vector<int64_t> sizes(executable.host.arenas.size());
  ForEachStatement(block, [&](const Statement& statement) {
    if (statement.verb != Verb::kCall) return;
    for (auto size = sizes.begin();
         const Arena& arena : executable.sections[statement.index].arenas) {
      *size = std::max(*size, arena.bytes);
      ++size;
    }
  });
  return sizes;
}

int64_t ArenaBytesOfGear(const Executable& executable, size_t gear) {
  return Sum(ArenaSizes(executable, BlockOfGear(executable.host, gear)));
}

std::vector<bool> ConstantsOnDevice(const Executable& executable) {
  std::vector<bool> on_device(executable.constants.size());
  ForEachStatement(executable.host.main, [&](const Statement& statement) {
    if (statement.verb == Verb::kWeight) on_device[statement.index] = true;
  });
  for (const Section& section : executable.sections) {
    for (const int32_t index : ConstantsReadBy(section)) on_device[index] = true;
  }
  return on_device;
}

}  // namespace kiln::exec
