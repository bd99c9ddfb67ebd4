// What one issue of a tile instruction takes, as the sequence of the chip's own that it needs.
#ifndef KILN_IR_TILE_COST_H_
#define KILN_IR_TILE_COST_H_

#include <array>
#include <cstdint>

#include "ir/tile/chip.h"
#include "ir/tile/issue.h"
#include "ir/tile/latency.h"

namespace kiln::tile {

struct Cost {
  // What the sequence keeps from running.
  enum class Hold : uint8_t {
    kNothing,
    kScalar,  // The scalar unit takes part, so it issues nothing more until the sequence has ended.
    kAll,     // It also starts with a barrier of all pipes.
  };

  // For which it occupies its pipe, if it has global memory to itself. What it reads or writes
  // there arrives a further l2_latency later, and dram_latency more after a miss. A vector result
  // comes vector_startup later, unless the sequence `drains` its pipe.
  int64_t cycles = 0;
  int64_t issues = 0;  // The instructions, flags and barriers that the scalar unit issues for it.
  Hold hold = Hold::kNothing;
  bool drains = false;
  bool uses_scratch = false;
  const char* refusal = nullptr;  // Why no sequence can do it. The cycles are then an estimate.
};

// Where each operand's tile starts.
using Bases = std::array<int64_t, kMaxOperands>;

// The issue must be within bounds. Of the addresses in UB, only their banks count.
Cost CostOf(const Chip& chip, const Signature& signature, const Issue& issue,
            const Bases& bases = {});

// Issues of a vector instruction that differ only in their addresses cost the same if this is.
uint64_t BanksOf(const Chip& chip, const Signature& signature, const Issue& issue,
                 const Bases& bases);

// The way that a transfer's data takes.
Route RouteOf(const Signature& signature);

// For a transfer or a matrix instruction: what it would take if the chip had it as it stands.
int64_t IdealCycles(const Chip& chip, const Signature& signature, const Issue& issue);

// How far a load from L1 reads past the last row that it takes, as the chip moves whole fractals.
int64_t BytesReadPast(const Signature& signature, const Issue& issue);

// For tiling functions: the cycles that one more element adds to a kCompute on long rows.
double CyclesPerElement(const Chip& chip, const Signature& signature);

}  // namespace kiln::tile

#endif  // KILN_IR_TILE_COST_H_
