#include "kernels/nonzero/tiling.h"

#include <algorithm>

#include "base/status.h"
#include "ir/ops/search_ops.h"
#include "ir/tile/isa.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/walk/tiling.h"

namespace kiln::kernels::nonzero {

int64_t Capacity(const tile::Chip& chip) {
  constexpr int64_t kBytesPerElement = 72;
  return RoundDown(RoomForTiles(chip, tile::Memory::kUB) / kBytesPerElement,
                   tile::kOnChipAlignment);
}

namespace {

absl::StatusOr<Tiling> Tile(const Context& context) {
  const ir::TensorType& x = context.input(0);
  if (x.elements() > INT32_MAX) return Unsupported("it takes at most ", INT32_MAX, " elements");
  constexpr double kCyclesToLook = 3;
  constexpr double kCyclesToWrite = 3;
  const int64_t cores =
      CoresFor(kCyclesToLook * static_cast<double>(x.elements()) +
                   kCyclesToWrite * static_cast<double>(context.output().elements()),
               context.chip);
  const int64_t share = std::max<int64_t>(CeilDiv(x.elements(), cores), 1);
  Tiling tiling{
      0, std::max<int64_t>(CeilDiv(x.elements(), share), 1),
      Pack(NonZeroTiling<int64_t>{x.elements(), share, context.output().shape[1], x.rank()})};
  const ir::Dims strides = ir::DenseStrides(x.shape);
  for (int axis = 0; axis < x.rank(); ++axis)
    tiling.data.insert(tiling.data.end(), {x.shape[axis], strides[axis]});
  return tiling;
}

}  // namespace

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "nonzero", .tile = Tile, .keys = FirstKeys<1>, .op = &ir::ops::kNonZero},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::nonzero
