#include "kernels/cube/cost.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "ir/storage.h"
#include "ir/tile/isa.h"
#include "ir/tile/latency.h"
#include "kernels/parts/formula_cost.h"

namespace kiln::kernels {
namespace {

using tile::kFractalRows;

int64_t Padded(int64_t size) { return RoundUp(size, kFractalRows); }

}  // namespace

int64_t CubeCapacity::KeyFor(int64_t m, int64_t n) const {
  return Padded(m) * Padded(n) <= Accumulator(kHalfAccumulator) ? kHalfAccumulator
                                                                : kWholeAccumulator;
}

int64_t CubeCapacity::SliceDepth(int64_t m, int64_t n) const {
  constexpr int64_t kDeepest = 256;  // A deeper slice saves nothing, and delays the first product.
  if (Padded(m) * Padded(n) > accumulator || n > columns) return 0;
  return RoundDown(std::min({slice_a / Padded(m), slice_b / Padded(n), kDeepest}), grain);
}

CubeCapacity CubeCapacityOf(ir::DType dtype, const tile::Chip& chip) {
  constexpr int64_t kColumns = 256;
  const int64_t sum_bytes = ir::SizeOf(ir::DType::kF32);
  const auto elements = [&](int64_t bytes) {
    return RoundDown(bytes / ir::SizeOf(dtype), kFractalRows * kFractalRows);
  };
  const int64_t rows =
      ir::IsFloat(dtype)
          ? 2
          : 4;  // L1 holds two copies of the bias, and for integers two of the scales.
  return {
      .chunk = elements((RoomForTiles(chip, tile::Memory::kL1) - rows * kColumns * sum_bytes) / 4),
      .slice_a = elements(chip.l0a_bytes / 2),
      .slice_b = elements(chip.l0b_bytes / 2),
      .accumulator = RoundDown(chip.l0c_bytes / sum_bytes, 2 * kFractalRows * kFractalRows),
      .columns = kColumns,
      .grain = ir::BlockElements(dtype)};
}

int64_t ChunkDepth(int64_t depth, int64_t most, int64_t slice) {
  constexpr int64_t kLeastChunks = 4;
  const int64_t wanted = RoundUp(std::max<int64_t>(depth / kLeastChunks, 1), slice);
  return std::min(wanted, most >= slice ? RoundDown(most, slice) : most);
}

bool FinishesOnVectorCores(bool has_slope, bool has_scales, const tile::Chip& chip) {
  return (has_slope || has_scales) && IsDescribed(chip);
}

ir::DType CarriedType(ir::DType factors, bool has_epilogue) {
  if (!ir::IsFloat(factors)) return ir::DType::kI32;
  return has_epilogue ? factors : ir::DType::kF32;
}

std::vector<bool> WholeTerms(const Context& context, const ir::Formula& epilogue) {
  std::vector<bool> whole;
  for (const ir::Term& term : epilogue.terms) {
    bool varies = term.kind == ir::Term::Kind::kInput &&
                  (term.input == ir::ops::kSumsInput || context.input(term.input).rank() > 1);
    for (int i = 0; i < term.arity(); ++i) varies |= whole[term.operands[i]];
    whole.push_back(varies);
  }
  return whole;
}

FinishCycles FinishCyclesOf(const Context& context, const ir::Formula& epilogue,
                            bool on_vector_cores) {
  constexpr double kFixedSteps = 8;  // Of requantising, in float32.
  const tile::Chip& chip = context.chip;
  if (!on_vector_cores && epilogue.terms.empty()) {
    // Without a fixpipe, the bias and then the sums pass through the vector pipe.
    if (chip.fixpipe) return {};
    return {.per_element = 2 * sizeof(float) / chip.l0c_read_rate};
  }
  const double alone = epilogue.terms.empty()
                           ? kFixedSteps * sizeof(float) / static_cast<double>(chip.vector_bytes)
                           : CyclesPerElement(epilogue, WholeTerms(context, epilogue), chip);
  const double steps = std::max(kFixedSteps, static_cast<double>(epilogue.terms.size()));
  return {.per_tile =
              static_cast<double>(chip.l2_latency) + steps * static_cast<double>(StepCycles(chip)),
          .per_element = alone / static_cast<double>(chip.Lanes())};
}

int64_t ExchangeElements(int64_t blocks, int64_t m, int64_t n) {
  return 2 * blocks * m * RoundUp(n, tile::kOnChipAlignment);
}

std::vector<int64_t> ExchangeBytes(const Context& context, int64_t elements) {
  if (elements == 0) return {};
  const bool has_epilogue = context.call.attributes.contains("epilogue");
  return {elements * ir::SizeOf(CarriedType(context.input(0).dtype, has_epilogue))};
}

namespace {

double CubeCycles(const CubeWork& work, int64_t blocks, bool resident, const CubeCapacity& capacity,
                  const tile::Chip& chip) {
  const int64_t load = work.a_load_cycles + (resident ? 0 : work.b_load_cycles);
  const int64_t slices = CeilDiv(work.chunk_depth, capacity.SliceDepth(work.m, work.n));
  const int64_t column_bytes = Padded(work.chunk_depth) * ir::SizeOf(work.dtype);
  const int64_t cube = tile::MmadCycles(chip, work.dtype, work.m, work.n, work.chunk_depth) +
                       (slices - 1) * chip.cube_startup;
  const int64_t feed = tile::FeedCycles(chip, true, Padded(work.m) * column_bytes) +
                       tile::FeedCycles(chip, false, Padded(work.n) * column_bytes) +
                       2 * (slices - 1) * chip.cube_startup;
  constexpr int64_t kSliceOperations = 60;
  const auto scalar = static_cast<double>(
      (work.tile_operations + work.chunks * (work.chunk_operations + slices * kSliceOperations)) *
      chip.scalar_cycles);
  const auto store = static_cast<double>(std::max(
      work.store_cycles,
      tile::TransferCycles(chip, chip.l0c_read_rate, 1,
                           Padded(work.m) * Padded(work.n) * ir::SizeOf(ir::DType::kF32))));
  const auto chunks = static_cast<double>(work.chunks);
  const double sum = chunks * static_cast<double>(std::max({cube, feed, load}));
  const bool overlaps = capacity.KeyFor(work.m, work.n) == kHalfAccumulator;
  const double finish = work.finish_cycles.per_tile +
                        work.finish_cycles.per_element * static_cast<double>(work.m * work.n);
  const double each = std::max({overlaps ? std::max(sum, store) : sum + store, finish, scalar});
  const auto later_waves = static_cast<double>(CeilDiv(work.tiles, blocks) - 1);
  const auto ramp = static_cast<double>(std::min(std::max(cube, feed), load) +
                                        (resident ? work.chunks * work.b_load_cycles : 0));
  return StartCycles(chip, blocks) + ramp + later_waves * each + std::max(sum, scalar) + store +
         finish;
}

}  // namespace

CubeLaunch PlanCubeLaunch(const CubeWork& work, const CubeCapacity& capacity,
                          const tile::Chip& chip) {
  const int64_t key = capacity.KeyFor(work.m, work.n);
  const int64_t blocks = CeilDiv(work.tiles, CeilDiv(work.tiles, chip.cube_cores));
  const CubeLaunch streamed{key, blocks, CubeCycles(work, blocks, false, capacity, chip)};
  if (work.column_tiles == 0 || work.column_tiles > chip.cube_cores ||
      work.tiles <= chip.cube_cores || work.b_elements > capacity.Resident())
    return streamed;
  // Blocks take tiles in turn. If their number is a multiple of the columns of tiles, each block
  // stays in one column.
  const int64_t fixed = RoundDown(chip.cube_cores, work.column_tiles);
  const CubeLaunch resident{key | kResidentB, fixed, CubeCycles(work, fixed, true, capacity, chip)};
  return resident.cycles < streamed.cycles ? resident : streamed;
}

}  // namespace kiln::kernels
