#include "kernels/vector_matmul/tiling.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "ir/ops/vector_matmul.h"
#include "ir/tile/isa.h"
#include "ir/tile/latency.h"
#include "kernels/contract.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/walk/tiling.h"

namespace kiln::kernels::vector_matmul {
namespace {

// One entry for each of kBatchAxes axes, of which those that the type lacks come first.
struct BatchAxes {
  std::array<int64_t, kBatchAxes> sizes;
  std::array<int64_t, kBatchAxes> strides;
};

BatchAxes BatchAxesOf(const ir::TensorType& type) {
  ir::Dims shape = type.shape;
  shape.insert(shape.begin(), ir::kMaxRank - shape.size(), 1);
  const ir::Dims strides = ir::DenseStrides(shape);
  BatchAxes axes{};
  for (int i = 0; i < kBatchAxes; ++i) {
    axes.sizes[i] = shape[i];
    axes.strides[i] = shape[i] == 1 ? 0 : strides[i];
  }
  return axes;
}

}  // namespace

int64_t VectorMatMulCapacity(ir::DType dtype, const tile::Chip& chip) {
  constexpr int64_t kTiles = 8;  // UB holds two tiles for each factor and for the result, the
                                 // terms, and their partial sums.
  return RoundDown(RoomForTiles(chip, tile::Memory::kUB) / kTiles / ir::SizeOf(dtype),
                   tile::kOnChipAlignment);
}

absl::StatusOr<Tiling> TileVectorMatMul(const Context& context) {
  // Deeper chunks leave room for fewer sums, and so for less reuse of each loaded factor.
  constexpr int64_t kUsualChunk = 16;
  const ir::TensorType& y = context.output();
  VectorMatMulTiling<int64_t> t{.batch = BatchAxesOf(y).sizes,
                                .a_strides = BatchAxesOf(context.input(0)).strides,
                                .b_strides = BatchAxesOf(context.input(1)).strides,
                                .m = y.shape[y.rank() - 2],
                                .k = context.input(0).shape.back(),
                                .n = y.shape.back()};
  const int64_t capacity = VectorMatMulCapacity(y.dtype, context.chip);
  const int64_t unit = AlignmentOf(y.dtype);
  const int64_t least_chunk = RoundUp(std::clamp<int64_t>(t.k, 1, kUsualChunk), unit);
  const int64_t vector_elements = context.chip.vector_bytes / ir::SizeOf(y.dtype);
  t.tile_n = Balanced(t.n, std::min(vector_elements, capacity / least_chunk), unit);
  t.tile_m = Balanced(t.m, capacity / least_chunk / t.tile_n);
  t.chunk = Balanced(t.k, capacity / t.tile_m / t.tile_n, unit);

  const int64_t tiles = ir::Product(t.batch) * CeilDiv(t.m, t.tile_m) * CeilDiv(t.n, t.tile_n);
  const double terms = static_cast<double>(y.elements()) * static_cast<double>(t.k);
  const double cycles = 2 * terms / static_cast<double>(vector_elements) *
                        static_cast<double>(BinaryCycles(context.chip));
  return Tiling{0, std::min(tiles, CoresFor(cycles, context.chip)), Pack(t)};
}

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "vector_matmul",
       .tile = TileVectorMatMul,
       .keys = FirstKeys<1>,
       .op = &ir::ops::kVectorMatMul},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::vector_matmul
