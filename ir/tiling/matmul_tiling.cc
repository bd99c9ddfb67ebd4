#include "ir/tiling/matmul_tiling.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "ir/tile/latency.h"
#include "ir/tiling/cube_cost.h"
#include "ir/tiling/record.h"
#include "ir/tiling/tile_sizes.h"

namespace kiln::tiling {
namespace {

using Plan = MatMulTiling<int64_t>;

MatrixStrides<int64_t> StridesOf(const ir::TensorType& type) {
  const ir::Storage storage = ir::StorageOf(type);
  const ir::StorageAxis& columns = storage.axes.back();
  return {storage.axes[type.rank() - 2].outer_stride,
          columns.block == 1 ? ir::BlockElements(type.dtype) : columns.outer_stride};
}

// A factor's stride along a leading axis of the output, which is counted from the last.
int64_t BatchStride(const ir::TensorType& type, int from_last) {
  const int axis = type.rank() - 3 - from_last;
  return axis < 0 || type.shape[axis] == 1 ? 0 : ir::StorageOf(type).axes[axis].outer_stride;
}

// Gives the number of batch axes that remain. Those that share B become more rows of A.
int MergeBatchAxes(const Context& context, bool transpose_a, Plan& plan) {
  const ir::TensorType& output = context.output();
  plan.batch.fill(1);
  int at = kBatchAxes;
  for (int i = 0; i < output.rank() - 2; ++i) {
    const int64_t size = output.shape[output.rank() - 3 - i];
    const int64_t a = BatchStride(context.input(0), i);
    const int64_t b = BatchStride(context.input(1), i);
    if (size == 1) continue;
    if (at == kBatchAxes && b == 0 && !transpose_a && a == plan.m * plan.a.row) {
      plan.m *= size;
    } else if (at < kBatchAxes && a == plan.a.batch[at] * plan.batch[at] &&
               b == plan.b.batch[at] * plan.batch[at]) {
      plan.batch[at] *= size;
    } else {
      plan.batch[--at] = size;
      plan.a.batch[at] = a;
      plan.b.batch[at] = b;
    }
  }
  return kBatchAxes - at;
}

int64_t Tiles(const Plan& plan) {
  return ir::Product(plan.batch) * CeilDiv(plan.m, plan.tile_m) * CeilDiv(plan.n, plan.tile_n);
}

int64_t LoadCycles(const tile::Chip& chip, const ir::TensorType& type, bool transposed,
                   int64_t rows, int64_t columns) {
  if (transposed) std::swap(rows, columns);
  const int64_t size = ir::SizeOf(type.dtype);
  if (type.format == ir::Format::kND) {
    return tile::TransferCycles(chip, chip.global_read_rate, rows, columns * size);
  }
  const int64_t block = ir::BlockElements(type.dtype);
  return tile::TransferCycles(chip, chip.global_read_rate, CeilDiv(columns, block),
                              rows * block * size);
}

void ChooseTile(const Context& context, const ir::ops::MatMulAttributes& settings,
                const CubeCapacity& capacity, Plan& best) {
  const tile::Chip& chip = context.chip;
  const ir::DType dtype = context.input(0).dtype;
  double best_cycles = std::numeric_limits<double>::infinity();
  Plan plan = best;
  for (const int64_t n : TileSizes(plan.n, capacity.columns, capacity.grain)) {
    for (const int64_t m : TileSizes(plan.m, capacity.accumulator / n, capacity.grain)) {
      const int64_t most_depth = RoundDown(capacity.chunk / std::max(m, n), capacity.grain);
      plan.tile_m = m;
      plan.tile_n = n;
      plan.slice = capacity.SliceDepth(m, n);
      if (plan.slice == 0 || most_depth == 0) continue;
      plan.chunk = ChunkDepth(plan.k, most_depth, plan.slice);
      const int64_t chunks = std::max<int64_t>(CeilDiv(plan.k, plan.chunk), 1);
      const int64_t depth = std::max<int64_t>(CeilDiv(plan.k, chunks), 1);
      const int64_t rows = std::min(m, plan.m);
      const double cycles =
          CubeCycles({dtype, Tiles(plan), m, n, chunks, depth,
                      LoadCycles(chip, context.input(0), settings.transpose_a, rows, depth) +
                          LoadCycles(chip, context.input(1), settings.transpose_b, depth, n),
                      tile::TransferCycles(chip, chip.global_write_rate, rows,
                                           n * ir::SizeOf(context.output().dtype))},
                     capacity, chip);
      if (cycles < best_cycles) {
        best = plan;
        best_cycles = cycles;
      }
    }
  }
}

// One wave of tiles reads least if it covers a square of the result. A band also should stay in L2
// while B streams past it.
int64_t ChooseBand(const Plan& plan, ir::DType dtype, const tile::Chip& chip) {
  const auto square = static_cast<int64_t>(std::lround(std::sqrt(
      static_cast<double>(chip.cube_cores * plan.tile_n) / static_cast<double>(plan.tile_m))));
  const int64_t row_bytes = plan.tile_m * std::max<int64_t>(plan.k, 1) * ir::SizeOf(dtype);
  const int64_t resident = std::min(chip.l2_bytes / 4 / row_bytes, chip.cube_cores);
  return Balanced(CeilDiv(plan.m, plan.tile_m), std::max(square, resident));
}

}  // namespace

absl::StatusOr<Tiling> TileMatMul(const Context& context) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::MatMulAttributes>(context.call.attributes));
  const ir::TensorType& a = context.input(0);
  const ir::TensorType& output = context.output();
  Plan plan{.m = output.shape[output.rank() - 2],
            .n = output.shape.back(),
            .k = a.shape[a.rank() - (settings.transpose_a ? 2 : 1)],
            .a = StridesOf(a),
            .b = StridesOf(context.input(1))};
  const int batch_axes = MergeBatchAxes(context, settings.transpose_a, plan);
  const CubeCapacity capacity = CubeCapacityOf(a.dtype, context.chip);
  ChooseTile(context, settings, capacity, plan);
  plan.band = ChooseBand(plan, a.dtype, context.chip);
  return Tiling{MatMulVariant{batch_axes, capacity.KeyFor(plan.tile_m, plan.tile_n)}.key(),
                std::min(Tiles(plan), context.chip.cube_cores), Pack(plan)};
}

}  // namespace kiln::tiling
