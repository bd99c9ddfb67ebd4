#include "kernels/running_sum/tiling.h"

#include <algorithm>

#include "base/status.h"
#include "ir/ops/definition.h"
#include "ir/ops/sequential_ops.h"
#include "ir/tile/isa.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/walk/tiling.h"

namespace kiln::kernels::running_sum {

int64_t Capacity(ir::DType dtype, const tile::Chip& chip) {
  constexpr int64_t kTiles = 12;
  return RoundDown(RoomForTiles(chip, tile::Memory::kUB) / kTiles / ir::SizeOf(SumType(dtype)),
                   tile::kOnChipAlignment);
}

namespace {

absl::StatusOr<Tiling> Tile(const Context& context) {
  const ir::TensorType& x = context.input(0);
  KILN_ASSIGN_OR_RETURN(const int axis,
                        ir::ops::ResolveAxis(context.call.inputs[1].value->ToInts()[0], x.rank()));
  const auto [outer, length, inner] = ir::ops::ViewFrom(x, axis);
  const int64_t capacity = Capacity(x.dtype, context.chip);
  const int64_t alignment = std::max(AlignmentOf(x.dtype), AlignmentOf(SumType(x.dtype)));
  const double cycles_each = x.dtype == ir::DType::kI64 ? 100 : 1;
  const int64_t cores = CoresFor(static_cast<double>(x.elements()) * cycles_each, context.chip);

  ScanTiling<int64_t> t{outer, length, inner};
  t.step = inner == 1 ? 1 : Balanced(CeilDiv(inner, CeilDiv(cores, outer)), capacity, alignment);
  t.tile_inner = std::min(t.step, inner);
  t.tile_length = Balanced(length, capacity / t.step, inner == 1 ? alignment : 1);
  t.pitch = t.tile_length * t.step;
  t.tile_outer = Balanced(CeilDiv(outer, cores), capacity / t.pitch);
  const int64_t tiles = CeilDiv(outer, t.tile_outer) * CeilDiv(inner, t.tile_inner);
  return Tiling{0, std::min(tiles, cores), Pack(t)};
}

}  // namespace

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "running_sum", .tile = Tile, .keys = FirstKeys<1>, .op = &ir::ops::kRunningSum},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::running_sum
