// What a front end hands to a core: an instruction, a flag, a barrier, a signal or a scalar
// access.
#ifndef KILN_SIMULATOR_MACHINE_STEP_H_
#define KILN_SIMULATOR_MACHINE_STEP_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "ir/tile/cost.h"
#include "ir/tile/issue.h"

namespace kiln::simulator {

// A place in a kernel's source, such as a tile statement. Its front end can quote it.
enum class SiteId : int32_t { kNone = -1 };

// A named range of on-chip memory, such as a tile. Its front end can name it.
enum class RegionId : int32_t {};

// What all issues of one instruction have in common. It must outlive the launch.
struct Form {
  struct Operand {
    int argument = -1;  // Its index in the job, for an operand in global memory.
    // For one on chip: its region, the region's size, and whether another region overlaps it.
    RegionId region{};
    int64_t bytes = 0;
    bool shared = false;
    // For an immediate: its bytes, in the operand's type. Without them, it is the issue's offset.
    std::optional<int64_t> literal;
  };
  tile::Signature signature;
  std::array<Operand, tile::kMaxOperands> operands;
  std::optional<double> negative_slope;  // As in tile::Instruction.
  const char* mnemonic = nullptr;        // For one of the chip's own instructions.
};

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

// Which cores a signal joins. A core awaits it by its id alone, unless it goes through a mailbox.
struct Channel {
  enum class Scope : uint8_t {
    kKind,        // All cores of the sender's kind or, if `number` is not 0, that many of them.
    kVectorPair,  // The vector cores of one block.
    kBlock,       // From the cube to its vector cores, or from all of those to the cube.
    kMailbox,     // From the sender to whichever core awaits mailbox `number`.
  };
  Scope scope = Scope::kKind;
  int id = 0;
  int number = 0;
};

struct Operation;

// The pipes' queues hold this many steps in all. If they fill with no pipe able to go on, the
// scalar unit never reaches the set that would free them.
inline constexpr size_t kQueueCapacity = 4096;

// An empty instruction is no step at all, unless it awaits or sends a signal.
inline bool DoesNothing(const tile::Signature& signature, const tile::Issue& issue) {
  return IsEmpty(signature, issue) && issue.parameters[tile::Parameter::kAwait] == 0 &&
         issue.parameters[tile::Parameter::kSignal] == 0;
}

struct Step {
  enum class Kind : uint8_t {
    kInstruction,
    kSkipped,  // An instruction that failed its checks, in a job that keeps going.
    kSet,
    kWait,
    kBarrier,      // Of all pipes.
    kPipeBarrier,  // The pipe ends its earlier work before it starts more.
    kRead,         // The scalar unit reads one element of an argument, in `cycles`.
    kScalar,       // The scalar unit works for `cycles`, and does any operation.
    kSignal,       // Sent on `channel` once the pipe has ended its earlier work.
    kAwait,        // Holds the scalar unit until a signal has come.
    kExpire,       // The operation's targets hold no data from here on. Only the sanitizer cares.
  };

  Kind kind = Kind::kInstruction;
  tile::Pipe pipe = tile::Pipe::kScalar;
  SiteId site = SiteId::kNone;
  FlagId flag;
  Channel channel;

  int argument = 0;  // What a read reads. Its bytes are the first footprint.
  // The rest is for an instruction.
  const Form* form = nullptr;
  tile::Issue issue;
  // Where each operand's region or argument starts, and what the operand touches, in bytes from the
  // start of the on-chip memory or the allocation.
  std::array<int64_t, tile::kMaxOperands> bases{};
  std::array<tile::Footprint, tile::kMaxOperands> footprints;
  int64_t cycles = 0;  // These five are as in tile::Cost.
  int64_t issues = 1;
  tile::Cost::Hold hold = tile::Cost::Hold::kNothing;
  bool drains = false;
  const char* refusal = nullptr;
  bool follows_barrier = false;  // The vendor's compiler puts a barrier of its pipe before it.
  bool bypasses_l2 = false;
  // For native code, this says what the step does. The rest then serves only the timing, which
  // needs the form, the bases, the global footprint, kAtomic and the cycles.
  std::shared_ptr<const Operation> operation;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_MACHINE_STEP_H_
