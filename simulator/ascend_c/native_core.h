// One core as a running Ascend C kernel sees it: its registers, and the way from its calls to the
// steps of the machine.
#ifndef KILN_SIMULATOR_ASCEND_C_NATIVE_CORE_H_
#define KILN_SIMULATOR_ASCEND_C_NATIVE_CORE_H_

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "simulator/ascend_c/elements.h"
#include "simulator/ascend_c/fiber.h"
#include "simulator/ascend_c/launch.h"
#include "simulator/ascend_c/stopwatch.h"
#include "simulator/machine/core.h"
#include "simulator/machine/operation.h"
#include "simulator/machine/scalar_cache.h"

namespace kiln::simulator::ascend_c {

using abi::Space;
using tile::ByteRange;
using tile::Pipe;

inline constexpr int64_t kBlockBytes = 32;
inline constexpr int64_t kRepeatBytes = 256;
inline constexpr int64_t kFractalBytes = 512;

// Flags with ids from here on are not the chip's. They stand for the order that the vendor's
// compiler, a unit flag or the Matmul class brings.
inline constexpr int kFirstOwnFlag = 8;

// Thrown through Kiln's own frames to end a block. It never reaches the kernel's code.
struct Stop {};

// The start of an operand, found in a memory.
struct Place {
  Space space = Space::kNone;
  Type type = Type::kU8;
  int argument = -1;
  tile::Memory memory = tile::Memory::kUB;
  int region = 0;
  int64_t offset = 0;         // From the start of the memory or allocation, as are all ranges.
  std::byte* base = nullptr;  // That start.
  bool bypasses_l2 = false;

  std::byte* data() const { return base + offset; }
  ByteRange Range(int64_t from, int64_t bytes) const {
    return {offset + from, offset + from + bytes};
  }
};

struct Registers {
  bool counts = false;  // The mask is then a count of elements.
  std::array<uint64_t, 2> mask = {~uint64_t{0}, ~uint64_t{0}};
  int atomic = 0;  // As in ApplyAtomically.
  Type atomic_type = Type::kF32;
  float dequant_scale = 1;
  abi::Ref padding, load_padding, scales;
  abi::Image image;
  uint64_t scale = 0;
  std::array<uint64_t, 3> matrices = {1};
  // Instructions write these three when they run.
  alignas(8) std::array<std::byte, 32> comparison{};
  std::array<uint64_t, 2> reduction{};
  std::array<uint64_t, 4> merged{};
};

class BufferPools;
class MatmulEngine;

class NativeCore {
 public:
  NativeCore(Launch& launch, const Job& job, int64_t block, Core& core, Fiber& fiber);

  // Every call of the kernel begins with this, and the block ends with the other.
  void BeginCall(const abi::Site& site, bool is_scalar);
  void EndBlock();

  // Whether this core has the pipe or memory. On the other kind of core of a mixed kernel, the call
  // does nothing. Otherwise the kernel's type is wrong, which is a fault.
  bool Has(tile::CoreKind kind);
  bool HasPipe(Pipe pipe) const { return chip.Has(job.core, pipe); }
  static tile::CoreKind KindOf(Space space) {
    return space == Space::kUB ? tile::CoreKind::kVector : tile::CoreKind::kCube;
  }

  template <typename... Parts>
  [[noreturn]] void Fail(HazardKind kind, const Parts&... parts) {
    Report(kind, absl::StrCat(parts...), true);
    throw Stop();
  }
  // Only the sanitizer reports a hazard that is not fatal.
  void Report(HazardKind kind, const std::string& what, bool fatal);
  // These fail with not_on_chip.
  void NeedType(const char* mnemonic, Type type);
  void NeedAtMost(int64_t value, int64_t most, const char* what);

  // The operand must lie in one of the spaces. An alignment of 0 is its memory's own.
  Place Find(const abi::Ref& ref, std::initializer_list<Space> spaces, int64_t alignment = 0);
  // The range of its tile::Memory that an on-chip space takes.
  ByteRange RangeOf(Space space) const;
  static tile::Memory MemoryOf(Space space) {
    return space > Space::kL0C ? tile::Memory::kL1 : static_cast<tile::Memory>(space);
  }

