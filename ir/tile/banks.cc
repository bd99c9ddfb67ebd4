#include "ir/tile/banks.h"

#include <algorithm>
#include <bit>

namespace kiln::tile {
namespace {

// A write that meets a read stalls most repeats, by the example bank_conflict_ub.
constexpr double kClashCycles = 1.75;

// How many blocks each group has to handle. The count of a group takes a byte.
struct Load {
  // Gives the groups that the repeat touches, as bits.
  uint32_t Add(const BankAccess& operand, int64_t repeat) {
    uint32_t groups = 0;
    auto at = static_cast<uint64_t>(operand.at + repeat * operand.repeat_stride);
    for (int64_t i = operand.block_stride == 0 ? std::min<int64_t>(operand.blocks, 1)
                                               : operand.blocks;
         i > 0; --i, at += operand.block_stride) {
      const uint64_t group = at / kOnChipAlignment % kBankGroups;
      most = std::max<int>(most, ++counts[group]);
      groups |= 1U << group;
    }
    return groups;
  }

  std::array<uint8_t, kBankGroups> counts{};
  int most = 0;
};

// A repeat's results are written while the next repeat is read. Conversions, whose operands go at
// different paces, show no clash in the tables of single instructions.
double CyclesOfRepeat(const BankAccesses& operands, int64_t repeat, int64_t span) {
  const BankAccess& target = operands[0];
  Load reads;
  Load writes;
  uint32_t in_targets_banks = 0;
  for (auto source = operands.begin() + 1; source != operands.end(); ++source) {
    if (std::find(operands.begin() + 1, source, *source) != source) continue;
    const uint32_t groups = reads.Add(*source, repeat + 1);
    if ((source->at ^ target.at) < span && source->repeat_stride == target.repeat_stride)
      in_targets_banks |= groups;
  }
  const bool clashes = (writes.Add(target, repeat) & in_targets_banks) != 0;
  return std::max<double>(std::max(reads.most, writes.most), clashes ? kClashCycles : 1);
}

}  // namespace

double BankCycles(const Chip& chip, const BankAccesses& operands, int64_t repeats) {
  const int64_t span = chip.ub_bank_bytes * kBankGroups;
  if (span < kBankPeriod) return 1;
  // The pattern returns once the operands have drifted apart by whole periods.
  uint64_t drifts = kBankPeriod;
  for (const BankAccess& operand : operands) {
    if (operand.blocks > 0) drifts |= operand.repeat_stride - operands[0].repeat_stride;
  }
  const int64_t period = std::clamp<int64_t>(kBankPeriod >> std::countr_zero(drifts), 1,
                                             std::clamp<int64_t>(repeats, 1, kBankGroups));
  double cycles = 0;
  for (int64_t repeat = 0; repeat < period; ++repeat)
    cycles += CyclesOfRepeat(operands, repeat, span);
  return cycles / static_cast<double>(period);
}

}  // namespace kiln::tile
