#include "kernels/walk/tiling.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/arithmetic.h"
#include "ir/storage.h"
#include "ir/tile/latency.h"
#include "kernels/parts/tile_sizes.h"

namespace kiln::kernels {
namespace {

using tile::kMaxExtents;
constexpr int kInner = kMaxExtents - 1;

struct Axis {
  int64_t extent = 1;
  std::vector<int64_t> strides;  // One for each view.
};

// The axes in the target's order, outermost first, with those merged that every view allows.
std::vector<Axis> Coalesce(const Walk& walk) {
  std::vector<Axis> sorted;
  for (size_t i = 0; i < walk.extents.size(); ++i) {
    if (walk.extents[i] == 1) continue;
    Axis& axis = sorted.emplace_back(Axis{walk.extents[i]});
    for (const StridedView& view : walk.views) axis.strides.push_back(view.strides[i]);
  }
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const Axis& a, const Axis& b) { return a.strides[0] > b.strides[0]; });
  std::vector<Axis> merged;
  for (Axis& axis : sorted) {
    if (!merged.empty() &&
        std::equal(axis.strides.begin(), axis.strides.end(), merged.back().strides.begin(),
                   [&](int64_t inner, int64_t outer) { return inner * axis.extent == outer; })) {
      axis.extent *= merged.back().extent;
      merged.pop_back();
    }
    merged.push_back(std::move(axis));
  }
  if (merged.empty()) merged.push_back({1, std::vector<int64_t>(walk.views.size(), 1)});
  return merged;
}

// The tile axis along which the source is densest, after moving it among the tile axes. If both
// tensors have the same short rows, a burst for each would be slow, so it is the axis that follows.
int BringInSourceAxis(std::vector<Axis>& axes, int64_t alignment) {
  constexpr int64_t kHalvesOfBlock = 16;
  const auto density = [](const Axis& axis) {
    return axis.strides[1] == 0 ? INT64_MAX : std::abs(axis.strides[1]);
  };
  const Axis& inner = axes.back();
  const bool is_short = alignment <= kHalvesOfBlock && inner.strides[0] == 1 &&
                        inner.strides[1] == 1 &&
                        (inner.extent == alignment || inner.extent == 2 * alignment);
  int best = kWalkAxes - 1;
  for (int i = best - 1; i >= 0; --i) {
    if (density(axes[i]) < density(axes[best]) ||
        (is_short && axes[i].extent > 1 && axes[i].strides[1] == inner.extent && i < kWalkAxes - 2))
      best = i;
  }
  if (best >= kOuterAxes) return best - kOuterAxes;
  std::swap(axes[best], axes[kOuterAxes]);
  return 0;
}

// A transposing walk needs tiles that are long both in the target's inner axis and in
// `source_axis`.
std::array<int64_t, kMaxExtents> ChooseTile(std::span<const Axis> axes, int source_axis,
                                            int64_t budget, int64_t alignment) {
  std::array<int64_t, kMaxExtents> tile = {1, 1, 1, 1};
  const auto padded_size = [&](int axis, int64_t most) {
    return Balanced(axes[axis].extent, most, alignment);
  };
  int64_t source_size = 1;
  if (source_axis != kInner && axes[kInner].strides[1] == 1) {
    const auto rows = static_cast<double>(budget) / static_cast<double>(axes[kInner].extent);
    const int64_t next =
        std::min<int64_t>(std::lround(std::sqrt(rows)) + 1, axes[kInner - 1].extent);
    source_size = tile[source_axis] = Balanced(
        axes[source_axis].extent, std::max<int64_t>(budget / axes[kInner].extent / next, 1));
  } else if (source_axis != kInner) {
    const auto side = static_cast<int64_t>(std::sqrt(static_cast<double>(budget)));
    source_size = padded_size(source_axis, budget / padded_size(kInner, side));
    tile[source_axis] = std::min(source_size, axes[source_axis].extent);
  }
  const int64_t inner_size = padded_size(kInner, budget / source_size);
  tile[kInner] = std::min(inner_size, axes[kInner].extent);
  int64_t used = source_size * inner_size;
  for (int axis = kInner - 1; axis >= 0; --axis) {
    if (axis == source_axis) continue;
    tile[axis] = Balanced(axes[axis].extent, budget / used);
    used *= tile[axis];
  }
  return tile;
}

// How one view's tile lies in UB.
struct Layout {
  bool own_order = false;  // Its axes are in the order of its own strides, and not of the target's.
  bool spread = false;     // Each element has a block to itself, as a transfer with a stride needs.
  int dense_axes = 1;      // Up to this many axes may form one row, if they do so in the tensor.
};

