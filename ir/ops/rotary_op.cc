// The rotary position embedding.
#include <algorithm>
#include <vector>

#include "base/status.h"
#include "ir/elements.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/definition.h"
#include "ir/ops/fused_ops.h"
#include "ir/ops/strided.h"

namespace kiln::ir::ops {
namespace {

absl::StatusOr<TensorType> InferRotary(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}, {"cos"}, {"sin"}}));
  KILN_RETURN_IF_ERROR(Decode<RotaryAttributes>(call.attributes).status());
  KILN_ASSIGN_OR_RETURN(const std::vector<TensorType> turned,
                        kTranspose.infer({call.attributes, call.inputs.first(1)}));
  TensorType result = turned[0];
  const int64_t depth = result.rank() > 0 ? result.shape.back() : 0;
  if (!IsFloat(result.dtype) || depth <= 0 || depth % 2 != 0 ||
      Decode<RotaryAttributes>(call.attributes)->perm.back() != result.rank() - 1)
    return Needs("floats with a last axis of a known, even size that stays last", call, 0);
  for (const size_t i : {1, 2}) {
    TensorType table = *TypeOf(call, i);
    if (!IsFloat(table.dtype) || table.rank() == 0 || table.rank() > result.rank() ||
        (table.shape.back() != depth && table.shape.back() != depth / 2))
      return Needs("a table of floats for the whole or half of the last axis", call, i);
    table.shape.back() = depth;
    KILN_ASSIGN_OR_RETURN(result.shape, Broadcast(result.shape, table.shape));
  }
  return result;
}

absl::Status FillRotary(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const std::vector<Tensor> turned,
                        kTranspose.evaluate({call.attributes, call.inputs.first(1)}));
  const std::span<const int64_t> shape = result.type().shape;
  const int64_t depth = shape.back();
  // Each tensor's values, with a whole row for each of the result's.
  const auto spread = [&](const Tensor& tensor) {
    const std::span<const int64_t> own = tensor.type().shape;
    const std::vector<double> values = tensor.ToDoubles();
    std::vector<double> rows;
    for (StridedWalk walk(BroadcastAxes(own.first(own.size() - 1), shape.first(shape.size() - 1)));
         !walk.done();) {
      const int64_t row = walk.Next(1).source;
      for (int64_t i = 0; i < depth; ++i) rows.push_back(values[row * own.back() + i % own.back()]);
    }
    return rows;
  };
  const std::vector<double> x = spread(turned[0]);
  const std::vector<double> sines = spread(*call.inputs[2].value);
  std::vector<double> y = spread(*call.inputs[1].value);
  for (int64_t i = 0; i < std::ssize(y); ++i)
    y[i] = x[i] * y[i] + (i % depth < depth / 2 ? -x[i + depth / 2] : x[i - depth / 2]) * sines[i];
  StoreElements<double>(y, result.type().dtype, result.mutable_bytes().data());
  return absl::OkStatus();
}

}  // namespace

constinit const OpSchema kRotary =
    DefineOp<InferRotary, FillRotary>("rotary").With({.precision = PrecisionRule::kFollowsInputs,
                                                      .wide_inputs = InputsFrom(1),
                                                      .reads_all_inputs = true});

}  // namespace kiln::ir::ops
