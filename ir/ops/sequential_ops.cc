#include "ir/ops/sequential_ops.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/elements.h"
#include "ir/ops/definition.h"

namespace kiln::ir::ops {
namespace {

// Integers wrap.
template <typename Number>
Number Combine(Combination combination, Number a, Number b) {
  using Wrapping = std::conditional_t<std::is_integral_v<Number>, uint64_t, Number>;
  if (combination == Combination::kAdd)
    return static_cast<Number>(static_cast<Wrapping>(a) + static_cast<Wrapping>(b));
  if (combination == Combination::kMul)
    return static_cast<Number>(static_cast<Wrapping>(a) * static_cast<Wrapping>(b));
  if (combination == Combination::kNone || std::isnan(b)) return b;
  return combination == Combination::kMax ? std::max(a, b) : std::min(a, b);
}

// Hands x's values to `change`, as doubles or integers, and stores them in the result.
void Rewrite(const Tensor& x, Tensor& result, auto change) {
  WithNumberFor(x.type().dtype, [&]<typename Number>() {
    std::vector<Number> values(x.type().elements());
    LoadElements<Number>(x.type().dtype, x.bytes().data(), values);
    change(values);
    StoreElements<Number>(values, result.type().dtype, result.mutable_bytes().data());
  });
}

absl::StatusOr<TensorType> InferScatter(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}, {.role = "rows", .list = true}, {"updates"}}));
  KILN_RETURN_IF_ERROR(Decode<ScatterAttributes>(call.attributes).status());
  KILN_ASSIGN_OR_RETURN(const Dims x, ShapeOfRank(call, 0, 2));
  KILN_ASSIGN_OR_RETURN(const Dims updates, ShapeOfRank(call, 2, 2));
  const TensorType needed{TypeOf(call, 0)->dtype, {ListLength(call, 1), x[1]}};
  if (TypeOf(call, 2)->dtype != needed.dtype ||
      !std::ranges::equal(updates, needed.shape, MayEqual))
    return Needs("updates of type " + ToString(needed), call, 2);
  return TensorType{needed.dtype, x};
}

absl::Status FillScatter(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<ScatterAttributes>(call.attributes));
  const std::vector<int64_t> rows = call.inputs[1].value->ToInts();
  const int64_t height = result.type().shape[0];
  const int64_t width = result.type().shape[1];
  for (const int64_t row : rows) {
    if (row < 0 || row >= height)
      return Invalid("index ", row, " is out of range for an axis of size ", height);
  }
  const Tensor& given = *call.inputs[2].value;
  Rewrite(*call.inputs[0].value, result, [&]<typename Number>(std::vector<Number>& values) {
    std::vector<Number> updates(given.type().elements());
    LoadElements<Number>(given.type().dtype, given.bytes().data(), updates);
    for (int64_t i = 0; i < std::ssize(updates); ++i) {
      Number& value = values[rows[i / width] * width + i % width];
      value = Combine(settings.combination, value, updates[i]);
    }
  });
  return absl::OkStatus();
}

absl::StatusOr<TensorType> InferRunningSum(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}, {.role = "axis", .list = true}}));
  KILN_RETURN_IF_ERROR(Decode<RunningSumAttributes>(call.attributes).status());
  const TensorType& x = *TypeOf(call, 0);
  if (x.dtype == DType::kBool) return Needs("numbers", call, 0);
  if (!MayEqual(ListLength(call, 1), 1)) return Needs("one axis", call, 1);
  if (const std::optional<Dims> axis = ListOf(call, 1); axis && x.ranked)
    KILN_RETURN_IF_ERROR(ResolveAxis(axis->front(), x.rank()).status());
  return x;
}

absl::Status FillRunningSum(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<RunningSumAttributes>(call.attributes));
  KILN_ASSIGN_OR_RETURN(const int axis,
                        ResolveAxis(call.inputs[1].value->ToInts()[0], result.type().rank()));
  const AxisView view = ViewFrom(result.type(), axis);
  Rewrite(*call.inputs[0].value, result, [&]<typename Number>(std::vector<Number>& values) {
    for (int64_t line = 0; line < view.outer * view.inner; ++line) {
      Number sum = settings.product ? 1 : 0;
      for (int64_t i = 0; i < view.size; ++i) {
        Number& value =
            values[(line / view.inner * view.size + (settings.reverse ? view.size - 1 - i : i)) *
                       view.inner +
                   line % view.inner];
        const Number before = std::exchange(
            sum, Combine(settings.product ? Combination::kMul : Combination::kAdd, sum, value));
        value = settings.exclusive ? before : sum;
      }
    }
  });
  return absl::OkStatus();
}

absl::StatusOr<TensorType> InferAppend(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}, {"more"}}));
  KILN_RETURN_IF_ERROR(Decode<NoAttributes>(call.attributes).status());
  TensorType result = *TypeOf(call, 0);
  const TensorType& more = *TypeOf(call, 1);
  if (result.rank() == 0 || more.rank() != result.rank() || more.dtype != result.dtype ||
      !std::equal(result.shape.begin() + 1, result.shape.end(), more.shape.begin() + 1, MayEqual))
    return Needs("rows like those of " + ToString(result), call, 1);
  result.shape[0] = IsKnown(result.shape[0]) && IsKnown(more.shape[0])
                        ? result.shape[0] + more.shape[0]
                        : kUnknownDim;
  return result;
}

absl::Status FillAppend(const OpCall& call, Tensor& result) {
  std::ranges::copy(
      call.inputs[1].value->bytes(),
      std::ranges::copy(call.inputs[0].value->bytes(), result.mutable_bytes().begin()).out);
  return absl::OkStatus();
}

}  // namespace

constinit const OpSchema kScatter = DefineOp<InferScatter, FillScatter>("scatter");
constinit const OpSchema kScatterInto =
    DefineOp<InferScatter, FillScatter>("scatter_into").With({.updates_first_input = true});
constinit const OpSchema kAppend =
    DefineOp<InferAppend, FillAppend>("append").With({.updates_first_input = true});
constinit const OpSchema kRunningSum =
    DefineOp<InferRunningSum, FillRunningSum>("running_sum", 0b10);

}  // namespace kiln::ir::ops
