// Lists of sizes that are known in part. With x : f32[?,3,?], the list
// concat(gather(shape(x), [1, 0]), [-1]) is [3, ?, -1], and so a reshape by it keeps the 3.
#ifndef KILN_IR_PARTIAL_LISTS_H_
#define KILN_IR_PARTIAL_LISTS_H_

#include <optional>

#include "ir/op_schema.h"

namespace kiln::ir {

// The op's result with kUnknownEntry for what only a run decides, if it is a short i64 tensor that
// is made by picking and joining sizes and constants.
std::optional<Tensor> PartialResult(const OpSchema& op, const OpCall& call);

bool IsComplete(const Tensor& partial);

}  // namespace kiln::ir

#endif  // KILN_IR_PARTIAL_LISTS_H_
