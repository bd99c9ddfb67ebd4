// Ops that compute shapes and index sequences.
#ifndef KILN_IR_OPS_SHAPE_OPS_H_
#define KILN_IR_OPS_SHAPE_OPS_H_

#include <cstdint>

#include "ir/op_schema.h"

namespace kiln::ir::ops {

// shape(x): the list of x's sizes from axis `start` up to `end`, which are clamped and count from
// the end if negative. It reads none of x's elements.
extern const OpSchema kShape;
struct ShapeAttributes {
  int64_t start = 0;
  int64_t end = kMaxRank;
  void Fields(auto&& visit) {
    visit("start", start);
    visit("end", end);
  }

  // The part of a shape that the op lists.
  Dims Select(const Dims& shape) const;
};

// range(start, limit, delta): start, start + delta, ... up to but without limit. Each is one
// number.
extern const OpSchema kRange;

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_SHAPE_OPS_H_
