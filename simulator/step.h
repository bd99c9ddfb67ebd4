// One thing that a core's scalar unit hands to a pipe.
#ifndef KILN_SIMULATOR_STEP_H_
#define KILN_SIMULATOR_STEP_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "ir/tile/issue.h"
#include "simulator/bytecode.h"

namespace kiln::simulator {

struct FlagId {
  tile::Pipe from = tile::Pipe::kScalar;
  tile::Pipe to = tile::Pipe::kScalar;
  int id = 0;

  static constexpr int kCount =
      kEnumCount<tile::Pipe> * kEnumCount<tile::Pipe> * tile::kMaxEventIds;
  int index() const {
    return (static_cast<int>(from) * kEnumCount<tile::Pipe> + static_cast<int>(to)) *
               tile::kMaxEventIds +
           id;
  }
  std::string ToString() const {
    return absl::StrCat("flag ", NameOf(from), " -> ", NameOf(to), " id ", id);
  }
};

// The pipes' queues hold this many steps in all. If they fill with no pipe able to go on, the
// scalar unit never reaches the set that would free them.
inline constexpr size_t kQueueCapacity = 4096;

struct Step {
  // kSkipped is an instruction that failed its checks, in a job that keeps going.
  enum class Kind : uint8_t { kInstruction, kSkipped, kSet, kWait, kBarrier, kRead };

  Kind kind = Kind::kInstruction;
  tile::Pipe pipe = tile::Pipe::kScalar;
  const tile::Statement* statement = nullptr;
  FlagId flag;

  // The rest is for an instruction, except that a read has a footprint.
  const DecodedInstruction* decoded = nullptr;
  tile::Issue issue;
  // Where each operand's tile or argument starts, and what the operand touches, in bytes from the
  // start of the on-chip memory or the allocation.
  std::array<int64_t, tile::kMaxOperands> bases{};
  std::array<tile::Footprint, tile::kMaxOperands> footprints;
  int64_t cycles = 0;  // See tile::PipeCycles.
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_STEP_H_
