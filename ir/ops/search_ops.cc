#include "ir/ops/search_ops.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/status.h"
#include "ir/elements.h"
#include "ir/ops/definition.h"

namespace kiln::ir::ops {
namespace {

absl::StatusOr<TensorType> InferNonZero(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}, {.role = "count", .list = true}}));
  KILN_RETURN_IF_ERROR(Decode<NoAttributes>(call.attributes).status());
  const TensorType& x = *TypeOf(call, 0);
  if (x.dtype != DType::kBool) return Needs("bools", call, 0);
  const std::optional<Dims> count = ListOf(call, 1);
  if (count && (count->size() != 1 || count->front() < 0)) return Needs("one count", call, 1);
  return TensorType{DType::kI64,
                    {x.ranked ? x.rank() : kUnknownDim, count ? count->front() : kUnknownDim}};
}

absl::Status FillNonZero(const OpCall& call, Tensor& result) {
  const Dims& shape = TypeOf(call, 0)->shape;
  const std::vector<int64_t> flags = call.inputs[0].value->ToInts();
  const int64_t count = result.type().shape[1];
  if (std::ssize(flags) - std::ranges::count(flags, 0) != count)
    return Invalid("the number of true elements is not ", count);
  const Dims strides = DenseStrides(shape);
  std::vector<int64_t> positions(result.type().elements());
  for (int64_t i = 0, found = 0; found < count; ++i) {
    if (flags[i] == 0) continue;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      positions[axis * count + found] = i / strides[axis] % shape[axis];
    ++found;
  }
  StoreElements<int64_t>(positions, DType::kI64, result.mutable_bytes().data());
  return absl::OkStatus();
}

}  // namespace

constinit const OpSchema kNonZero = DefineOp<InferNonZero, FillNonZero>("nonzero", 0b10);

}  // namespace kiln::ir::ops
