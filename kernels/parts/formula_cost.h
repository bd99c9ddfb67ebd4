// The time and the room that a formula takes on a vector core.
#ifndef KILN_KERNELS_PARTS_FORMULA_COST_H_
#define KILN_KERNELS_PARTS_FORMULA_COST_H_

#include <cstdint>
#include <vector>

#include "ir/formula.h"
#include "ir/tile/chip.h"

namespace kiln::kernels {

// What a step of arithmetic costs however small its tile: the scalar unit chooses its instructions.
inline int64_t StepCycles(const tile::Chip& chip) {
  constexpr int64_t kScalarOperations = 40;
  return chip.vector_startup + kScalarOperations * chip.scalar_cycles;
}

// `whole` says of each term whether it has a whole tile. The others cost nothing here.

double CyclesPerElement(const ir::Formula& formula, const std::vector<bool>& whole,
                        const tile::Chip& chip);

// The bytes of UB for each element of a tile, with inputs and the result double-buffered.
int64_t BytesPerElement(const ir::Formula& formula, const std::vector<bool>& whole,
                        const tile::Chip& chip);

}  // namespace kiln::kernels

#endif  // KILN_KERNELS_PARTS_FORMULA_COST_H_
