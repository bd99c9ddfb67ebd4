// Ops that look for elements.
#ifndef KILN_IR_OPS_SEARCH_OPS_H_
#define KILN_IR_OPS_SEARCH_OPS_H_

#include <cstdint>

#include "ir/attributes.h"
#include "ir/op_schema.h"

namespace kiln::ir::ops {

// nonzero(x, count): i64[rank, count], the positions of x's true elements in row-major order. x is
// bool, and `count` lists how many there are, so that the host knows the shape before the launch.
extern const OpSchema kNonZero;

// top_k(x, count): the indices, as i64, of the `count` largest or smallest elements along an axis,
// best first. Of equal ones the earlier comes first, and NaN counts as largest.
extern const OpSchema kTopK;
struct TopKAttributes {
  int64_t axis = 0;
  bool largest = true;
  void Fields(auto&& visit) {
    visit("axis", axis);
    visit("largest", largest);
  }
};

// suppress(boxes, scores, most, overlap, threshold): non-maximum suppression. The boxes are
// f32[B,N,4], two opposite corners each, and the scores f32[B,C,N]; the rest are single numbers.
// The result is i64[B*C*N,3]: batch, class and box of each one that is kept, and then rows of -1.
extern const OpSchema kSuppress;

// pool_indices(x): for each window of a maximum pool, with its PoolAttributes, the i64 position of
// the first largest element among all of x's.
extern const OpSchema kPoolIndices;

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_SEARCH_OPS_H_
