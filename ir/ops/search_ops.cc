#include "ir/ops/search_ops.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "ir/elements.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/definition.h"
#include "ir/ops/geometry.h"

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

absl::StatusOr<TensorType> InferTopK(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}, {.role = "count", .list = true}}));
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<TopKAttributes>(call.attributes));
  TensorType result = *TypeOf(call, 0);
  result.dtype = DType::kI64;
  KILN_RETURN_IF_ERROR(CheckAxis(settings.axis, result));
  if (!result.ranked) return result;
  const std::optional<Dims> count = ListOf(call, 1);
  int64_t& size = result.shape[settings.axis];
  if (count &&
      (count->size() != 1 || count->front() < 0 || (IsKnown(size) && count->front() > size)))
    return Invalid("cannot take the top ", absl::StrJoin(*count, ","), " along axis ",
                   settings.axis, " of ", ToString(*TypeOf(call, 0)));
  size = count ? count->front() : kUnknownDim;
  return result;
}

template <typename Number>
void FindTop(const std::vector<Number>& values, const AxisView& view, int64_t count, bool largest,
             std::vector<int64_t>& indices) {
  std::vector<int64_t> order(view.size);
  for (int64_t line = 0; line < view.outer * view.inner; ++line) {
    const int64_t outer = line / view.inner;
    const int64_t inner = line % view.inner;
    const auto key = [&](int64_t i) {
      const Number value = values[(outer * view.size + i) * view.inner + inner];
      return std::pair(std::isnan(value), std::isnan(value) ? 0 : value);
    };
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + count, [&](int64_t a, int64_t b) {
      return key(a) == key(b) ? a < b : (key(a) > key(b)) == largest;
    });
    for (int64_t i = 0; i < count; ++i)
      indices[(outer * count + i) * view.inner + inner] = order[i];
  }
}

absl::Status FillTopK(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<TopKAttributes>(call.attributes));
  const Tensor& x = *call.inputs[0].value;
  std::vector<int64_t> indices(result.type().elements());
  WithNumberFor(x.type().dtype, [&]<typename Number>() {
    std::vector<Number> values(x.type().elements());
    LoadElements<Number>(x.type().dtype, x.bytes().data(), values);
    FindTop(values, ViewFrom(x.type(), settings.axis), result.type().shape[settings.axis],
            settings.largest, indices);
  });
  StoreElements<int64_t>(indices, DType::kI64, result.mutable_bytes().data());
  return absl::OkStatus();
}

absl::StatusOr<TensorType> InferSuppress(const OpCall& call) {
  KILN_RETURN_IF_ERROR(
      CheckInputs(call, {{"boxes"}, {"scores"}, {"most"}, {"overlap"}, {"threshold"}}));
  KILN_RETURN_IF_ERROR(Decode<NoAttributes>(call.attributes).status());
  KILN_ASSIGN_OR_RETURN(const Dims boxes, ShapeOfRank(call, 0, 3));
  KILN_ASSIGN_OR_RETURN(const Dims scores, ShapeOfRank(call, 1, 3));
  if (!std::ranges::equal(boxes, Dims{scores[0], scores[2], 4}, MayEqual))
    return Needs("a box for each of the scores " + ShapeToString(scores), call, 0);
  for (const size_t i : {2, 3, 4}) {
    if (TypeOf(call, i)->is_static() && TypeOf(call, i)->elements() != 1)
      return Needs("one number", call, i);
  }
  return TensorType{DType::kI64, {TypeOf(call, 1)->is_static() ? Product(scores) : kUnknownDim, 3}};
}

