// reduce and softmax.
#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

#include "ir/elements.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/definition.h"
#include "ir/ops/geometry.h"
#include "ir/ops/strided.h"

namespace kiln::ir::ops {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

absl::StatusOr<TensorType> InferReduce(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{.role = "x", .format = Format::kNC1HWC0},
                                          {.role = "axes", .optional = true, .list = true}}));
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<ReduceAttributes>(call.attributes));
  const TensorType& x = *TypeOf(call, 0);
  if (x.dtype == DType::kBool && settings.kind != Reduction::kMax &&
      settings.kind != Reduction::kMin) {
    return Needs("numbers", call, 0);
  }
  const bool all_axes = TypeOf(call, 1) == nullptr;
  if (!x.ranked) return all_axes && !settings.keep_dims ? TensorType{x.dtype} : x;
  if (!all_axes && !ListOf(call, 1)) {
    if (x.format != Format::kND) return Needs("format nd unless the axes are known", call, 0);
    return UnknownShape(x.dtype, settings.keep_dims ? x.rank() : kUnknownDim);
  }

  KILN_ASSIGN_OR_RETURN(const Dims axes, ResolveReducedAxes(call));
  if (x.format != Format::kND && (!settings.keep_dims || (!axes.empty() && axes.front() < 2))) {
    return Needs("format nd unless only H and W are reduced, with keep_dims", call, 0);
  }
  TensorType result = x;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    result.shape[*axis] = 1;
    if (!settings.keep_dims) result.shape.erase(result.shape.begin() + *axis);
  }
  return result;
}

template <typename Number>
Number Combine(Reduction kind, Number total, Number value) {
  using Wrapping = std::conditional_t<std::is_integral_v<Number>, uint64_t, Number>;
  if (kind == Reduction::kMax) return value > total || std::isnan(value) ? value : total;
  if (kind == Reduction::kMin) return value < total || std::isnan(value) ? value : total;
  const auto a = static_cast<Wrapping>(total);
  const auto b = static_cast<Wrapping>(value);
  return static_cast<Number>(kind == Reduction::kProd ? a * b : a + b);
}

// What reducing no elements gives.
Tensor IdentityOf(Reduction kind, DType type) {
  double value = kind == Reduction::kProd ? 1 : 0;
  if (kind == Reduction::kMin) value = kInfinity;
  if (kind == Reduction::kMax && type != DType::kBool) value = -kInfinity;
  return Tensor::FromDoubles(type, {}, {&value, 1});
}

template <typename Number>
void Reduce(Reduction kind, const Tensor& x, const Dims& kept_shape, Tensor& result) {
  const DType type = x.type().dtype;
  Number identity = 0;
  LoadElements<Number>(type, IdentityOf(kind, type).bytes().data(), {&identity, 1});
  std::vector<Number> totals(result.type().elements(), identity);
  std::vector<Number> values(x.type().elements());
  LoadElements<Number>(type, x.bytes().data(), values);

  for (StridedWalk walk(BroadcastAxes(kept_shape, x.type().shape)); !walk.done();) {
    const StridedRun run = walk.Next();
    for (int64_t i = 0; i < run.axis.count; ++i) {
      Number& total = totals[run.source + i * run.axis.source_stride];
      total = Combine(kind, total, values[run.target + i]);
    }
  }
  const int64_t count = std::ssize(values) / std::ssize(totals);
  if (kind == Reduction::kMean && (count > 0 || IsFloat(type))) {
    for (Number& total : totals) total /= static_cast<Number>(count);
  }
  StoreElements<Number>(totals, type, result.mutable_bytes().data());
}

absl::Status FillReduce(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<ReduceAttributes>(call.attributes));
  KILN_ASSIGN_OR_RETURN(const Dims axes, ResolveReducedAxes(call));
  const Tensor& x = *call.inputs[0].value;
  Dims kept_shape = x.type().shape;
  for (const int64_t axis : axes) kept_shape[axis] = 1;
  WithNumberFor(x.type().dtype,
                [&]<typename Number>() { Reduce<Number>(settings.kind, x, kept_shape, result); });
  return absl::OkStatus();
}

absl::StatusOr<TensorType> InferSoftmax(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}}));
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<SoftmaxAttributes>(call.attributes));
  const TensorType& x = *TypeOf(call, 0);
  if (!IsFloat(x.dtype)) return Needs("floats", call, 0);
  KILN_RETURN_IF_ERROR(CheckAxis(settings.axis, x));
  return x;
}

absl::Status FillSoftmax(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<SoftmaxAttributes>(call.attributes));
  std::vector<double> values = call.inputs[0].value->ToDoubles();
  const AxisView view = ViewFrom(result.type(), settings.axis);
  for (int64_t row = 0; row < view.outer * view.inner; ++row) {
    double* start = &values[row / view.inner * view.size * view.inner + row % view.inner];
    const auto at = [&](int64_t i) -> double& { return start[i * view.inner]; };
    double largest = -kInfinity;
    for (int64_t i = 0; i < view.size; ++i) largest = std::max(largest, at(i));
    double sum = 0;
    for (int64_t i = 0; i < view.size; ++i) sum += std::exp(at(i) - largest);
    for (int64_t i = 0; i < view.size; ++i) {
      at(i) = settings.log ? at(i) - largest - std::log(sum) : std::exp(at(i) - largest) / sum;
    }
  }
  StoreElements<double>(values, result.type().dtype, result.mutable_bytes().data());
  return absl::OkStatus();
}

}  // namespace

constinit const OpSchema kReduce = DefineOp<InferReduce, FillReduce>("reduce", 0b10)
                                       .With({.precision = PrecisionRule::kFollowsInputs,
                                              .blocked = BlockedInputs::kFirst,
                                              .reads_all_inputs = true});
constinit const OpSchema kSoftmax = DefineOp<InferSoftmax, FillSoftmax>("softmax").With(
    {.precision = PrecisionRule::kFollowsInputs, .normalises = true, .reads_all_inputs = true});

}  // namespace kiln::ir::ops
