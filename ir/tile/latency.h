// How long instructions take. The simulator, the scheduler and the tiling functions all ask here.
#ifndef KILN_IR_TILE_LATENCY_H_
#define KILN_IR_TILE_LATENCY_H_

#include <cstdint>

#include "ir/dtype.h"
#include "ir/tile/chip.h"
#include "ir/tile/issue.h"

namespace kiln::tile {

// The cycles for which an issue occupies its pipe, if it has global memory to itself. What it reads
// or writes there arrives a further l2_latency later, and dram_latency more after a miss. The issue
// must be within bounds.
int64_t PipeCycles(const Chip& chip, const Signature& signature, const Issue& issue);

// For one repeat of the vector unit, where `tile_sources` operands are not immediates.
int64_t CyclesPerRepeat(const Chip& chip, ir::ScalarOp op, int tile_sources);

int64_t MmadCycles(const Chip& chip, ir::DType factors, int64_t m, int64_t n, int64_t k);

// Of `bursts` contiguous runs, at `rate` bytes a cycle.
int64_t TransferCycles(const Chip& chip, double rate, int64_t bursts, int64_t burst_bytes);

// For all cores together: the peak, and what traffic sustains.
double DramBytesPerCycle(const Chip& chip);
double SustainedDramBytesPerCycle(const Chip& chip);

// From the start of a launch's first block to that of its last, if each finds a free core.
double StartCycles(const Chip& chip, int64_t blocks);

}  // namespace kiln::tile

#endif  // KILN_IR_TILE_LATENCY_H_
