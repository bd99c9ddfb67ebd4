// Vector instructions in one pass over their operands, with no patch between. These give the bits
// that the patches of vector_unit.cc give.
#ifndef KILN_SIMULATOR_VALUES_DIRECT_H_
#define KILN_SIMULATOR_VALUES_DIRECT_H_

#include <cstdint>

#include "ir/scalar_op.h"
#include "simulator/values/operands.h"

namespace kiln::simulator {

// Computes some first columns of a plane, and gives how many. That is 0 unless the types are alike
// or the op is a cast, each row is contiguous or one number, and no result lands on another's
// operand.
int64_t ComputeDirectly(ir::ScalarOp op, int64_t rows, int64_t columns, const Arrays& plane);

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_VALUES_DIRECT_H_
