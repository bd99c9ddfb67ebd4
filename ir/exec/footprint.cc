#include "ir/exec/footprint.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/exec/gears.h"
#include "ir/storage.h"

namespace kiln::exec {
namespace {

void Accumulate(int64_t& sum, int64_t bytes) {
  sum = CheckedAdd(sum, bytes).value_or(std::numeric_limits<int64_t>::max());
}

}  // namespace

Footprint FootprintOf(std::span<const Executable> gears) {
  Footprint footprint;
  const EnumArray<Space, std::vector<int64_t>> sizes = SharedBufferSizes(gears);
  for (const int64_t bytes : sizes[Space::kArena]) Accumulate(footprint.arenas, bytes);
  for (const Space space : {Space::kInput, Space::kOutput}) {
    for (const int64_t bytes : sizes[space]) Accumulate(footprint.ports, bytes);
  }
  std::set<ConstantKey> counted;
  for (const Executable& gear : gears) {
    int64_t bound = 0;
    for (const Arena& arena : gear.arenas) Accumulate(bound, arena.lower_bound);
    footprint.arena_lower_bound = std::max(footprint.arena_lower_bound, bound);
    const std::vector<bool> on_device = ConstantsOnDevice(gear);
    for (size_t i = 0; i < on_device.size(); ++i) {
      if (on_device[i] && counted.insert(KeyOf(gear.constants[i])).second) {
        Accumulate(footprint.weights, std::ssize(gear.constants[i].bytes()));
      }
    }
  }
  return footprint;
}

absl::Status CheckFits(const Footprint& footprint, const tile::Chip& chip) {
  int64_t total = footprint.arenas;
  Accumulate(total, footprint.weights);
  Accumulate(total, footprint.ports);
  if (total <= chip.dram_bytes) return absl::OkStatus();
  return Exhausted("the model is too large for ", chip.name, ", which has ", chip.dram_bytes,
                   " bytes of memory: it needs ", total, " (weights ", footprint.weights,
                   ", arena ", footprint.arenas, ", inputs and outputs ", footprint.ports, ")");
}

std::vector<bool> ConstantsOnDevice(const Executable& executable) {
  std::vector<bool> on_device(executable.constants.size());
  for (const Step& step : executable.steps) {
    for (const ValueId id : AccessesOf(step).reads) {
      const Place& place = executable[id].place;
      if (place.space == Space::kConstant) on_device[place.index] = true;
    }
  }
  return on_device;
}

double RooflineMicroseconds(const Executable& executable) {
  const tile::Chip& chip = executable.chip;
  double cube_cycles = 0;
  for (const Step& step : executable.steps) {
    const auto* launch = std::get_if<Launch>(&step.action);
    if (launch == nullptr || launch->macs == 0) continue;
    const ir::DType operand = executable[ArgumentsOf(*launch).front()].type.dtype;
    cube_cycles += static_cast<double>(launch->macs) / chip.PeakMacsPerCycle(ir::SizeOf(operand));
  }
  const Footprint footprint = FootprintOf(executable);
  const double bytes =
      static_cast<double>(footprint.weights) + static_cast<double>(footprint.ports);
  return std::max(cube_cycles / chip.clock_mhz, bytes / (chip.dram_gbps * 1e3));
}

int64_t OutputCopyBytes(const Executable& executable) {
  int64_t bytes = 0;
  for (const Step& step : executable.steps) {
    const auto* copy = std::get_if<Copy>(&step.action);
    if (copy != nullptr && executable[copy->target].place.space == Space::kOutput) {
      Accumulate(bytes, ir::StorageBytes(executable[copy->target].type));
    }
  }
  return bytes;
}

}  // namespace kiln::exec
