// Tiling for attention. A tile is some queries of one head; it meets the keys a tile at a time.
#ifndef KILN_KERNELS_ATTENTION_TILING_H_
#define KILN_KERNELS_ATTENTION_TILING_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "kernels/contract.h"
#include "kernels/cube/cost.h"

namespace kiln::kernels::attention {

// Where a tensor's elements lie.
template <typename T>
struct HeadStrides {
  T batch, head, row, column;
  T group;  // How many heads of the result share one of this tensor.
  void Fields(auto&& visit) {
    visit("batch", batch);
    visit("head", head);
    visit("row", row);
    visit("column", column);
    visit("group", group);
  }
};

template <typename T>
struct AttentionTiling {
  T batch, heads, queries, keys, depth, width;
  T tile_m, tile_n;
  T pitch;      // Of the rows of scores and of results, in UB and in the workspace.
  T slice;      // The depth of one product on the cube.
  T exchanges;  // How many tiles of tile_m by pitch each kind of workspace holds: two for each
                // block.
  HeadStrides<T> q, k, v, y, mask;
  T length_stride, offset_stride;
  HeadStrides<T> shown;
  // 1, or 0 if the queries of a tile are one position's, from the heads of a group.
  T query_step;
  T merged_rows;  // The rows that a vector core merges at once.
  T parts;        // How many blocks share the keys of one tile.
  void Fields(auto&& visit) {
    visit("batch", batch);
    visit("heads", heads);
    visit("queries", queries);
    visit("keys", keys);
    visit("depth", depth);
    visit("width", width);
    visit("tile_m", tile_m);
    visit("tile_n", tile_n);
    visit("pitch", pitch);
    visit("slice", slice);
    visit("exchanges", exchanges);
    visit("q", q);
    visit("k", k);
    visit("v", v);
    visit("y", y);
    visit("mask", mask);
    visit("length_stride", length_stride);
    visit("offset_stride", offset_stride);
    visit("shown", shown);
    visit("query_step", query_step);
    visit("merged_rows", merged_rows);
    visit("parts", parts);
  }
};

// The key of the variant for several parts. Each leaves its results in a workspace, and once all
// have, the vector cores share the work of merging them.
inline constexpr int64_t kSplitKeys = 1;

// The floats that a part leaves for that: its sums, and each row's peak and total.
template <typename T>
T PartElements(const AttentionTiling<T>& t) {
  return t.tile_m * (t.pitch + 2);
}

// The most queries, and keys, in a tile.
inline constexpr int64_t kAttentionSide = 128;

// The kernel has four kinds of chunk in L1, and two accumulators.
CubeCapacity AttentionCubeCapacity(ir::DType dtype, const tile::Chip& chip);

// The elements of each tile in UB. Masks, a softcap and merging need more tiles, and so smaller
// ones.
int64_t AttentionVectorCapacity(const Context& context, bool split);

// Whether the kernel has a tile for heads with queries of size `depth` and values of size `width`.
bool AttentionFits(int64_t depth, int64_t width, ir::DType dtype, const tile::Chip& chip);

// Tiles, and so the number of blocks, are chosen for the longest of the valid lengths.
absl::StatusOr<Tiling> TileAttention(const Context& context);
int64_t MaxAttentionWorkspace(const Context& context);

std::span<const Function> Tilings();

}  // namespace kiln::kernels::attention

#endif  // KILN_KERNELS_ATTENTION_TILING_H_
