// Running one op on the host.
#ifndef KILN_IR_OPS_EVALUATE_H_
#define KILN_IR_OPS_EVALUATE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "ir/op_schema.h"

namespace kiln::ir::ops {

// Checks the call and gives its reference results. Every present input needs a value, in any
// format that the op allows. The results have the types, formats included, that `op.infer` gives.
absl::StatusOr<std::vector<Tensor>> Evaluate(const OpSchema& op, const OpCall& call);

// The same tensor in another format, with zeros for padding.
absl::StatusOr<Tensor> Relayout(const Tensor& tensor, Format format);

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_EVALUATE_H_
