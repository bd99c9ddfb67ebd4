#include "kernels/few_channels/tiling.h"

#include <algorithm>

#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "ir/tile/isa.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/walk/tiling.h"

namespace kiln::kernels::few_channels {

int64_t Capacity(ir::DType dtype, const tile::Chip& chip) {
  constexpr int64_t kTiles = 6;
  const int64_t pixel_bytes = ir::BlockElements(dtype) * std::max<int64_t>(ir::SizeOf(dtype), 2);
  return std::max(RoundDown(RoomForTiles(chip, tile::Memory::kUB) / kTiles / pixel_bytes,
                            tile::kOnChipAlignment),
                  tile::kOnChipAlignment);
}

namespace {

absl::StatusOr<Tiling> Tile(const Context& context) {
  const ir::TensorType& x = context.input(0);
  PackTiling<int64_t> t{x.shape[0], x.shape[2] * x.shape[3], x.shape[1]};
  const int64_t cores = CoresFor(
      static_cast<double>(2 * ir::StorageBytes(context.output())) / context.chip.global_write_rate,
      context.chip);
  t.tile = Balanced(CeilDiv(t.pixels, CeilDiv(cores, t.images)), Capacity(x.dtype, context.chip),
                    tile::kOnChipAlignment);
  return Tiling{0, std::min(t.images * CeilDiv(t.pixels, t.tile), cores), Pack(t)};
}

bool Takes(const ir::OpCall& call) {
  const ir::TensorType& x = *call.inputs[0].type;
  return ir::Decode<ir::ops::RelayoutAttributes>(call.attributes)->format == ir::Format::kNC1HWC0 &&
         x.rank() == 4 && x.shape[1] > 0 && x.shape[1] < ir::BlockElements(x.dtype) &&
         (ir::IsFloat(x.dtype) || x.dtype == ir::DType::kI8);
}

}  // namespace

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "few_channels",
       .tile = Tile,
       .keys = FirstKeys<1>,
       .op = &ir::ops::kRelayout,
       .takes = Takes},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::few_channels
