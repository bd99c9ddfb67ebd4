#include "kernels/elementwise/tiling.h"

#include <algorithm>
#include <numeric>

#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "ir/tile/isa.h"
#include "kernels/contract.h"
#include "kernels/parts/formula_cost.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/walk/tiling.h"

namespace kiln::kernels::elementwise {

int64_t ElementwiseCapacity(const ir::Formula& formula, const tile::Chip& chip) {
  const int64_t elements = RoomForTiles(chip, tile::Memory::kUB) /
                           BytesPerElement(formula, std::vector(formula.terms.size(), true), chip);
  return std::max(RoundDown(elements, tile::kOnChipAlignment), tile::kOnChipAlignment);
}

absl::StatusOr<Tiling> TileElementwise(const Context& context) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::ElementwiseAttributes>(context.call.attributes));
  const ir::TensorType& output = context.output();
  Walk walk{.extents = ir::StorageOf(output).shape};
  walk.views.push_back({0, ir::DenseStrides(walk.extents)});
  for (const ir::Operand& input : context.call.inputs) {
    ir::Dims shape = ir::StorageOf(*input.type).shape;
    if (input.type->format != output.format) shape.push_back(1);  // One value for a channel block.
    walk.views.push_back({0, BroadcastStrides(shape, walk.extents.size())});
  }
  const int64_t elements = ir::Product(walk.extents);
  const std::vector whole(settings.formula.terms.size(), true);
  const int64_t cores = CoresFor(
      static_cast<double>(elements) * CyclesPerElement(settings.formula, whole, context.chip),
      context.chip);
  WalkLimits limits{.capacity = ElementwiseCapacity(settings.formula, context.chip),
                    .share = ShareOf(elements, cores)};
  for (const ir::Term& term : settings.formula.terms) {
    limits.alignment = std::max(limits.alignment, AlignmentOf(term.type));
  }
  const TiledWalk tiled = TileWalk(walk, limits);
  Tiling tiling{tiled.rank, std::min(tiled.tiles.tiles, cores), Pack(tiled.tiles)};
  for (const WalkView<int64_t>& view : tiled.views) Append(view, tiling.data);
  return tiling;
}

namespace {

std::vector<int64_t> ElementwiseKeys(const Context& context) {
  std::vector<int64_t> keys(WalkRank(context.output()));
  std::iota(keys.begin(), keys.end(), 1);
  return keys;
}

}  // namespace

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "elementwise",
       .tile = TileElementwise,
       .keys = ElementwiseKeys,
       .op = &ir::ops::kElementwise},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::elementwise
