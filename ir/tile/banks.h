// Conflicts between UB's banks. Neighbouring blocks of 32 bytes lie in neighbouring groups, of
// which there are 16. A group gives one block and takes one in a cycle, but not both in the same
// bank.
#ifndef KILN_IR_TILE_BANKS_H_
#define KILN_IR_TILE_BANKS_H_

#include <array>
#include <cstdint>

#include "ir/tile/chip.h"

namespace kiln::tile {

inline constexpr int64_t kBankGroups = 16;
// Addresses that are this far apart lie in the same group.
inline constexpr int64_t kBankPeriod = kBankGroups * kOnChipAlignment;

// What a vector instruction touches of one operand. Addresses and strides are in bytes.
struct BankAccess {
  int64_t at = 0;
  int64_t blocks = 0;  // One repeat touches this many, or none if the operand is not in UB.
  int64_t block_stride = kOnChipAlignment;
  int64_t repeat_stride = 0;

  friend bool operator==(const BankAccess&, const BankAccess&) = default;
};

// The target comes first.
using BankAccesses = std::array<BankAccess, 4>;

// The mean cycles that a repeat takes to read and write these. An operand counts as lying in the
// banks in which it starts.
double BankCycles(const Chip& chip, const BankAccesses& operands, int64_t repeats);

// The lowest address in the same bank, and as far into a block.
inline int64_t StartOfBank(const Chip& chip, int64_t address) {
  const int64_t span = chip.ub_bank_bytes * kBankGroups;
  return span < kBankPeriod ? address % kOnChipAlignment
                            : (address & -span) + address % kBankPeriod;
}

}  // namespace kiln::tile

#endif  // KILN_IR_TILE_BANKS_H_
