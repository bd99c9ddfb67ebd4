// A tensor as a file gave it.

#ifndef KILN_IR_STORED_TENSOR_H_
#define KILN_IR_STORED_TENSOR_H_

#include <string>

#include "ir/tensor.h"

namespace kiln::ir {

struct StoredTensor {
  // Row-major. Types that Kiln lacks become f32 (from f64) or i64 (from other integers).
  Tensor tensor;
  std::string stored_type;  // What the file holds, spelled as Kiln's types are: "f64", "u16".
};

}  // namespace kiln::ir

#endif  // KILN_IR_STORED_TENSOR_H_
