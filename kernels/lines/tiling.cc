#include "kernels/lines/tiling.h"

#include <algorithm>

#include "ir/storage.h"
#include "ir/tile/isa.h"
#include "ir/tile/latency.h"
#include "kernels/contract.h"
#include "kernels/parts/tile_sizes.h"
#include "kernels/walk/tiling.h"

namespace kiln::kernels {

LineTiling<int64_t> LinesOf(const ir::TensorType& type, size_t first, size_t last) {
  const ir::Dims shape = ir::StorageOf(type).shape;
  const std::span<const int64_t> axes(shape);
  return {.outer = ir::Product(axes.first(first)),
          .length = ir::Product(axes.subspan(first, last - first)),
          .inner = ir::Product(axes.subspan(last))};
}

void ChooseTile(LineTiling<int64_t>& lines, const LineLimits& limits, ir::DType dtype,
                int64_t cores) {
  const LineCapacity& capacity = limits.capacity;
  const int64_t length = std::max(std::min(lines.length, limits.most_length), limits.least_room);
  const bool packed = lines.inner == 1 && limits.pack_scalars;
  int64_t row = 1;
  if (!packed) {
    const int64_t good = kGoodBurstBytes / ir::SizeOf(dtype);
    const int64_t even = CeilDiv(lines.outer * lines.inner, cores);
    const int64_t wanted = std::max(std::min(capacity.tile / length, even), good);
    row = Balanced(lines.inner,
                   std::min({wanted, capacity.per_line, capacity.tile / limits.least_room}),
                   limits.alignment);
  }
  const int64_t step = packed ? limits.alignment : 1;
  const int64_t padded_length =
      Balanced(lines.length, std::min(capacity.tile / row, limits.most_length), step);
  lines.tile_inner = std::min(row, lines.inner);
  lines.tile_length = std::clamp<int64_t>(lines.length, 1, padded_length);
  lines.staged = {padded_length * row, row};
  lines.per_line = row;

  const int64_t line_elements = std::max(padded_length, RoundUp(limits.least_room, step)) * row;
  const int64_t across = CeilDiv(lines.inner, lines.tile_inner);
  const int64_t share = ShareOf(lines.outer * across * line_elements, cores);
  lines.tile_outer =
      Balanced(lines.outer, std::min({capacity.tile / line_elements, capacity.per_line / row,
                                      CeilDiv(share, line_elements)}));
}

int64_t TilesAcross(const LineTiling<int64_t>& lines) {
  return CeilDiv(lines.outer, lines.tile_outer) * CeilDiv(lines.inner, lines.tile_inner);
}

int64_t CoresForLines(const ir::TensorType& type, int64_t steps, const tile::Chip& chip) {
  // The vector unit has no 64-bit integers, so the scalar unit takes those one by one.
  if (type.dtype == ir::DType::kI64) {
    return CoresFor(
        static_cast<double>(ir::StorageElements(type) * steps * chip.scalar_access_cycles), chip);
  }
  const double each =
      static_cast<double>(ir::SizeOf(type.dtype)) / chip.global_read_rate +
      static_cast<double>(steps * ir::SizeOf(ir::DType::kF32) * BinaryCycles(chip)) /
          static_cast<double>(chip.vector_bytes);
  return CoresFor(static_cast<double>(ir::StorageElements(type)) * each, chip);
}

Tiling TileLines(const Context& context, LineTiling<int64_t> lines, int64_t steps) {
  const ir::DType dtype = context.input(0).dtype;
  const int64_t cores = CoresForLines(context.input(0), steps, context.chip);
  ChooseTile(lines, {LineCapacityOf(dtype, context.chip), AlignmentOf(dtype)}, dtype, cores);
  return {lines.tile_length >= lines.length ? kWholeLines : kPartialLines,
          std::min(TilesAcross(lines), cores), Pack(lines)};
}

LineCapacity LineCapacityOf(ir::DType dtype, const tile::Chip& chip) {
  constexpr int64_t kTiles = 8;  // Two inputs, two outputs, a float32 copy and the per-line tiles.
  const int64_t elements =
      RoomForTiles(chip, tile::Memory::kUB) / kTiles / std::max<int64_t>(ir::SizeOf(dtype), 4);
  return {RoundDown(elements, tile::kOnChipAlignment), RoundDown(elements / 4, AlignmentOf(dtype))};
}

}  // namespace kiln::kernels
