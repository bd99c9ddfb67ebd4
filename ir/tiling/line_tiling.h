// Tiling for the ops that work along one axis: reduce, softmax and gather. They see a tensor as
// [outer, length, inner], and a tile as some whole or partial lines of it.
#ifndef KILN_IR_TILING_LINE_TILING_H_
#define KILN_IR_TILING_LINE_TILING_H_

#include <array>
#include <cstdint>

#include "absl/status/statusor.h"
#include "ir/tiling/tiling.h"

namespace kiln::tiling {

template <typename T>
struct LineTiling {
  T outer, length, inner;
  T tile_outer, tile_length, tile_inner;
  // In UB, the strides of a tile's first two axes, and of the outer axis of one value for each
  // line.
  std::array<T, 2> staged;
  T per_line;

  void Fields(auto&& visit) {
    visit("outer", outer);
    visit("length", length);
    visit("inner", inner);
    visit("tile_outer", tile_outer);
    visit("tile_length", tile_length);
    visit("tile_inner", tile_inner);
    visit("staged", staged);
    visit("per_line", per_line);
  }
};

template <typename T>
struct GatherTiling {
  LineTiling<T> out;  // Its length is the number of indices.
  T limit;            // The input's length.
  T source_staged;    // In UB, the outer stride of whole lines of the input.

  void Fields(auto&& visit) {
    visit("out", out);
    visit("limit", limit);
    visit("source_staged", source_staged);
  }
};

struct LineCapacity {
  int64_t tile = 0;      // Elements.
  int64_t per_line = 0;  // Elements of a tile that has one value for each line, or each index.
};
LineCapacity LineCapacityOf(ir::DType dtype, const tile::Chip& chip);

// Whether TileReduce takes this call at every shape that its types allow: the axes that it folds
// must be neighbours, those of size 1 aside.
bool FoldsNeighbours(const ir::OpCall& call);
absl::StatusOr<Tiling> TileReduce(const Context& context);

// The keys of softmax, norm and gather. Whole lines fit in a tile, or they do not: then the first
// two read them three times, and gather fetches each index with a transfer of its own.
inline constexpr int64_t kWholeLines = 0;
inline constexpr int64_t kPartialLines = 1;

absl::StatusOr<Tiling> TileSoftmax(const Context& context);
absl::StatusOr<Tiling> TileNorm(const Context& context);
absl::StatusOr<Tiling> TileGather(const Context& context);

}  // namespace kiln::tiling

#endif  // KILN_IR_TILING_LINE_TILING_H_
