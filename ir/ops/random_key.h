// The source of randomness. Formulas on the cores turn a key into as many numbers as they need.
#ifndef KILN_IR_OPS_RANDOM_KEY_H_
#define KILN_IR_OPS_RANDOM_KEY_H_

#include <cstdint>

#include "ir/op_schema.h"

namespace kiln::ir::ops {

// random_key(): i32[2], which the host draws anew each time. The reference always gives the first
// key for seed 0.
extern const OpSchema kRandomKey;
struct RandomKeyAttributes {
  int64_t stream = 0;  // Nodes of one stream draw from one sequence of keys.
  void Fields(auto&& visit) { visit("stream", stream); }
};

// The key at position `draw` of a stream.
Tensor RandomKey(uint64_t seed, int64_t stream, int64_t draw);

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_RANDOM_KEY_H_
