// Ops in which linked chips exchange tensors. Each chip runs the same ones in the same order. One
// chip alone cannot evaluate them, so they have no reference.
#ifndef KILN_IR_OPS_COLLECTIVE_OPS_H_
#define KILN_IR_OPS_COLLECTIVE_OPS_H_

#include <cstdint>

#include "ir/op_schema.h"

namespace kiln::ir::ops {

// all_reduce(x): the sum of every chip's x, which is made in float32.
extern const OpSchema kAllReduce;
// all_gather(x): every chip's x, along a new first axis.
extern const OpSchema kAllGather;
struct CollectiveAttributes {
  int64_t chips = 1;
  void Fields(auto&& visit) { visit("chips", chips); }
};

inline bool IsCollective(const OpSchema* op) { return op == &kAllReduce || op == &kAllGather; }

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_COLLECTIVE_OPS_H_
