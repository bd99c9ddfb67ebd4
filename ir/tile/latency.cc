#include "ir/tile/latency.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "ir/storage.h"

namespace kiln::tile {

using ir::ScalarOp;

namespace {

constexpr int64_t kRepeatBytes = 256;

// Some instructions take as long for each element, however narrow it is.
int64_t ByElements(int64_t cycles, int64_t size) { return size < 4 ? 2 * cycles : cycles; }

}  // namespace

int64_t CyclesPerRepeat(const Chip& chip, ScalarOp op, int tile_sources, int64_t size) {
  if (op == ScalarOp::kExp || op == ScalarOp::kLog || op == ScalarOp::kSqrt)
    return ByElements(chip.vector_exp_cycles, size);
  if (op == ScalarOp::kDiv) return chip.vector_div_cycles;
  if (op == ScalarOp::kMulAdd && tile_sources > 2) return chip.vector_mul_add_cycles;
  return tile_sources > 1 ? chip.vector_add_cycles : chip.vector_move_cycles;
}

int64_t BinaryCycles(const Chip& chip) {
  return std::max<int64_t>(chip.vector_add_cycles, chip.ub_bank_bytes > 0 ? 2 : 1);
}

int64_t FoldCycles(const Chip& chip, bool sums, int64_t size) {
  return sums && size == 4 ? chip.vector_sum_cycles : chip.vector_reduce_cycles;
}

int64_t GatherCycles(const Chip& chip, int64_t size) {
  return ByElements(chip.vector_gather_cycles, size);
}

int64_t VectorCycles(const Chip& chip, int64_t repeats, int64_t each) {
  return CeilDiv(repeats * kRepeatBytes, chip.vector_bytes) * each;
}

int64_t VectorCycles(const Chip& chip, int64_t repeats, int64_t each,
                     const BankAccesses& operands) {
  return static_cast<int64_t>(
      std::ceil(static_cast<double>(VectorCycles(chip, repeats, 1)) *
                std::max(static_cast<double>(each), BankCycles(chip, operands, repeats))));
}

int64_t MmadCycles(const Chip& chip, ir::DType factors, int64_t m, int64_t n, int64_t k) {
  const int64_t steps =
      CeilDiv(m, kFractalRows) * CeilDiv(n, kFractalRows) * CeilDiv(k, ir::BlockElements(factors));
  return chip.cube_startup + steps * (factors == ir::DType::kF32 ? chip.cube_f32_slowdown : 1);
}

int64_t TransferCycles(const Chip& chip, double rate, int64_t bursts, int64_t burst_bytes) {
  const double each = std::max(static_cast<double>(RoundUp(burst_bytes, kOnChipAlignment)) / rate,
                               static_cast<double>(chip.burst_cycles));
  return chip.transfer_startup +
         static_cast<int64_t>(std::ceil(each * static_cast<double>(bursts)));
}

double DramBytesPerCycle(const Chip& chip) { return chip.dram_gbps * 1000 / chip.clock_mhz; }

double SustainedDramBytesPerCycle(const Chip& chip) {
  return DramBytesPerCycle(chip) * chip.dram_efficiency;
}

double StartCycles(const Chip& chip, int64_t blocks) {
  return static_cast<double>((blocks - 1) * chip.Cycles(chip.block_start_us));
}

double RateOf(const Chip& chip, Route route) {
  if (route == Route::kFromSums) return std::max(chip.global_write_rate, chip.l0c_read_rate);
  if (route == Route::kFromCore) return chip.global_write_rate;
  return chip.global_read_rate * (route == Route::kToCube ? chip.cube_read_gain : 1);
}

int64_t BurstCycles(const Chip& chip, Route route, int64_t runs, int64_t bytes, bool has_gaps) {
  const double rate = RateOf(chip, route);
  return has_gaps ? TransferCycles(chip, rate, runs, bytes)
                  : TransferCycles(chip, rate, 1, runs * bytes);
}

int64_t FeedCycles(const Chip& chip, bool to_a, int64_t bytes) {
  const double rate = to_a ? chip.l1_to_l0a_rate : chip.l1_to_l0b_rate;
  return chip.cube_startup + static_cast<int64_t>(std::ceil(static_cast<double>(bytes) / rate));
}

int64_t SumCycles(const Chip& chip, int64_t m, int64_t n) {
  return TransferCycles(
      chip, chip.l0c_read_rate, 1,
      RoundUp(m, kFractalRows) * RoundUp(n, kFractalRows) * ir::SizeOf(ir::DType::kF32));
}

}  // namespace kiln::tile