// Intersection over union, in float32 as the threshold is.
float OverlapOf(const double* a, const double* b) {
  const auto side = [](double from, double to) {
    return static_cast<float>(to) - static_cast<float>(from);
  };
  float common = 1;
  for (const int i : {0, 1}) {
    common *= std::max(0.0F, side(std::max(std::min(a[i], a[i + 2]), std::min(b[i], b[i + 2])),
                                  std::min(std::max(a[i], a[i + 2]), std::max(b[i], b[i + 2]))));
  }
  const auto area = [&](const double* box) {
    return std::abs(side(box[0], box[2]) * side(box[1], box[3]));
  };
  return common > 0 ? common / (area(a) + area(b) - common) : 0;
}

absl::Status FillSuppress(const OpCall& call, Tensor& result) {
  const std::vector<double> boxes = call.inputs[0].value->ToDoubles();
  const std::vector<double> scores = call.inputs[1].value->ToDoubles();
  const int64_t most = call.inputs[2].value->ToInts()[0];
  const double overlap = call.inputs[3].value->ToDoubles()[0];
  const double threshold = call.inputs[4].value->ToDoubles()[0];
  const Dims& shape = TypeOf(call, 1)->shape;
  std::vector<int64_t> rows;
  for (int64_t line = 0; line < shape[0] * shape[1]; ++line) {
    const int64_t batch = line / shape[1];
    const auto score = [&](int64_t i) { return scores[line * shape[2] + i]; };
    const auto box = [&](int64_t i) { return &boxes[(batch * shape[2] + i) * 4]; };
    std::vector<int64_t> candidates;
    for (int64_t i = 0; i < shape[2]; ++i) {
      if (score(i) > threshold) candidates.push_back(i);
    }
    std::ranges::stable_sort(candidates, std::greater(), score);
    std::vector<int64_t> kept;
    for (const int64_t i : candidates) {
      if (std::ssize(kept) >= most) break;
      if (std::ranges::any_of(kept, [&](int64_t j) { return OverlapOf(box(i), box(j)) > overlap; }))
        continue;
      kept.push_back(i);
      rows.insert(rows.end(), {batch, line % shape[1], i});
    }
  }
  rows.resize(result.type().elements(), -1);
  StoreElements<int64_t>(rows, DType::kI64, result.mutable_bytes().data());
  return absl::OkStatus();
}

absl::StatusOr<TensorType> InferPoolIndices(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}}));
  KILN_ASSIGN_OR_RETURN(const std::vector<TensorType> pooled, kPool.infer(call));
  return TensorType{DType::kI64, pooled[0].shape};
}

absl::Status FillPoolIndices(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<PoolAttributes>(call.attributes));
  KILN_ASSIGN_OR_RETURN(const auto window,
                        ResolveWindow(settings.window, std::span(TypeOf(call, 0)->shape).subspan(2),
                                      settings.kernel));
  const auto& [h, w] = window;
  const std::vector<double> values = call.inputs[0].value->ToDoubles();
  std::vector<int64_t> indices(result.type().elements(), -1);
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    for (int64_t tap = 0; tap < h.kernel * w.kernel; ++tap) {
      const int64_t y =
          i / w.output % h.output * h.stride - h.pad_before + tap / w.kernel * h.dilation;
      const int64_t x = i % w.output * w.stride - w.pad_before + tap % w.kernel * w.dilation;
      if (y < 0 || y >= h.input || x < 0 || x >= w.input) continue;
      const int64_t at = (i / w.output / h.output * h.input + y) * w.input + x;
      if (indices[i] < 0 || values[at] > values[indices[i]]) indices[i] = at;
    }
  }
  StoreElements<int64_t>(indices, DType::kI64, result.mutable_bytes().data());
  return absl::OkStatus();
}

}  // namespace

constinit const OpSchema kTopK = DefineOp<InferTopK, FillTopK>("top_k", 0b10);
constinit const OpSchema kSuppress = DefineOp<InferSuppress, FillSuppress>("suppress");
constinit const OpSchema kPoolIndices = DefineOp<InferPoolIndices, FillPoolIndices>("pool_indices");
constinit const OpSchema kNonZero = DefineOp<InferNonZero, FillNonZero>("nonzero", 0b10);

}  // namespace kiln::ir::ops
