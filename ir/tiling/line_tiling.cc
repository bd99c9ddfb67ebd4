#include "ir/tiling/line_tiling.h"

#include <algorithm>

#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/ops/geometry.h"
#include "ir/storage.h"
#include "ir/tiling/record.h"
#include "ir/tiling/tile_sizes.h"
#include "ir/tiling/walk.h"

namespace kiln::tiling {
namespace {

// Narrower rows waste most of a transfer's time.
constexpr int64_t kGoodBurstBytes = 256;

// Axes [first, last) of the tensor make up the length.
LineTiling<int64_t> LinesOf(const ir::TensorType& type, size_t first, size_t last) {
  const ir::Dims shape = ir::StorageOf(type).shape;
  const std::span<const int64_t> axes(shape);
  return {.outer = ir::Product(axes.first(first)),
          .length = ir::Product(axes.subspan(first, last - first)),
          .inner = ir::Product(axes.subspan(last))};
}

struct LineLimits {
  LineCapacity capacity;
  int64_t alignment = 1;
  int64_t most_length = INT64_MAX;
  int64_t least_room = 1;    // A tile must have room for lines of this length too.
  bool pack_scalars = true;  // Lines whose inner size is 1 may be stored densely.
};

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

// The reduced axes that do not have size 1.
absl::StatusOr<ir::Dims> FoldedAxes(const ir::OpCall& call) {
  KILN_ASSIGN_OR_RETURN(ir::Dims axes, ir::ops::ResolveReducedAxes(call));
  const auto is_unit = [&](int64_t axis) { return call.inputs[0].type->shape[axis] == 1; };
  axes.erase(std::remove_if(axes.begin(), axes.end(), is_unit), axes.end());
  return axes;
}

// Each element is loaded and then takes this many vector steps in float32.
int64_t CoresForLines(const ir::TensorType& type, int64_t steps, const tile::Chip& chip) {
  const double each =
      static_cast<double>(ir::SizeOf(type.dtype)) / chip.global_read_rate +
      static_cast<double>(steps * ir::SizeOf(ir::DType::kF32) * chip.vector_add_cycles) /
          static_cast<double>(chip.vector_bytes);
  return CoresFor(static_cast<double>(ir::StorageElements(type)) * each, chip);
}

Tiling TileLines(const Context& context, LineTiling<int64_t> lines, int64_t steps = 8) {
  const ir::DType dtype = context.input(0).dtype;
  const int64_t cores = CoresForLines(context.input(0), steps, context.chip);
  ChooseTile(lines, {LineCapacityOf(dtype, context.chip), AlignmentOf(dtype)}, dtype, cores);
  return {lines.tile_length >= lines.length ? kWholeLines : kPartialLines,
          std::min(TilesAcross(lines), cores), Pack(lines)};
}

}  // namespace

LineCapacity LineCapacityOf(ir::DType dtype, const tile::Chip& chip) {
  constexpr int64_t kTiles =
      8;  // An input and an output twice, a widened copy, and the small ones.
  const int64_t elements = chip.ub_bytes / kTiles / std::max<int64_t>(ir::SizeOf(dtype), 4);
  return {RoundDown(elements, tile::kOnChipAlignment), RoundDown(elements / 4, AlignmentOf(dtype))};
}

bool FoldsNeighbours(const ir::OpCall& call) {
  if (call.inputs.size() < 2 || call.inputs[1].type == nullptr) return true;
  const ir::Operand& listed = call.inputs[1];
  if (listed.type->is_static() && listed.type->elements() <= 1) return true;
  const ir::TensorType& input = *call.inputs[0].type;
  if (listed.value == nullptr || !input.ranked) return false;
  const ir::Dims axes = FoldedAxes(call).value_or(ir::Dims(0));
  return std::ranges::adjacent_find(axes, [&](int64_t a, int64_t b) {
           return std::count(&input.shape[a + 1], &input.shape[b], 1) != b - a - 1;
         }) == axes.end();
}

absl::StatusOr<Tiling> TileReduce(const Context& context) {
  KILN_ASSIGN_OR_RETURN(const ir::Dims axes, FoldedAxes(context.call));
  if (!FoldsNeighbours(context.call))
    return Unsupported("the reduce kernel folds neighbouring axes only, not ",
                       ir::ShapeToString(axes));
  Tiling tiling = TileLines(context,
                            LinesOf(context.input(0), axes.empty() ? 0 : axes.front(),
                                    axes.empty() ? 0 : axes.back() + 1),
                            3);
  tiling.key = 0;
  return tiling;
}

absl::StatusOr<Tiling> TileSoftmax(const Context& context) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::SoftmaxAttributes>(context.call.attributes));
  return TileLines(context, LinesOf(context.input(0), settings.axis, settings.axis + 1));
}

absl::StatusOr<Tiling> TileNorm(const Context& context) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::NormAttributes>(context.call.attributes));
  const int rank = context.input(0).rank();
  return TileLines(context, LinesOf(context.input(0), rank - settings.axes, rank));
}

absl::StatusOr<Tiling> TileGather(const Context& context) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::AxisAttributes>(context.call.attributes));
  const ir::DType dtype = context.input(0).dtype;
  const int64_t cores = CoresForLines(context.output(), 8, context.chip);
  GatherTiling<int64_t> gather{LinesOf(context.input(0), settings.axis, settings.axis + 1)};
  LineTiling<int64_t>& out = gather.out;
  gather.limit = std::exchange(out.length, context.input(1).elements());

  // Loading whole lines pays if rows are short and a fair part of each line is wanted.
  LineLimits limits{LineCapacityOf(dtype, context.chip), AlignmentOf(dtype)};
  const int64_t least_row = out.inner == 1 ? 1 : limits.alignment;
  const bool whole = out.inner * ir::SizeOf(dtype) <= kGoodBurstBytes && gather.limit > 0 &&
                     gather.limit <= limits.capacity.tile / least_row &&
                     gather.limit / 8 <= out.length;
  if (whole) {
    limits.least_room = gather.limit;
    limits.most_length = limits.capacity.per_line;
  } else {
    limits.pack_scalars = false;
    limits.most_length = CeilDiv(out.length, CeilDiv(cores, out.outer));
  }
  ChooseTile(out, limits, dtype, cores);
  gather.source_staged = RoundUp(gather.limit * out.staged[1], limits.alignment);
  const int64_t tiles = TilesAcross(out) * CeilDiv(out.length, out.tile_length);
  return Tiling{whole ? kWholeLines : kPartialLines, std::min(tiles, cores), Pack(gather)};
}

}  // namespace kiln::tiling
