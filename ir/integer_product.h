// A matmul or a conv of quantised tensors, in terms of the cube's product of signed bytes.
#ifndef KILN_IR_INTEGER_PRODUCT_H_
#define KILN_IR_INTEGER_PRODUCT_H_

#include "ir/builder.h"

namespace kiln::ir {

// i8 or u8 codes, and the code for 0, which broadcasts against them.
struct Codes {
  ValueId values;
  ValueId zero;
};

// The exact i32 sums of (x - x.zero) * (w - w.zero), plus an i32 bias for each channel if there is
// one. A matmul's attributes must transpose nothing, and no zero may vary along a sum.
//
// A constant zero of x, with weights whose zero is 0, costs nothing: it goes into the bias and the
// padding. For a matmul by one matrix, any zero of x takes only a formula. All else takes a further
// product.
ValueId IntegerProduct(GraphBuilder& builder, const OpSchema& op, Attributes attributes, Codes x,
                       Codes w, ValueId bias = ValueId::kAbsent);

// Between u8 codes and the i8 codes that are 128 lower, in either direction.
Formula SignFlip(DType from);

}  // namespace kiln::ir

#endif  // KILN_IR_INTEGER_PRODUCT_H_
