// How long the chip's own instructions take. Both front ends and the tiling functions ask here.
#ifndef KILN_IR_TILE_LATENCY_H_
#define KILN_IR_TILE_LATENCY_H_

#include <cstdint>

#include "ir/dtype.h"
#include "ir/scalar_op.h"
#include "ir/tile/banks.h"
#include "ir/tile/chip.h"

namespace kiln::tile {

// For one repeat of the vector unit, where `tile_sources` operands are not immediates and the
// widest has elements of `size` bytes.
int64_t CyclesPerRepeat(const Chip& chip, ir::ScalarOp op, int tile_sources, int64_t size);

// For a repeat with two sources in the same groups of banks, as most have.
int64_t BinaryCycles(const Chip& chip);

// For a repeat that folds all its lanes, and for one that gathers elements of `size` bytes.
int64_t FoldCycles(const Chip& chip, bool sums, int64_t size);
int64_t GatherCycles(const Chip& chip, int64_t size);

// How long `repeats` of 256 bytes hold the vector pipe. The results come vector_startup later.
int64_t VectorCycles(const Chip& chip, int64_t repeats, int64_t each);
int64_t VectorCycles(const Chip& chip, int64_t repeats, int64_t each, const BankAccesses& operands);

int64_t MmadCycles(const Chip& chip, ir::DType factors, int64_t m, int64_t n, int64_t k);

// Of `bursts` contiguous runs, at `rate` bytes a cycle.
int64_t TransferCycles(const Chip& chip, double rate, int64_t bursts, int64_t burst_bytes);

enum class Route : uint8_t { kToUb, kToCube, kFromCore, kFromSums };
double RateOf(const Chip& chip, Route route);

// One transfer from or to global memory. Runs with no gap on either side are one burst.
int64_t BurstCycles(const Chip& chip, Route route, int64_t runs, int64_t bytes, bool has_gaps);

// From L1 to L0A, or to another of the cube's memories.
int64_t FeedCycles(const Chip& chip, bool to_a, int64_t bytes);

// To read so many sums out of L0C.
int64_t SumCycles(const Chip& chip, int64_t m, int64_t n);

// For all cores together: the peak, and what traffic sustains.
double DramBytesPerCycle(const Chip& chip);
double SustainedDramBytesPerCycle(const Chip& chip);

// From the start of a launch's first block to that of its last, if each finds a free core.
double StartCycles(const Chip& chip, int64_t blocks);

// For one repeat of a transposition, which moves 16 blocks.
inline int64_t TransposeCycles(const Chip& chip) { return 2 * chip.vector_move_cycles; }

}  // namespace kiln::tile

#endif  // KILN_IR_TILE_LATENCY_H_
