// Ops that move elements and compute nothing.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "hal/ascend/aclnn.h"
#include "hal/ascend/recipes.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/definition.h"
#include "ir/ops/geometry.h"

namespace kiln::hal::ascend {
namespace {

namespace ops = ir::ops;
using ir::Dims;

void AddGather(const Tensor& x, int64_t axis, const Tensor& indices, const Tensor& y, Plan& plan) {
  const auto [outer, size, inner] = ops::ViewFrom({x.dtype, x.shape}, axis);
  const int64_t count = indices.elements();
  plan.Add(aclnn::kGather, x.Reshaped({outer, size, inner}), 1, indices.Reshaped({count}),
           y.Reshaped({outer, count, inner}));
}

// Along each axis in turn, position i of y takes x's position source(axis, i).
void AddPicks(Tensor x, const Tensor& y, absl::FunctionRef<int64_t(int64_t, int64_t)> source,
              Plan& plan) {
  std::vector<std::pair<int64_t, std::vector<int64_t>>> picks;
  for (int64_t axis = 0; axis < std::ssize(x.shape); ++axis) {
    std::vector<int64_t> positions(y.shape[axis]);
    bool same = x.shape[axis] == y.shape[axis];
    for (int64_t i = 0; i < y.shape[axis]; ++i) same &= (positions[i] = source(axis, i)) == i;
    if (!same) picks.emplace_back(axis, std::move(positions));
  }
  if (picks.empty()) plan.Add(aclnn::kCopy, y, x);
  for (const auto& [axis, positions] : picks) {
    Dims shape = x.shape;
    shape[axis] = y.shape[axis];
    const Tensor next = axis == picks.back().first ? y : plan.Temporary(x.dtype, shape);
    AddGather(std::exchange(x, next), axis,
              plan.Table(ir::Tensor::FromInts(ir::DType::kI64, {shape[axis]}, positions)), next,
              plan);
  }
}

// The part of x that starts at `corner`.
Tensor Box(const Tensor& x, const Dims& corner, const Dims& sizes) {
  const Dims strides = ir::DenseStrides(x.shape);
  return x.View(sizes, strides,
                std::inner_product(corner.begin(), corner.end(), strides.begin(), int64_t{0}));
}

// The filler is on the device, so it is spread over the result before x is copied in.
void AddFilledPad(const Tensor& x, const Dims& pads, const Tensor& filler, const Tensor& y,
                  Plan& plan) {
  const size_t rank = x.shape.size();
  Dims cropped(rank), added(rank), kept(rank);
  for (size_t i = 0; i < rank; ++i) {
    cropped[i] = std::max<int64_t>(-pads[i], 0);
    added[i] = std::max<int64_t>(pads[i], 0);
    kept[i] = x.shape[i] - cropped[i] + std::min<int64_t>(pads[rank + i], 0);
  }
  plan.Add(aclnn::kCopy, y, filler.Reshaped({}));
  if (std::ranges::all_of(kept, [](int64_t size) { return size > 0; }))
    plan.Add(aclnn::kCopy, Box(y, added, kept), Box(x, cropped, kept));
}

}  // namespace

absl::Status Transpose(const Request& request, Plan& plan) {
  const Dims order = request.settings<ops::TransposeAttributes>().perm;
  plan.Add(aclnn::kPermute, request.input(0), order.empty() ? Dims{0} : order, request.output());
  return absl::OkStatus();
}

absl::Status TransposeByStrides(const Request& request, Plan& plan) {
  const Dims dense = ir::DenseStrides(request.input(0).shape);
  Dims strides;
  for (const int64_t axis : request.settings<ops::TransposeAttributes>().perm)
    strides.push_back(dense[axis]);
  plan.Add(aclnn::kCopy, request.output(), request.input(0).View(request.output().shape, strides));
  return absl::OkStatus();
}

absl::Status Slice(const Request& request, Plan& plan) {
  KILN_ASSIGN_OR_RETURN(const std::vector<ops::SliceAxis> slice, ops::ResolveSlice(request.call));
  const Tensor x = request.input(0);
  for (int64_t axis = 0; const auto& [start, step, count] : slice) {
    if (count != x.shape[axis++] || (step < 0 && count > 1)) {
      if (!plan.calls.empty() || (step < 0 && count > 1))
        return Unsupported("the vendor's slice goes forwards along one axis");
      plan.Add(aclnn::kSlice, x, axis - 1, start, start + (count - 1) * step + 1,
               count > 1 ? step : 1, request.output());
    }
  }
  if (plan.calls.empty()) plan.Add(aclnn::kCopy, request.output(), x);
  return absl::OkStatus();
}

absl::Status SliceByStrides(const Request& request, Plan& plan) {
  KILN_ASSIGN_OR_RETURN(const std::vector<ops::SliceAxis> slice, ops::ResolveSlice(request.call));
  const Tensor x = request.input(0);
  Dims strides = ir::DenseStrides(x.shape);
  int64_t offset = 0;
  for (size_t i = 0; i < slice.size(); ++i) {
    offset += slice[i].start * strides[i];
    if (slice[i].count > 1) strides[i] *= slice[i].step;
  }
  if (std::ranges::all_of(strides, [](int64_t stride) { return stride >= 0; })) {
    plan.Add(aclnn::kCopy, request.output(), x.View(request.output().shape, strides, offset));
  } else {
    AddPicks(
        x, request.output(),
        [&](int64_t axis, int64_t i) { return slice[axis].start + i * slice[axis].step; }, plan);
  }
  return absl::OkStatus();
}

absl::Status Expand(const Request& request, Plan& plan) {
  const Tensor& y = request.output();
  plan.Add(aclnn::kExpand, request.input(0), y.shape.empty() ? Dims{1} : y.shape, y);
  return absl::OkStatus();
}

absl::Status ExpandByCopy(const Request& request, Plan& plan) {
  plan.Add(aclnn::kCopy, request.output(), request.input(0));
  return absl::OkStatus();
}

absl::Status Concat(const Request& request, Plan& plan) {
  constexpr size_t kMostParts = 32;  // That one of the vendor's kernels takes.
  const Tensor& y = request.output();
  const int64_t rows =
      ops::ViewFrom({y.dtype, y.shape}, request.settings<ops::AxisAttributes>().axis).outer;
  const auto as_rows = [&](const Tensor& x) { return x.Reshaped({rows, x.elements() / rows}); };
  std::vector<Tensor> parts;
  for (size_t i = 0; i < request.inputs.size(); ++i) {
    if (request.input(i).elements() > 0) parts.push_back(as_rows(request.input(i)));
  }
  while (parts.size() > kMostParts) {
    std::vector<Tensor> joined;
    for (size_t first = 0; first < parts.size(); first += kMostParts) {
      const std::span group =
          std::span(parts).subspan(first, std::min(kMostParts, parts.size() - first));
      int64_t columns = 0;
      for (const Tensor& part : group) columns += part.shape[1];
      plan.Add(aclnn::kConcat, {group.begin(), group.end()}, 1,
               joined.emplace_back(plan.Temporary(y.dtype, {rows, columns})));
    }
    parts = std::move(joined);
  }
  plan.Add(aclnn::kConcat, parts, 1, as_rows(y));
  return absl::OkStatus();
}

absl::Status Gather(const Request& request, Plan& plan) {
  AddGather(request.input(0), request.settings<ops::AxisAttributes>().axis, request.input(1),
            request.output(), plan);
  return absl::OkStatus();
}

absl::Status Pad(const Request& request, Plan& plan) {
  const ops::PadMode mode = request.settings<ops::PadAttributes>().mode;
  const Dims pads = ops::ListOf(request.call, 1).value_or(Dims());
  const Tensor x = request.input(0);
  const Tensor& y = request.output();
  const int64_t rank = std::ssize(x.shape);
  if (mode != ops::PadMode::kConstant || rank == 0) {
    AddPicks(
        x, y,
        [&](int64_t axis, int64_t i) {
          const int64_t cropped = std::max<int64_t>(-pads[axis], 0);
          return cropped + ops::PaddedSource(
                               mode, i - std::max<int64_t>(pads[axis], 0),
                               x.shape[axis] - cropped + std::min<int64_t>(pads[rank + axis], 0));
        },
        plan);
  } else if (request.optional(2) || std::ranges::min(pads) < 0) {
    const int64_t zero = 0;
    AddFilledPad(x, pads,
                 request.optional(2) ? request.input(2)
                                     : plan.Table(ir::Tensor::FromInts(x.dtype, {}, {&zero, 1})),
                 y, plan);
  } else {
    Dims from_last;
    for (int64_t axis = rank - 1; axis >= 0; --axis)
      from_last.insert(from_last.end(), {pads[axis], pads[rank + axis]});
    plan.Add(aclnn::kPad, x, from_last, {0.0, x.dtype}, y);
  }
  return absl::OkStatus();
}

}  // namespace kiln::hal::ascend
