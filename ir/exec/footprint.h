// How much memory an executable needs before any run.
#ifndef KILN_IR_EXEC_FOOTPRINT_H_
#define KILN_IR_EXEC_FOOTPRINT_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "ir/exec/executable.h"

namespace kiln::exec {

// In bytes of device memory. A sum that would overflow is the largest int64_t.
struct Footprint {
  int64_t arenas = 0;
  int64_t arena_lower_bound = 0;
  int64_t weights = 0;
  int64_t ports = 0;  // Inputs and outputs, as far as their shapes are known.
  int64_t state = 0;  // With room for all the rows that it may get.
};
Footprint FootprintOf(const Executable& executable);

// Fails, with the sizes, if the whole is larger than the chip's memory.
absl::Status CheckFits(const Footprint& footprint, const tile::Chip& chip);

// The size of each arena, for the sections that a block calls.
std::vector<int64_t> ArenaSizes(const Executable& executable, const Block& block);

// Their sum for one gear alone.
int64_t ArenaBytesOfGear(const Executable& executable, size_t gear);

// For each constant, whether the device reads it. The rest stay on the host.
std::vector<bool> ConstantsOnDevice(const Executable& executable);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_FOOTPRINT_H_
