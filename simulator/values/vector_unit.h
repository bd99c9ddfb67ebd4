// The values that the vector instructions compute. ir/tile/instruction.h defines each.
#ifndef KILN_SIMULATOR_VALUES_VECTOR_UNIT_H_
#define KILN_SIMULATOR_VALUES_VECTOR_UNIT_H_

#include <cstdint>
#include <optional>

#include "ir/scalar_op.h"
#include "simulator/values/operands.h"

namespace kiln::simulator {

void Compute(ir::ScalarOp op, const tile::PerAxis& extents, const Arrays& arrays);
// The same in the plain way alone, which the tests hold the other to.
void ComputeInPatches(ir::ScalarOp op, const tile::PerAxis& extents, const Arrays& arrays);

// Stops at an index that is outside [-limit, limit), and gives it.
std::optional<int64_t> Gather(const tile::PerAxis& extents, const Arrays& arrays, int64_t limit);

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_VALUES_VECTOR_UNIT_H_
