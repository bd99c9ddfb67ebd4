#include "ir/ops/strided.h"

#include <algorithm>
#include <cstring>

namespace kiln::ir::ops {
namespace {

template <int64_t kSize>
void CopyElements(StridedAxis axis, const std::byte* source, std::byte* target) {
  for (int64_t i = 0; i < axis.count; ++i) {
    std::memcpy(target + i * axis.target_stride * kSize, source + i * axis.source_stride * kSize,
                kSize);
  }
}

}  // namespace

StridedAxes BroadcastAxes(std::span<const int64_t> source, std::span<const int64_t> target) {
  const Dims source_strides = DenseStrides(source);
  const Dims target_strides = DenseStrides(target);
  const size_t missing = target.size() - source.size();
  StridedAxes axes;
  for (size_t i = 0; i < target.size(); ++i) {
    const bool repeats = i < missing || source[i - missing] == 1;
    axes.push_back({target[i], repeats ? 0 : source_strides[i - missing], target_strides[i]});
  }
  return axes;
}

StridedWalk::StridedWalk(std::span<const StridedAxis> axes) {
  for (StridedAxis axis : axes) {
    done_ |= axis.count == 0;
    if (axis.count == 1) continue;
    if (!axes_.empty() && axes_.back().source_stride == axis.count * axis.source_stride &&
        axes_.back().target_stride == axis.count * axis.target_stride) {
      axis.count *= axes_.back().count;
      axes_.pop_back();
    }
    axes_.push_back(axis);
  }
  if (axes_.empty()) axes_.emplace_back();
  index_.resize(axes_.size());
}

StridedRun StridedWalk::Next(int64_t max_count) {
  StridedRun run{source_, target_, axes_.back()};
  run.axis.count = std::min(max_count, run.axis.count - index_.back());
  int64_t step = run.axis.count;
  for (size_t i = axes_.size(); i-- > 0; step = 1) {
    const bool wraps = index_[i] + step == axes_[i].count;
    if (wraps) step = -index_[i];
    index_[i] += step;
    source_ += step * axes_[i].source_stride;
    target_ += step * axes_[i].target_stride;
    if (!wraps) return run;
  }
  done_ = true;
  return run;
}

void CopyRun(const StridedRun& run, int64_t element_size, const std::byte* source,
             std::byte* target) {
  source += run.source * element_size;
  target += run.target * element_size;
  if (run.axis.source_stride == 1 && run.axis.target_stride == 1) {
    std::memcpy(target, source, run.axis.count * element_size);
    return;
  }
  switch (element_size) {
    case 1:
      return CopyElements<1>(run.axis, source, target);
    case 2:
      return CopyElements<2>(run.axis, source, target);
    case 4:
      return CopyElements<4>(run.axis, source, target);
    default:
      return CopyElements<8>(run.axis, source, target);
  }
}

void CopyStrided(std::span<const StridedAxis> axes, int64_t element_size, const std::byte* source,
                 std::byte* target) {
  for (StridedWalk walk(axes); !walk.done();) CopyRun(walk.Next(), element_size, source, target);
}

}  // namespace kiln::ir::ops
