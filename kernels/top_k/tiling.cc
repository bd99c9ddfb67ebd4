#include "kernels/top_k/tiling.h"

#include <algorithm>
#include <bit>

#include "base/status.h"
#include "ir/ops/search_ops.h"
#include "ir/tile/isa.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/walk/tiling.h"

namespace kiln::kernels::top_k {

int64_t Capacity(ir::DType dtype, const tile::Chip& chip) {
  constexpr int64_t kTiles = 19;
  return static_cast<int64_t>(std::bit_floor<uint64_t>(RoomForTiles(chip, tile::Memory::kUB) /
                                                       kTiles / ir::SizeOf(KeyType(dtype))));
}

namespace {

int64_t PowerFrom(int64_t size) { return static_cast<int64_t>(std::bit_ceil<uint64_t>(size)); }

absl::StatusOr<Tiling> Tile(const Context& context) {
  // Below this, an instruction's start takes longer than its work.
  constexpr int64_t kLeastChunk = 512;
  const ir::TensorType& x = context.input(0);
  const int64_t cores = context.chip.vector_cores;
  SortTiling<int64_t> t{x.elements() / x.shape.back(), x.shape.back(),
                        context.output().shape.back()};
  if (t.length > kMostPositions)
    return Unsupported("a line has at most ", kMostPositions, " elements");
  t.padded =
      PowerFrom(std::max(t.length, std::max(AlignmentOf(x.dtype), AlignmentOf(ir::DType::kF32))));
  const int64_t all = t.lines * t.padded;
  t.chunk = std::min({std::max(PowerFrom(CeilDiv(all, cores)), kLeastChunk), PowerFrom(all),
                      Capacity(x.dtype, context.chip)});
  t.levels = std::countr_zero<uint64_t>(t.padded);
  t.chunk_levels = std::countr_zero<uint64_t>(t.chunk);
  Tiling tiling{t.padded <= t.chunk               ? kWholeLines
                : t.padded <= kMostFloatPositions ? kLongLines
                                                  : kHugeLines,
                std::min(CeilDiv(all, t.chunk), cores), Pack(t)};
  for (int64_t power = 1; power <= t.padded; power *= 2) tiling.data.push_back(power);
  return tiling;
}

bool Takes(const ir::OpCall& call) {
  const ir::TensorType& x = *call.inputs[0].type;
  return x.dtype != ir::DType::kBool && x.ranked &&
         ir::Decode<ir::ops::TopKAttributes>(call.attributes)->axis == x.rank() - 1;
}

}  // namespace

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "top_k", .tile = Tile, .keys = FirstKeys<3>, .op = &ir::ops::kTopK, .takes = Takes},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::top_k
