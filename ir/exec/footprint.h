// How much memory and time an executable needs at the least.
#ifndef KILN_IR_EXEC_FOOTPRINT_H_
#define KILN_IR_EXEC_FOOTPRINT_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "ir/exec/executable.h"

namespace kiln::exec {

// In bytes of device memory. A sum that would overflow is the largest int64_t.
struct Footprint {
  int64_t arenas = 0;
  int64_t arena_lower_bound = 0;
  int64_t weights = 0;
  int64_t ports = 0;  // Inputs and outputs.
};
Footprint FootprintOf(std::span<const Executable> gears);
inline Footprint FootprintOf(const Executable& executable) { return FootprintOf({&executable, 1}); }

// Fails, with the sizes, if the whole is larger than the chip's memory.
absl::Status CheckFits(const Footprint& footprint, const tile::Chip& chip);

// For each constant, whether the device reads it. The rest are only host inputs.
std::vector<bool> ConstantsOnDevice(const Executable& executable);

// The larger of the multiply-accumulates over the chip's peak, and the weights, inputs and outputs
// over its DRAM bandwidth.
double RooflineMicroseconds(const Executable& executable);

// Bytes that are copied on the device only to deliver outputs.
int64_t OutputCopyBytes(const Executable& executable);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_FOOTPRINT_H_
