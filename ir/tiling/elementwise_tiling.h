// Tiling for elementwise ops.
#ifndef KILN_IR_TILING_ELEMENTWISE_TILING_H_
#define KILN_IR_TILING_ELEMENTWISE_TILING_H_

#include <cstdint>

#include "ir/formula.h"
#include "ir/tiling/tiling.h"

namespace kiln::tiling {

// The elements in each tile, such that the inputs and the result can be double-buffered.
int64_t ElementwiseCapacity(const ir::Formula& formula, const tile::Chip& chip);

// The key is the walk's rank. The data is a WalkTiles, then a WalkView for the output and for each
// input.
absl::StatusOr<Tiling> TileElementwise(const Context& context);

}  // namespace kiln::tiling

#endif  // KILN_IR_TILING_ELEMENTWISE_TILING_H_
