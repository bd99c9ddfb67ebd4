// The checks and the reference for the epilogue of a matmul or a conv; see core_ops.h.
#ifndef KILN_IR_OPS_EPILOGUE_H_
#define KILN_IR_OPS_EPILOGUE_H_

#include <span>

#include "absl/status/statusor.h"
#include "ir/op_schema.h"

namespace kiln::ir::ops {

// The call without the inputs that only its epilogue reads.
OpCall WithoutEpilogueInputs(const OpCall& call);

// The type of the result, given the one that it would have without the epilogue, which may be
// empty.
absl::StatusOr<TensorType> InferEpilogue(const OpCall& call, const Formula& epilogue,
                                         TensorType plain, int channel_axis);

absl::Status FillByEpilogue(const OpCall& call, const Formula& epilogue,
                            std::span<const double> sums, int channel_axis, Tensor& result);

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_EPILOGUE_H_
