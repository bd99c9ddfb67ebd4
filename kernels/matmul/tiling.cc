#include "kernels/matmul/tiling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include "ir/ops/core_ops.h"
#include "ir/storage.h"
#include "ir/tile/latency.h"
#include "kernels/contract.h"
#include "kernels/cube/cost.h"
#include "kernels/parts/tile_sizes.h"

namespace kiln::kernels::matmul {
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

// Batch axes along which B is the same become more rows of A. Returns how many remain.
int MergeBatchAxes(const Context& context, std::span<const int64_t> batch, bool transpose_a,
                   Plan& plan) {
  plan.batch.fill(1);
  int at = kBatchAxes;
  for (int i = 0; i < std::ssize(batch); ++i) {
    const int64_t size = batch.rbegin()[i];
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
  return plan.parts * ir::Product(plan.batch) * CeilDiv(plan.m, plan.tile_m) *
         CeilDiv(plan.n, plan.tile_n);
}

// The share of a factor's runs that reach into one more line of L2 than their length needs.
double StraddlingShare(const tile::Chip& chip, int64_t run, int64_t pitch) {
  const int64_t line = chip.l2_line_bytes;
  const int64_t step = std::gcd(std::gcd(run, pitch), line);
  return static_cast<double>(line - step - (-run & (line - 1))) / static_cast<double>(line);
}

int64_t LoadCycles(const tile::Chip& chip, const ir::TensorType& type, bool transposed,
                   int64_t rows, int64_t columns) {
  if (transposed) std::swap(rows, columns);
  const int64_t size = ir::SizeOf(type.dtype);
  if (type.format == ir::Format::kND) {
    const int64_t run = std::min(columns, type.shape.back()) * size;
    const double again = StraddlingShare(chip, run, type.shape.back() * size) *
                         static_cast<double>(std::min(run, chip.l2_line_bytes));
    return tile::TransferCycles(chip, chip.global_read_rate, rows, run + std::lround(again));
  }
  const int64_t block = ir::BlockElements(type.dtype);
  return tile::TransferCycles(chip, chip.global_read_rate, CeilDiv(columns, block),
                              rows * block * size);
}

CubeLaunch Estimate(const Context& context, const ir::ops::MatMulAttributes& settings,
                    const Plan& plan, const CubeCapacity& capacity, FinishCycles finish_cycles,
                    bool resident) {
  const tile::Chip& chip = context.chip;
  const int64_t chunks = std::max<int64_t>(CeilDiv(plan.part_depth, plan.chunk), 1);
  const int64_t depth = std::max<int64_t>(CeilDiv(plan.part_depth, chunks), 1);
  const int64_t rows = std::min(plan.tile_m, plan.m);
  // The last chunk may be shallower than the others.
  const auto mean = [&](int64_t cycles) {
    return cycles * std::min(depth, plan.chunk) / plan.chunk;
  };
  const CubeWork work = {
      .dtype = context.input(0).dtype,
      .tiles = Tiles(plan),
      .m = plan.tile_m,
      .n = plan.tile_n,
      .chunks = chunks,
      .chunk_depth = depth,
      .a_load_cycles =
          mean(LoadCycles(chip, context.input(0), settings.transpose_a, rows, plan.chunk)),
      .b_load_cycles =
          mean(LoadCycles(chip, context.input(1), settings.transpose_b, plan.chunk, plan.tile_n)),
      .store_cycles = tile::TransferCycles(chip, chip.global_write_rate, rows,
                                           plan.tile_n * ir::SizeOf(context.output().dtype)),
      .finish_cycles = finish_cycles,
      .tile_operations = 150,
      .chunk_operations = 50,
      .column_tiles = resident ? CeilDiv(plan.n, plan.tile_n) : 0,
      .b_elements = RoundUp(plan.k, capacity.grain) * plan.tile_n};
  const CubeLaunch launch = PlanCubeLaunch(work, capacity, chip);
  return ((launch.key & kResidentB) != 0) == resident ? launch : CubeLaunch{};
}

CubeLaunch ChooseTile(const Context& context, const ir::ops::MatMulAttributes& settings,
                      Plan& best) {
  const CubeCapacity capacity = CubeCapacityOf(context.input(0).dtype, context.chip);
  const bool one_product = best.parts == 1 && ir::Product(best.batch) == 1;
  const FinishCycles finish_cycles = FinishCyclesOf(context, settings);
  CubeLaunch chosen;
  Plan plan = best;
  const auto consider = [&](int64_t most_depth, bool resident) {
    const int64_t slice = capacity.SliceDepth(plan.tile_m, plan.tile_n);
    most_depth = RoundDown(most_depth, capacity.grain);
    if (slice == 0 || most_depth == 0) return;
    const int64_t deepest = ChunkDepth(plan.part_depth, most_depth, slice);
    // A power of two keeps the rows of a chunk within lines of L2.
    for (const int64_t chunk : {deepest, static_cast<int64_t>(std::bit_floor<uint64_t>(deepest))}) {
      plan.chunk = chunk;
      plan.slice = Balanced(chunk, slice, capacity.grain);
      const CubeLaunch launch =
          Estimate(context, settings, plan, capacity, finish_cycles, resident);
      if (launch.cycles < chosen.cycles) {
        best = plan;
        chosen = launch;
      }
      if (std::has_single_bit<uint64_t>(chunk)) break;
    }
  };
  for (const int64_t n : TileSizes(plan.n, capacity.columns, capacity.grain)) {
    for (const int64_t m : TileSizes(plan.m, capacity.accumulator / n, capacity.grain)) {
      plan.tile_m = m;
      plan.tile_n = n;
      consider(std::min(capacity.NarrowChunk() / m, capacity.WideChunk() / n), false);
      if (one_product && RoundUp(plan.k, capacity.grain) * n <= capacity.Resident())
        consider(capacity.chunk / m, true);
    }
  }
  return chosen;
}

// Fills in everything but the tile's sizes, and returns the number of batch axes.
int Describe(const Context& context, const ir::ops::MatMulAttributes& settings, Plan& plan) {
  const ir::TensorType& a = context.input(0);
  const std::span<const int64_t> shape =
      std::span(context.output().shape).subspan(settings.part_depth > 0 ? 1 : 0);
  const int64_t k = a.shape[a.rank() - (settings.transpose_a ? 2 : 1)];
  plan = {.m = shape[shape.size() - 2],
          .n = shape.back(),
          .k = k,
          .parts = settings.part_depth > 0 ? context.output().shape[0] : 1,
          .part_depth = settings.part_depth > 0 ? settings.part_depth : k,
          .a = StridesOf(a),
          .b = StridesOf(context.input(1))};
  return MergeBatchAxes(context, shape.first(shape.size() - 2), settings.transpose_a, plan);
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
  Plan plan{};
  const int batch_axes = Describe(context, settings, plan);
  const CubeLaunch launch = ChooseTile(context, settings, plan);
  plan.band =
      (launch.key & kResidentB) != 0 ? 1 : ChooseBand(plan, context.input(0).dtype, context.chip);
  if (FinishesOnVectorCores(context, settings))
    plan.exchange = ExchangeElements(launch.blocks, std::min(plan.tile_m, plan.m), plan.tile_n);
  return Tiling{MatMulVariant{batch_axes, launch.key}.key(), launch.blocks, Pack(plan),
                ExchangeBytes(context, plan.exchange)};
}

int64_t ChoosePartDepth(const Context& context) {
  const tile::Chip& chip = context.chip;
  const auto settings = ir::Decode<ir::ops::MatMulAttributes>(context.call.attributes).value();
  Plan plan{};
  Describe(context, settings, plan);
  // The factors come from DRAM whatever the split, and the sum of the parts takes two more
  // launches.
  const double floor =
      static_cast<double>(ir::StorageBytes(context.input(0)) + ir::StorageBytes(context.input(1))) /
      SustainedDramBytesPerCycle(chip);
  const auto launches = static_cast<double>(3 * chip.Cycles(chip.launch_us));
  const auto part_bytes =
      static_cast<double>(context.output().elements() * ir::SizeOf(ir::DType::kF32));
  double best_cycles = ChooseTile(context, settings, plan).cycles;
  int64_t best = 0;
  for (const int64_t parts : TileSizes(chip.cube_cores, chip.cube_cores)) {
    const double extra = launches + 2 * std::sqrt(static_cast<double>(parts) * part_bytes /
                                                  chip.global_read_rate * StartCycles(chip, 2));
    plan.part_depth = RoundUp(CeilDiv(plan.k, parts), ir::ops::kPartDepthGrain);
    if (plan.part_depth >= plan.k || floor + extra >= best_cycles) continue;
    plan.parts = CeilDiv(plan.k, plan.part_depth);
    if (const double cycles = std::max(ChooseTile(context, settings, plan).cycles, floor) + extra;
        cycles < best_cycles) {
      best = plan.part_depth;
      best_cycles = cycles;
    }
  }
  return best;
}

namespace {

std::vector<int64_t> MatMulKeys(const Context& context) {
  std::vector<int64_t> keys;
  for (int axes = context.output().ranked ? context.output().rank() - 2 : kBatchAxes; axes >= 0;
       --axes) {
    for (int64_t key = 0; key < (axes == 0 ? kCubeKeys : kResidentB); ++key)
      keys.push_back(MatMulVariant{axes, key}.key());
  }
  return keys;
}

}  // namespace

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "matmul", .tile = TileMatMul, .keys = MatMulKeys, .op = &ir::ops::kMatMul},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::matmul
