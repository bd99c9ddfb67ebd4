// One arena's problem as the solvers see it: rigid blocks that move only up and down. Time is cut
// into sections, numbered from 0, within which no two blocks' pieces first meet.
#ifndef KILN_LOWERING_MEMORY_PACKING_H_
#define KILN_LOWERING_MEMORY_PACKING_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"

namespace kiln::memory {

// In sections [begin, end), a block holds the bytes [low, high) above its offset.
struct Piece {
  int32_t begin = 0;
  int32_t end = 0;
  int64_t low = 0;
  int64_t high = 0;
};

// A buffer, or a family of them.
struct Block {
  absl::InlinedVector<Piece, 1> pieces;  // In order of time; none is empty, but there may be none.
  int64_t size = 0;                      // No piece is higher.
  int64_t alignment = 1;
  std::optional<int64_t> pinned_offset;
  std::optional<int64_t> hint;
};

// Stacking all blocks above the highest pin, each aligned, does not overflow.
struct Packing {
  std::vector<Block> blocks;
  int32_t sections = 0;
};

// An offset for each block of a packing.
using Offsets = std::vector<int64_t>;

// The bytes held in each section.
std::vector<int64_t> Loads(const Packing& packing);

// No plan is lower than this.
int64_t LowerBound(const Packing& packing);

int64_t Height(const Packing& packing, const Offsets& offsets);

}  // namespace kiln::memory

#endif  // KILN_LOWERING_MEMORY_PACKING_H_