// Gives the elements that the tile takes.
int64_t LayOut(std::span<const Axis> axes, size_t view,
               const std::array<int64_t, kMaxExtents>& tile, const Layout& layout,
               int64_t alignment, std::array<int64_t, kMaxExtents>& staged) {
  std::array<int, kMaxExtents> order = {3, 2, 1, 0};
  const auto stride_of = [&](int axis) { return axes[axis].strides[view]; };
  if (layout.own_order)
    std::ranges::stable_sort(order, {}, [&](int axis) { return std::abs(stride_of(axis)); });
  staged = {};
  int64_t size = layout.spread ? 1 : 0;  // Of the axes placed so far.
  int dense = layout.spread ? 0 : layout.dense_axes;
  for (const int axis : order) {
    if (stride_of(axis) == 0) continue;
    const bool continues = dense > 0 && stride_of(axis) == std::max<int64_t>(size, 1);
    staged[axis] = size == 0 ? 1 : continues ? size : RoundUp(size, alignment);
    size = staged[axis] * tile[axis];
    dense = continues && axes[axis].extent % tile[axis] == 0 ? dense - 1 : 0;
    // A transfer only goes upwards, so it keeps a falling axis as it is.
    if (stride_of(axis) < 0) staged[axis] = -staged[axis];
  }
  return size;
}

// For a copy: the layouts of its target and its source.
std::array<Layout, 2> CopyLayouts(std::span<const Axis> axes, int source_axis, int64_t alignment,
                                  bool& rearranges) {
  const int64_t target = axes[kInner].strides[0];
  const int64_t source = axes[source_axis].strides[1];
  rearranges = source_axis != kInner || source == 0 ||
               std::ranges::any_of(axes, [](const Axis& axis) { return axis.strides[1] < 0; });
  const Layout shared = {.spread = target != 1 || source != 1};
  if (!rearranges) return {shared, shared};
  // Long rows start on blocks, as the chip's transposition needs. Short ones lie densely, which
  // saves bursts, and one Gather then fills two axes of the target.
  const auto is_long = [&](int axis) {
    return source_axis != kInner && axes[axis].extent >= 2 * alignment &&
           axes[axis].extent % alignment != 0;
  };
  return {Layout{.spread = target != 1, .dense_axes = is_long(kInner) ? 1 : 2},
          Layout{true, std::abs(source) > 1 && axes[kInner].strides[1] != 1,
                 is_long(source_axis) ? 1 : kMaxExtents}};
}

}  // namespace

ir::Dims BroadcastStrides(const ir::Dims& shape, size_t rank) {
  ir::Dims strides = ir::DenseStrides(shape);
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) strides[i] = 0;
  }
  strides.insert(strides.begin(), rank - shape.size(), 0);
  return strides;
}

TiledWalk TileWalk(const Walk& walk, const WalkLimits& limits) {
  std::vector<Axis> axes = Coalesce(walk);
  TiledWalk result{.rank = static_cast<int>(axes.size())};
  axes.insert(axes.begin(), kWalkAxes - axes.size(),
              Axis{1, std::vector<int64_t>(walk.views.size(), 0)});
  const int source_axis = limits.own_order ? BringInSourceAxis(axes, limits.alignment) : kInner;
  const std::span<const Axis> tile_axes = std::span(axes).subspan(kOuterAxes);

  const int64_t budget = Balanced(limits.share, limits.capacity, limits.alignment);
  result.tiles.tile = ChooseTile(tile_axes, source_axis, budget, limits.alignment);
  result.views.resize(walk.views.size());
  std::vector<Layout> layouts(walk.views.size());
  if (limits.own_order)
    std::ranges::copy(CopyLayouts(tile_axes, source_axis, limits.alignment, result.rearranges),
                      layouts.begin());
  for (bool fits = false; !std::exchange(fits, true);) {
    for (size_t v = 0; v < layouts.size(); ++v)
      fits &= LayOut(tile_axes, v, result.tiles.tile, layouts[v], limits.alignment,
                     result.views[v].staged) <= limits.capacity;
    int64_t& longest = *std::ranges::max_element(result.tiles.tile);
    if (!fits) longest = CeilDiv(longest, 2);
  }
  result.tiles.tiles = 1;
  for (int i = 0; i < kWalkAxes; ++i) {
    result.tiles.extents[i] = axes[i].extent;
    result.tiles.tiles *=
        CeilDiv(axes[i].extent, i < kOuterAxes ? 1 : result.tiles.tile[i - kOuterAxes]);
  }
  for (size_t v = 0; v < walk.views.size(); ++v) {
    WalkView<int64_t>& view = result.views[v];
    view.offset = walk.views[v].offset;
    for (int i = 0; i < kWalkAxes; ++i) view.strides[i] = axes[i].strides[v];
  }
  return result;
}

// With n cores the last ends after (n - 1) * gap + cycles / n.
int64_t CoresFor(double cycles, const tile::Chip& chip) {
  const double best = std::sqrt(cycles / std::max(StartCycles(chip, 2), 1.0));
  return std::lround(std::clamp(best, 1.0, static_cast<double>(chip.vector_cores)));
}

int64_t ShareOf(int64_t elements, int64_t cores) {
  constexpr int64_t kLeastShare = 1024;
  return std::max(CeilDiv(elements, cores), kLeastShare);
}

int WalkRank(ir::TensorType type) {
  if (!type.ranked) return kWalkAxes;
  std::ranges::fill(type.shape, 1);
  return std::clamp(static_cast<int>(ir::StorageOf(type).shape.size()), 1, kWalkAxes);
}

}  // namespace kiln::kernels
