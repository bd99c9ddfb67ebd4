#include "ir/tile/footprint.h"

#include <algorithm>
#include <vector>

#include "base/arithmetic.h"

namespace kiln::tile {
namespace {

constexpr int64_t kFarthest = int64_t{1} << 57;  // In elements.

bool IsNear(std::optional<int64_t> distance) {
  return distance && *distance > -kFarthest && *distance < kFarthest;
}

std::vector<ByteRange> RunsWithin(const Footprint& footprint, const ByteRange& bounds) {
  std::vector<ByteRange> runs;
  footprint.ForEachRun([&](const ByteRange& run) {
    if (run.Overlaps(bounds)) runs.push_back(run);
  });
  std::sort(runs.begin(), runs.end(),
            [](const ByteRange& a, const ByteRange& b) { return a.begin < b.begin; });
  return runs;
}

}  // namespace

std::optional<Footprint> Footprint::Of(int64_t offset,
                                       const std::array<int64_t, kMaxExtents>& extents,
                                       const std::array<int64_t, kMaxExtents>& strides,
                                       int64_t element_bytes) {
  if (!IsNear(offset)) return std::nullopt;
  std::array<Axis, kMaxExtents> sorted;
  int count = 0;
  int64_t first = offset;
  int64_t last = offset;
  for (int i = 0; i < kMaxExtents; ++i) {
    if (extents[i] < 1) return Footprint{};
    if (extents[i] == 1 || strides[i] == 0) continue;
    const std::optional<int64_t> reach = CheckedMul(extents[i] - 1, strides[i]);
    if (!IsNear(reach)) return std::nullopt;
    (*reach < 0 ? first : last) += *reach;
    const Axis axis = {extents[i], std::abs(strides[i]) * element_bytes};
    int at = count++;
    for (; at > 0 && sorted[at - 1].stride > axis.stride; --at) sorted[at] = sorted[at - 1];
    sorted[at] = axis;
  }
  if (!IsNear(first) || !IsNear(last)) return std::nullopt;

  Footprint footprint{{first * element_bytes, (last + 1) * element_bytes}, element_bytes};
  int used = 0;
  for (int i = 0; i < count; ++i) {
    if (used == 0 && sorted[i].stride <= footprint.run) {
      footprint.run += (sorted[i].count - 1) * sorted[i].stride;
    } else {
      footprint.axes[used++] = sorted[i];
    }
  }
  return footprint;
}

std::optional<ByteRange> FirstOverlap(const Footprint& a, const Footprint& b) {
  if (!a.bounds.Overlaps(b.bounds)) return std::nullopt;
  const std::vector<ByteRange> left = RunsWithin(a, b.bounds);
  const std::vector<ByteRange> right = RunsWithin(b, a.bounds);
  for (auto l = left.begin(), r = right.begin(); l != left.end() && r != right.end();) {
    if (l->Overlaps(*r)) return ByteRange{std::max(l->begin, r->begin), std::min(l->end, r->end)};
    ++(l->end <= r->begin ? l : r);
  }
  return std::nullopt;
}

}  // namespace kiln::tile
