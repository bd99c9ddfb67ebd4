// Ops that look for elements. They have no tile kernel, and run on the control CPU.
#ifndef KILN_IR_OPS_SEARCH_OPS_H_
#define KILN_IR_OPS_SEARCH_OPS_H_

#include "ir/attributes.h"
#include "ir/op_schema.h"

namespace kiln::ir::ops {

// nonzero(x, count): i64[rank, count], the positions of x's true elements in row-major order. x is
// bool, and `count` lists how many there are, so that the host knows the shape before the launch.
extern const OpSchema kNonZero;

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_SEARCH_OPS_H_