  // An instruction is begun, is told what it touches, and is then issued. `axes` repeat a run of
  // bytes, each as {count, stride}. These give the operand's index, for its flow.
  using Axes = std::initializer_list<std::pair<int64_t, int64_t>>;
  Operation& Begin(const char* mnemonic, Pipe pipe);
  int Reads(const Place& place, int64_t from, int64_t run, Axes axes = {}) {
    return Touches(place, Access::kRead, from, run, axes);
  }
  int Writes(const Place& place, int64_t from, int64_t run, Axes axes = {}) {
    return Touches(place, Access::kWrite, from, run, axes);
  }
  int Touches(Place place, Access access, int64_t from, int64_t run, Axes axes);
  void Issue(int64_t cycles, std::function<void()> execute);
  void Issue(int64_t cycles, std::function<void()> execute, auto&& trace) {
    if (sanitizes) operation_->trace = std::forward<decltype(trace)>(trace);
    Issue(cycles, std::move(execute));
  }

  void Set(Pipe from, Pipe to, int id);
  void Wait(Pipe from, Pipe to, int id);
  void Order(Pipe from, Pipe to);  // A set and its wait.
  void Barrier();
  void Barrier(Pipe pipe);
  void Signal(Pipe pipe, const Channel& channel);
  void Await(const Channel& channel);
  // Lets the other cores run.
  void Yield();
  void Expire(const Region& region);
  void SpendScalar(int64_t cycles);
  // The cycles since the first call of this; see Stopwatch.
  int64_t ReadClock();

  // `ordered` is for an access through a tensor, which the vendor's compiler can see.
  void AccessScalar(const Place& place, int64_t bytes, bool writes, bool ordered);
  // For a load or store of the kernel's own code.
  void Watch(uintptr_t address, int64_t bytes, bool writes);
  void ExpectReference(const Place& place) { reference_ = place.data(); }

  Launch& launch;
  const Job& job;
  const tile::Chip& chip;
  const int64_t index;  // Among the launch's cores of its kind.
  const bool sanitizes;
  Registers registers;
  SiteId site;
  bool cancelled = false;  // The launch is over, and a core that waits must stop.
  // The sums that a store with a unit flag may still be reading, by the id of their flag.
  std::vector<std::pair<ByteRange, int>> unit_stores;
  // The calls that use these make them.
  std::shared_ptr<BufferPools> pools;
  std::shared_ptr<MatmulEngine> matmul;

 private:
  // Scalar accesses of one line to neighbouring bytes become one step.
  struct Run {
    SiteId site;
    Place place;
    ByteRange range;
    bool writes;
    bool ordered;
    int64_t count;
  };
  // What a pipe may still be working on, as far as the scalar unit knows. These are host addresses.
  struct Pending {
    ByteRange range;
    bool writes;
  };

  // Whether the vector instruction depends on one that may still be running.
  bool NeedsBarrier(const Operation& operation);
  void Push(const Step& step);
  void PushSimple(Step::Kind kind, Pipe pipe);
  void FlushRuns();
  void CheckBounds(const Place& place, Access access, const ByteRange& bounds, bool is_load);

  Core& core_;
  Fiber& fiber_;
  abi::Site last_site_{"", 0};
  Step instruction_;
  Step simple_;
  std::shared_ptr<Operation> operation_;
  const char* mnemonic_ = nullptr;
  std::vector<Run> runs_;
  ScalarCache cached_lines_;
  EnumArray<Pipe, std::vector<Pending>> pending_;
  std::vector<Pending> computing_;  // In UB, since the last barrier of the vector pipe.
  std::unique_ptr<Stopwatch> stopwatch_;
  const std::byte* reference_ = nullptr;  // What a tensor's operator() gave last.
};

}  // namespace kiln::simulator::ascend_c

#endif  // KILN_SIMULATOR_ASCEND_C_NATIVE_CORE_H_
