#include "kernels/dynamic_quantize/tiling.h"

#include <algorithm>

#include "base/status.h"
#include "ir/ops/quantization_ops.h"
#include "ir/tile/isa.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/walk/tiling.h"

namespace kiln::kernels::dynamic_quantize {

int64_t Capacity(const tile::Chip& chip) {
  constexpr int64_t kBytesPerElement = 32;
  return RoundDown(RoomForTiles(chip, tile::Memory::kUB) / kBytesPerElement,
                   tile::kOnChipAlignment);
}

namespace {

absl::StatusOr<Tiling> Tile(const Context& context) {
  constexpr double kCyclesPerElement = 0.3;
  const int64_t elements = context.input(0).elements();
  const int64_t cores = CoresFor(static_cast<double>(elements) * kCyclesPerElement, context.chip);
  const int64_t share =
      RoundUp(std::max<int64_t>(CeilDiv(elements, cores), 1), tile::kOnChipAlignment);
  const int64_t blocks = std::max<int64_t>(CeilDiv(elements, share), 1);
  return Tiling{0, blocks, Pack(QuantizeTiling<int64_t>{elements, share, blocks})};
}

}  // namespace

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "dynamic_quantize",
       .tile = Tile,
       .keys = FirstKeys<1>,
       .op = &ir::ops::kDynamicQuantize},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::dynamic_quantize
