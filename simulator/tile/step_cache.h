// The checked steps of one launch's instructions. Most issues of an instruction differ only in
// their offsets, and then share their footprints and their cost.
#ifndef KILN_SIMULATOR_TILE_STEP_CACHE_H_
#define KILN_SIMULATOR_TILE_STEP_CACHE_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "simulator/machine/step.h"
#include "simulator/tile/bytecode.h"

namespace kiln::simulator {

class StepCache {
 public:
  // For an instruction with these values in its shape registers: the step that it had, or else a
  // place for one, which counts once it is kept.
  struct Slot {
    // For a vector instruction that has moved: its cycles depend on the banks that it now uses.
    void FollowBanks(const tile::Chip& chip) {
      const tile::Signature& signature = step.form->signature;
      const auto [known, is_new] =
          cycles_by_banks.try_emplace(BanksOf(chip, signature, step.issue, step.bases));
      if (is_new) known->second = CostOf(chip, signature, step.issue, step.bases).cycles;
      step.cycles = known->second;
    }

    Step step;
    absl::flat_hash_map<uint64_t, int64_t> cycles_by_banks;
    std::vector<int64_t> shape;
    bool kept = false;
  };
  Slot& Find(size_t instruction, std::span<const Register> shape, const int64_t* registers) {
    if (sets_.size() <= instruction) sets_.resize(instruction + 1);
    Set& set = sets_[instruction];
    const auto value_of = [&](Register name) { return registers[name]; };
    for (const std::unique_ptr<Slot>& slot : set.slots) {
      if (slot == nullptr) break;
      if (slot->kept &&
          std::equal(shape.begin(), shape.end(), slot->shape.begin(),
                     [&](Register name, int64_t value) { return value_of(name) == value; }))
        return *slot;
    }
    std::unique_ptr<Slot>& slot = set.slots[set.misses++ % set.slots.size()];
    if (slot == nullptr) slot = std::make_unique<Slot>();
    slot->kept = false;
    slot->shape.resize(shape.size());
    std::ranges::transform(shape, slot->shape.begin(), value_of);
    return *slot;
  }

 private:
  struct Set {
    std::array<std::unique_ptr<Slot>, 4> slots;  // Room for a whole tile and its tails.
    size_t misses = 0;
  };
  std::vector<Set> sets_;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_TILE_STEP_CACHE_H_
