#include "ir/exec/footprint.h"

#include <algorithm>
#include <limits>

#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/storage.h"

namespace kiln::exec {
namespace {

void Accumulate(int64_t& sum, int64_t bytes) {
  sum = CheckedAdd(sum, bytes).value_or(std::numeric_limits<int64_t>::max());
}

}  // namespace

Footprint FootprintOf(const Executable& executable) {
  Footprint footprint;
  for (const Arena& arena : executable.arenas) {
    Accumulate(footprint.arenas, arena.bytes);
    Accumulate(footprint.arena_lower_bound, arena.lower_bound);
  }
  const std::vector<bool> on_device = ConstantsOnDevice(executable);
  for (size_t i = 0; i < on_device.size(); ++i) {
    if (on_device[i]) Accumulate(footprint.weights, std::ssize(executable.constants[i].bytes()));
  }
  for (const auto* ports : {&executable.inputs, &executable.outputs}) {
    for (const Port& port : *ports) Accumulate(footprint.ports, ir::StorageBytes(port.type));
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
