#include "kernels/packed_matmul/tiling.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "base/status.h"
#include "ir/ops/packed_matmul.h"
#include "ir/tile/isa.h"
#include "ir/tile/latency.h"
#include "kernels/cube/cost.h"
#include "kernels/parts/formula_cost.h"
#include "kernels/parts/tile_sizes.h"

namespace kiln::kernels::packed_matmul {
namespace {

using Plan = PackedTiling<int64_t>;
using tile::kFractalRows;

int64_t Tiles(const Plan& plan) {
  return CeilDiv(plan.m, plan.tile_m) * CeilDiv(plan.n, plan.tile_n);
}

double Cycles(const Plan& plan, int64_t key, int64_t per_word, int64_t groups,
              const Context& context) {
  constexpr int64_t kMoves = 4;  // Two shifts and two casts.
  const tile::Chip& chip = context.chip;
  const auto repeats = [&](int64_t floats) {
    return CeilDiv(floats * ir::SizeOf(ir::DType::kF32), chip.vector_bytes);
  };
  const int64_t words = repeats(plan.strip / per_word * plan.tile_n);
  const int64_t runs = plan.strip / plan.run;
  const int64_t scale = key == kScalesSums
                            ? chip.Lanes() * (runs + 3) * StepCycles(chip) +
                                  2 * repeats(SumsOfStrip(plan)) * BinaryCycles(chip)
                            : (per_word + 1) * (chip.vector_startup + words * BinaryCycles(chip));
  const int64_t unpack =
      per_word * kMoves * (chip.vector_startup + words * chip.vector_move_cycles) + scale +
      kMoves * StepCycles(chip);
  const int64_t feed = tile::TransferCycles(chip, chip.global_read_rate, plan.strip,
                                            plan.tile_n * ir::SizeOf(context.output().dtype));
  const int64_t multiply =
      chip.Lanes() * std::max(feed, tile::MmadCycles(chip, context.output().dtype, plan.tile_m,
                                                     plan.tile_n, plan.strip));
  return static_cast<double>(
      (CeilDiv(Tiles(plan), groups) * CeilDiv(plan.k, chip.Lanes() * plan.strip) + 1) *
      std::max(unpack, multiply));
}

// The strips of at most this many rows. Each is whole groups, or lies within one.
std::vector<int64_t> StripsUpTo(int64_t most, int64_t group) {
  if (group > most) return {static_cast<int64_t>(std::bit_floor<uint64_t>(most))};
  const int64_t step = std::max(group, kFractalRows);
  std::vector<int64_t> strips;
  for (int64_t strip = RoundDown(most, step); strip >= step;
       strip = RoundDown(strip - std::max<int64_t>(strip / 8, 1), step))
    strips.push_back(strip);
  return strips;
}

absl::StatusOr<Tiling> Tile(const Context& context) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::PackedMatMulAttributes>(context.call.attributes));
  const tile::Chip& chip = context.chip;
  const ir::TensorType& y = context.output();
  const CubeCapacity cube = CubeCapacityOf(y.dtype, chip);
  const int64_t groups = std::min(chip.cube_cores, chip.vector_cores / chip.Lanes());
  Plan plan{
      .m = y.elements() / y.shape.back(), .n = y.shape.back(), .k = context.input(0).shape.back()};
  Plan best{};
  int64_t best_key = 0;
  double best_cycles = std::numeric_limits<double>::infinity();
  const auto consider = [&](int64_t key, int64_t m, int64_t n) {
    const PackedCapacity capacity = CapacityOf(context, settings, key);
    const int64_t most = std::min({capacity.words / n * settings.per_word(),
                                   cube.chunk / std::max(RoundUp(m, kFractalRows), n),
                                   RoundUp(plan.k, std::max(settings.group, kFractalRows))});
    plan.tile_m = m;
    plan.tile_n = n;
    plan.share = RoundUp(CeilDiv(n, chip.Lanes()), kFractalRows);
    plan.slice = cube.SliceDepth(m, n);
    if (most < kFractalRows || plan.slice == 0) return;
    for (const int64_t strip : StripsUpTo(most, settings.group)) {
      plan.strip = strip;
      plan.run = settings.group == 0 ? strip : std::min(settings.group, strip);
      if (key == kScalesSums && (SumsOfStrip(plan) / n * plan.share > capacity.sums ||
                                 cube.KeyFor(m, n) != kHalfAccumulator))
        continue;
      if (const double cycles = Cycles(plan, key, settings.per_word(), groups, context);
          cycles < best_cycles) {
        best = plan;
        best_key = key;
        best_cycles = cycles;
      }
    }
  };
  for (int64_t n = std::min(RoundUp(plan.n, kFractalRows), cube.columns); n > 0;
       n -= kFractalRows) {
    for (const int64_t m : TileSizes(plan.m, cube.accumulator / n, kFractalRows)) consider(0, m, n);
    if (plan.m <= kFractalRows) consider(kScalesSums, plan.m, n);
  }
  if (best.strip == 0) return Unsupported("no tile fits the memories of ", chip.name);
  const int64_t blocks = std::min(Tiles(best), groups);
  best.slots = kSlots * blocks * chip.Lanes();
  Tiling tiling{
      best_key, blocks, Pack(best), {best.slots * best.strip * best.tile_n * ir::SizeOf(y.dtype)}};
  if (best_key == kScalesSums)
    tiling.workspaces.push_back(best.slots * SumsOfStrip(best) * ir::SizeOf(ir::DType::kF32));
  return tiling;
}

}  // namespace

PackedCapacity CapacityOf(const Context& context, const ir::ops::PackedMatMulAttributes& settings,
                          int64_t key) {
  // A table takes two buffers as it is loaded, and may be widened. The sums of each of two strips
  // take two, and their total and its rounding one each.
  constexpr int64_t kTableBytes = 12;
  constexpr int64_t kSumBytes = 24;
  const int64_t columns = CubeCapacityOf(context.output().dtype, context.chip).columns;
  const int64_t zeros = context.has_input(3) ? 1 : 0;
  const int64_t tables = zeros + (key == kScalesSums ? context.chip.Lanes() : 1);
  const int64_t whole = RoomForTiles(context.chip, tile::Memory::kUB);
  const int64_t sums = key == kScalesSums ? RoundDown(whole / 16 / kSumBytes, kFractalRows) : 0;
  // A word takes two buffers, and so does its weight. Between them it is an i32 and an f32.
  const int64_t spread = zeros + (key == kScalesSums ? 0 : 1);
  const double scales_of_word = settings.group == 0 ? 0
                                                    : static_cast<double>(settings.per_word()) /
                                                          static_cast<double>(settings.group);
  const auto bytes =
      static_cast<double>(2 * (4 + ir::SizeOf(context.output().dtype)) + 8 + spread * 4);
  const auto room =
      static_cast<double>(whole - sums * kSumBytes - tables * kTableBytes * kFractalRows);
  const auto of_tables = static_cast<double>(tables * kTableBytes);
  const double words = std::min(room / (bytes + of_tables * scales_of_word),
                                (room - of_tables * static_cast<double>(columns)) / bytes);
  return {
      RoundDown(static_cast<int64_t>(words), kFractalRows),
      std::max(RoundUp(static_cast<int64_t>(words * scales_of_word) + 1, kFractalRows), columns),
      sums};
}

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "packed_matmul", .tile = Tile, .keys = FirstKeys<2>, .op = &ir::ops::kPackedMatMul},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::packed_matmul
