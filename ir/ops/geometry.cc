#include "ir/ops/geometry.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/ops/definition.h"

namespace kiln::ir::ops {
namespace {

// Keeps the products of window sizes far from overflow.
constexpr int64_t kMaxWindowValue = int64_t{1} << 30;

absl::Status CheckValues(absl::string_view name, std::span<const int64_t> values, size_t count,
                         int64_t least) {
  const auto in_range = [&](int64_t value) { return value >= least && value <= kMaxWindowValue; };
  if (values.size() == count && std::ranges::all_of(values, in_range)) return absl::OkStatus();
  return Invalid("the ", name, " must be ", count, " values from ", least, " to 2^30, but are [",
                 absl::StrJoin(values, ","), "]");
}

}  // namespace

absl::StatusOr<std::array<WindowAxis, 2>> ResolveWindow(const WindowAttributes& window,
                                                        std::span<const int64_t> image,
                                                        std::span<const int64_t> kernel) {
  KILN_RETURN_IF_ERROR(CheckValues("kernel's sizes", kernel, 2, 1));
  KILN_RETURN_IF_ERROR(CheckValues("strides", window.strides, 2, 1));
  KILN_RETURN_IF_ERROR(CheckValues("dilations", window.dilations, 2, 1));
  KILN_RETURN_IF_ERROR(CheckValues("pads", window.pads, 4, 0));
  std::array<WindowAxis, 2> axes;
  for (int i = 0; i < 2; ++i) {
    WindowAxis& axis = axes[i];
    axis = {image[i], kernel[i], window.strides[i], window.dilations[i]};
    const int64_t extent = (axis.kernel - 1) * axis.dilation + 1;
    if (window.auto_pad != AutoPad::kNone) {
      axis.output = CeilDiv(axis.input, axis.stride);
      const int64_t pads =
          std::max<int64_t>((axis.output - 1) * axis.stride + extent - axis.input, 0);
      axis.pad_before = (window.auto_pad == AutoPad::kSameUpper ? pads : pads + 1) / 2;
      axis.pad_after = pads - axis.pad_before;
      continue;
    }
    axis.pad_before = window.pads[i];
    axis.pad_after = window.pads[i + 2];
    const int64_t padded = axis.pad_before + axis.input + axis.pad_after;
    const int64_t travel = padded - extent + (window.ceil_mode ? axis.stride - 1 : 0);
    if (travel < 0 && axis.input > 0) {
      return Invalid("the window spans ", extent, " positions, but the padded image's ",
                     i == 0 ? "height" : "width", " is ", padded);
    }
    if (travel < 0) continue;
    axis.output = travel / axis.stride + 1;
    if (window.ceil_mode && (axis.output - 1) * axis.stride >= axis.pad_before + axis.input)
      --axis.output;
  }
  return axes;
}

absl::StatusOr<std::vector<SliceAxis>> ResolveSlice(const OpCall& call) {
  const Dims& shape = TypeOf(call, 0)->shape;
  const std::optional<Dims> starts = ListOf(call, 1);
  const std::optional<Dims> ends = ListOf(call, 2);
  const std::optional<Dims> axes = ListOf(call, 3);
  const std::optional<Dims> steps = ListOf(call, 4);
  if (!starts || !ends) return Invalid("the slice's bounds are not known");
  for (const std::optional<Dims>& list : {ends, axes, steps}) {
    if (list && list->size() != starts->size()) {
      return Invalid("the slice has ", starts->size(), " starts, but a list of ", list->size(),
                     " goes with them");
    }
  }

  std::vector<SliceAxis> slice;
  for (const int64_t size : shape) slice.push_back({.count = size});
  std::vector<bool> seen(shape.size());
  for (size_t i = 0; i < starts->size(); ++i) {
    KILN_ASSIGN_OR_RETURN(const int axis, ResolveAxis(axes ? (*axes)[i] : static_cast<int64_t>(i),
                                                      static_cast<int>(shape.size())));
    if (seen[axis]) return Invalid("axis ", axis, " is sliced twice");
    seen[axis] = true;
    const int64_t size = shape[axis];
    const int64_t step = steps ? std::max((*steps)[i], -INT64_MAX) : 1;
    if (step == 0) return Invalid("the step of axis ", axis, " is 0");
    if (!IsKnown(size)) {
      if ((*starts)[i] != 0 || (*ends)[i] != INT64_MAX || step != 1)
        slice[axis].count = kUnknownDim;
      continue;
    }
    if (size == 0) continue;
    const auto clamp = [&](int64_t bound, int64_t least) {
      return std::clamp(bound < 0 ? bound + size : bound, least, step > 0 ? size : size - 1);
    };
    const int64_t start = clamp((*starts)[i], 0);
    const int64_t distance =
        step > 0 ? clamp((*ends)[i], 0) - start : start - clamp((*ends)[i], -1);
    const int64_t count = CeilDiv(std::max<int64_t>(distance, 0), std::abs(step));
    slice[axis] = {count > 0 ? start : 0, count > 1 ? step : 1, count};
  }
  return slice;
}

absl::StatusOr<Dims> ResolveReducedAxes(const OpCall& call) {
  const int rank = TypeOf(call, 0)->rank();
  std::vector<bool> reduced(rank, TypeOf(call, 1) == nullptr);
  const std::optional<Dims> list = ListOf(call, 1);
  for (const int64_t listed : list ? std::span(*list) : std::span<const int64_t>()) {
    KILN_ASSIGN_OR_RETURN(const int axis, ResolveAxis(listed, rank));
    reduced[axis] = true;
  }
  Dims axes;
  for (int axis = 0; axis < rank; ++axis) {
    if (reduced[axis]) axes.push_back(axis);
  }
  return axes;
}

int64_t PaddedSource(PadMode mode, int64_t i, int64_t size) {
  if (mode == PadMode::kEdge || size == 1) return std::clamp<int64_t>(i, 0, size - 1);
  const int64_t period = mode == PadMode::kWrap ? size : 2 * (size - 1);
  const int64_t phase = (i % period + period) % period;
  return phase < size ? phase : period - phase;
}

int64_t CountedTaps(Pooling kind, const WindowAxis& axis, int64_t output) {
  const int64_t start = output * axis.stride - axis.pad_before;
  const auto taps_below = [&](int64_t limit) {
    return std::min(CeilDiv(std::max<int64_t>(limit - start, 0), axis.dilation), axis.kernel);
  };
  return kind == Pooling::kMean ? taps_below(axis.input) - taps_below(0)
                                : taps_below(axis.input + axis.pad_after);
}

}  // namespace kiln::ir::ops
