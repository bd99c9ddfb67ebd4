#include "ir/tiling/copy_tiling.h"

#include <algorithm>

#include "ir/storage.h"
#include "ir/tiling/record.h"
#include "ir/tiling/tile_sizes.h"

namespace kiln::tiling {

int64_t CopyCapacity(ir::DType dtype, const tile::Chip& chip) {
  constexpr int64_t kTiles = 4;  // Two, each double-buffered.
  return RoundDown(chip.ub_bytes / kTiles, tile::kOnChipAlignment) / ir::SizeOf(dtype);
}

Tiling TilePieces(const Context& context, const std::vector<Piece>& pieces) {
  const ir::DType dtype = context.output().dtype;
  // As if it were rearranged in UB, which most copies are.
  const tile::Chip& chip = context.chip;
  const double per_byte =
      1 / chip.global_read_rate + 1 / chip.global_write_rate +
      static_cast<double>(chip.vector_gather_cycles) / static_cast<double>(chip.vector_bytes);
  const int64_t cores =
      CoresFor(static_cast<double>(ir::StorageBytes(context.output())) * per_byte, chip);
  const WalkLimits limits{.capacity = CopyCapacity(dtype, context.chip),
                          .alignment = AlignmentOf(dtype),
                          .share = ShareOf(ir::StorageElements(context.output()), cores),
                          .own_order = true};
  CopyVariant variant;
  Tiling tiling{.data = {0}};
  int64_t tiles = 0;
  for (const Piece& piece : pieces) {
    if (ir::Product(piece.walk.extents) == 0) continue;
    const TiledWalk tiled = TileWalk(piece.walk, limits);
    variant.rank = std::max(variant.rank, tiled.rank);
    variant.rearranges |= tiled.views[1].staged.back() != 1 || piece.source == Piece::kZeros;
    Append(PieceTiling<int64_t>{piece.source, tiles % cores, tiled.tiles, tiled.views[0],
                                tiled.views[1]},
           tiling.data);
    ++tiling.data[0];
    tiles += tiled.tiles.tiles;
  }
  tiling.key = variant.key();
  tiling.blocks = std::clamp<int64_t>(tiles, 1, cores);
  return tiling;
}

}  // namespace kiln::tiling
