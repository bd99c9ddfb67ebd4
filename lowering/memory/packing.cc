#include "lowering/memory/packing.h"

#include <algorithm>
#include <numeric>

namespace kiln::memory {

std::vector<int64_t> Loads(const Packing& packing) {
  std::vector<int64_t> loads(packing.sections + 1);
  for (const Block& block : packing.blocks) {
    for (const Piece& piece : block.pieces) {
      loads[piece.begin] += piece.high - piece.low;
      loads[piece.end] -= piece.high - piece.low;
    }
  }
  loads.pop_back();
  std::partial_sum(loads.begin(), loads.end(), loads.begin());
  return loads;
}

int64_t LowerBound(const Packing& packing) {
  int64_t bound = 0;
  for (int64_t load : Loads(packing)) bound = std::max(bound, load);
  for (const Block& block : packing.blocks) {
    bound = std::max(bound, block.pinned_offset.value_or(0) + block.size);
  }
  return bound;
}

int64_t Height(const Packing& packing, const Offsets& offsets) {
  int64_t height = 0;
  for (size_t i = 0; i < offsets.size(); ++i) {
    height = std::max(height, offsets[i] + packing.blocks[i].size);
  }
  return height;
}

}  // namespace kiln::memory
