// What matmuls and convolutions share: how they divide the cube core's memories, and what a tile of
// the result costs. A tile's sum is taken in chunks through L1, and a chunk in slices through L0:
//
//   global --mte2--> L1 (chunk of A, chunk of B) --mte1--> L0A, L0B (slices) --cube--> L0C
//   L0C --fixpipe--> global
#ifndef KILN_KERNELS_CUBE_COST_H_
#define KILN_KERNELS_CUBE_COST_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "base/arithmetic.h"
#include "ir/dtype.h"
#include "ir/ops/core_ops.h"
#include "ir/tile/chip.h"
#include "kernels/contract.h"

namespace kiln::kernels {

// The keys of the cube kernels. A tile that takes at most half of L0C is stored while the next is
// summed.
inline constexpr int64_t kHalfAccumulator = 0;
inline constexpr int64_t kWholeAccumulator = 1;

// A bit of the keys: each block keeps its columns of B in L1, for all its tiles.
inline constexpr int64_t kResidentB = 2;
inline constexpr int64_t kCubeKeys = 4;

// In elements. All but the accumulator can be double-buffered.
struct CubeCapacity {
  int64_t chunk = 0;  // Each of A and B.
  int64_t slice_a = 0;
  int64_t slice_b = 0;
  int64_t accumulator = 0;  // All of L0C.
  int64_t columns = 0;      // The most columns of a tile, and so the size of its bias.
  int64_t grain = 0;        // Tiles, chunks and slices start at multiples of this.

  int64_t Accumulator(int64_t key) const {
    return (key & kWholeAccumulator) != 0 ? accumulator : accumulator / 2;
  }
  // A matmul that streams both factors gives B twice the room of A, since the best tiles are wide.
  int64_t NarrowChunk() const { return RoundDown(2 * chunk / 3, grain * grain); }
  int64_t WideChunk() const { return 2 * NarrowChunk(); }
  // A resident B takes the room of both its chunks.
  int64_t Resident() const { return 2 * chunk; }
  // For a tile of m rows and n columns.
  int64_t KeyFor(int64_t m, int64_t n) const;
  // The depth of its slices, or 0 if it does not fit.
  int64_t SliceDepth(int64_t m, int64_t n) const;
};
CubeCapacity CubeCapacityOf(ir::DType dtype, const tile::Chip& chip);

// The depth of a chunk, given the most that fits. Nothing overlaps the first chunk's load, so a
// short sum is still cut into a few.
int64_t ChunkDepth(int64_t depth, int64_t most, int64_t slice);

// Whether other cores finish the sums, in a mixed kernel: the chip's store has no slope, and rounds
// a scale to 10 bits. A coupled core finishes its own.
bool FinishesOnVectorCores(bool has_slope, bool has_scales, const tile::Chip& chip);
inline bool FinishesOnVectorCores(const Context& context, const auto& settings) {
  return (!settings.epilogue.terms.empty() && context.chip.split_cores) ||
         FinishesOnVectorCores(
             settings.activation == ir::ops::Activation::kLeakyRelu && settings.slope != 0,
             context.has_input(3), context.chip);
}

// The type in which sums leave L0C for an epilogue or for other cores.
ir::DType CarriedType(ir::DType factors, bool has_epilogue);

// For each term of an epilogue, whether it differs from row to row of a tile.
std::vector<bool> WholeTerms(const Context& context, const ir::Formula& epilogue);

// The cycles that the vector units take, working together. Both are 0 if they have no part.
struct FinishCycles {
  double per_tile = 0;
  double per_element = 0;
};
FinishCycles FinishCyclesOf(const Context& context, const ir::Formula& epilogue,
                            bool on_vector_cores);
FinishCycles FinishCyclesOf(const Context& context, const auto& settings) {
  return FinishCyclesOf(context, settings.epilogue, FinishesOnVectorCores(context, settings));
}

// The elements of the workspace through which they then get tiles of this size: two for each block.
int64_t ExchangeElements(int64_t blocks, int64_t m, int64_t n);
// For Tiling::workspaces.
std::vector<int64_t> ExchangeBytes(const Context& context, int64_t elements);

struct CubeWork {
  ir::DType dtype = ir::DType::kF16;
  int64_t tiles = 0;
  int64_t m = 0;
  int64_t n = 0;
  int64_t chunks = 0;  // For each tile.
  int64_t chunk_depth = 0;
  int64_t a_load_cycles = 0;  // For each chunk.
  int64_t b_load_cycles = 0;
  int64_t store_cycles = 0;  // For the writes to global memory.
  FinishCycles finish_cycles = {};
  // The scalar unit takes so many operations to find a tile, and then each chunk.
  int64_t tile_operations = 0;
  int64_t chunk_operations = 0;
  // If B can be resident: how many tiles lie side by side, and its elements for one of them.
  int64_t column_tiles = 0;
  int64_t b_elements = 0;
};

// How to launch such tiles, and an estimate of the whole launch, for comparing tilings.
struct CubeLaunch {
  int64_t key = 0;
  int64_t blocks = 0;
  double cycles = std::numeric_limits<double>::infinity();
};
CubeLaunch PlanCubeLaunch(const CubeWork& work, const CubeCapacity& capacity,
                          const tile::Chip& chip);

}  // namespace kiln::kernels

#endif  // KILN_KERNELS_CUBE_COST_H_
