#include "kernels/scatter/tiling.h"

#include <algorithm>

#include "base/status.h"
#include "ir/ops/sequential_ops.h"
#include "ir/tile/isa.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/walk/tiling.h"

namespace kiln::kernels::scatter {

int64_t Capacity(const tile::Chip& chip) {
  constexpr int64_t kBytesPerElement = 64;
  return RoundDown(RoomForTiles(chip, tile::Memory::kUB) / kBytesPerElement,
                   tile::kOnChipAlignment);
}

namespace {

template <bool kInPlace>
absl::StatusOr<Tiling> Tile(const Context& context) {
  const tile::Chip& chip = context.chip;
  const ir::TensorType& x = context.input(0);
  const int64_t count = context.input(1).elements();
  const auto bytes = static_cast<double>(
      ((kInPlace ? 0 : x.elements()) + context.input(2).elements()) * ir::SizeOf(x.dtype));
  // Each update waits for the one before it.
  constexpr double kUpdateCycles = 500;
  const int64_t cores = CoresFor(bytes / chip.global_read_rate + bytes / chip.global_write_rate +
                                     kUpdateCycles * static_cast<double>(count),
                                 chip);
  const int64_t share =
      RoundUp(std::max<int64_t>(CeilDiv(x.elements(), cores), 1), AlignmentOf(x.dtype));
  return Tiling{0, std::max<int64_t>(CeilDiv(x.elements(), share), 1),
                Pack(ScatterTiling<int64_t>{x.shape[0], x.shape[1], count, share})};
}

absl::StatusOr<Tiling> TileAppend(const Context& context) {
  const ir::TensorType& more = context.input(1);
  const auto bytes = static_cast<double>(more.elements() * ir::SizeOf(more.dtype));
  const int64_t cores = CoresFor(bytes / context.chip.global_write_rate, context.chip);
  const int64_t share =
      RoundUp(std::max<int64_t>(CeilDiv(more.elements(), cores), 1), AlignmentOf(more.dtype));
  return Tiling{0, std::max<int64_t>(CeilDiv(more.elements(), share), 1),
                Pack(AppendTiling<int64_t>{context.input(0).elements(), more.elements(), share})};
}

bool Takes(const ir::OpCall& call) {
  return call.inputs[0].type->dtype != ir::DType::kBool || !call.attributes.contains("combination");
}

}  // namespace

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "scatter",
       .tile = Tile<false>,
       .keys = FirstKeys<1>,
       .op = &ir::ops::kScatter,
       .takes = Takes},
      {.name = "scatter_into",
       .tile = Tile<true>,
       .keys = FirstKeys<1>,
       .op = &ir::ops::kScatterInto,
       .takes = Takes},
      {.name = "append", .tile = TileAppend, .keys = FirstKeys<1>, .op = &ir::ops::kAppend},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::scatter
