#include "kernels/rotary/tiling.h"

#include <algorithm>
#include <numeric>

#include "base/status.h"
#include "ir/ops/fused_ops.h"
#include "ir/tile/isa.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/walk/tiling.h"

namespace kiln::kernels::rotary {

int64_t Capacity(const tile::Chip& chip) {
  // Six tiles are loaded and two stored, each with two buffers and perhaps a wide copy.
  constexpr int64_t kBytesPerElement = 84;
  return RoundDown(RoomForTiles(chip, tile::Memory::kUB) / kBytesPerElement,
                   tile::kOnChipAlignment);
}

namespace {

absl::StatusOr<Tiling> Tile(const Context& context) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::RotaryAttributes>(context.call.attributes));
  const ir::TensorType& y = context.output();
  const int64_t half = y.shape.back() / 2;
  Walk walk{.extents = y.shape};
  walk.extents.back() = half;
  const ir::Dims stored = BroadcastStrides(context.input(0).shape, y.rank());
  ir::Dims turned;
  for (const int64_t axis : settings.perm) turned.push_back(stored[axis]);
  walk.views = {{0, ir::DenseStrides(y.shape)},
                {0, turned},
                {0, BroadcastStrides(context.input(1).shape, y.rank())},
                {0, BroadcastStrides(context.input(2).shape, y.rank())}};

  constexpr double kCyclesPerElement = 0.5;
  const int64_t cores =
      CoresFor(static_cast<double>(y.elements()) * kCyclesPerElement, context.chip);
  const TiledWalk tiled = TileWalk(walk, {.capacity = Capacity(context.chip),
                                          .alignment = AlignmentOf(ir::DType::kF16),
                                          .share = ShareOf(y.elements() / 2, cores)});
  Tiling tiling{tiled.rank, std::min(tiled.tiles.tiles, cores), Pack(tiled.tiles)};
  for (const WalkView<int64_t>& view : tiled.views) Append(view, tiling.data);
  Append(RotaryTiling<int64_t>{half, context.input(1).shape.back() - half,
                               context.input(2).shape.back() - half},
         tiling.data);
  return tiling;
}

std::vector<int64_t> Keys(const Context& context) {
  std::vector<int64_t> keys(WalkRank(context.output()));
  std::iota(keys.begin(), keys.end(), 1);
  return keys;
}

}  // namespace

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "rotary", .tile = Tile, .keys = Keys, .op = &ir::ops::kRotary},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::rotary
