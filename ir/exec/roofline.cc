#include "ir/exec/roofline.h"

#include <algorithm>
#include <variant>

#include "ir/storage.h"

namespace kiln::exec {

void Roofline::AddMacs(int64_t macs, ir::DType factors) {
  cube_cycles_ +=
      static_cast<double>(macs) / executable_.chip.PeakMacsPerCycle(ir::SizeOf(factors));
}

void Roofline::AddWeight(int32_t constant) {
  if (weights_.insert(constant).second)
    bytes_ += static_cast<double>(executable_.constants[constant].bytes().size());
}

void Roofline::AddSection(const Section& section) {
  for (const Step& step : section.steps) {
    const auto* launch = std::get_if<Launch>(&step.action);
    if (launch != nullptr && launch->macs > 0)
      AddMacs(launch->macs, section[ArgumentsOf(*launch).front()].type.dtype);
  }
  for (const int32_t constant : ConstantsReadBy(section)) AddWeight(constant);
}

void Roofline::AddPort(const ir::TensorType& type) {
  bytes_ += static_cast<double>(ir::StorageBytes(type));
}

double Roofline::Microseconds() const {
  const tile::Chip& chip = executable_.chip;
  return std::max(cube_cycles_ / chip.clock_mhz, bytes_ / (chip.dram_gbps * 1e3));
}

}  // namespace kiln::exec
