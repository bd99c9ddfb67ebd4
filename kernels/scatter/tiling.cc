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

absl::StatusOr<Tiling> Tile(const Context& context) {
  const tile::Chip& chip = context.chip;
  const ir::TensorType& x = context.input(0);
  const int64_t count = context.input(1).elements();
  const auto bytes =
      static_cast<double>((x.elements() + context.input(2).elements()) * ir::SizeOf(x.dtype));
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

bool Takes(const ir::OpCall& call) {
  return call.inputs[0].type->dtype != ir::DType::kBool || !call.attributes.contains("combination");
}

}  // namespace

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "scatter",
       .tile = Tile,
       .keys = FirstKeys<1>,
       .op = &ir::ops::kScatter,
       .takes = Takes},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::scatter
