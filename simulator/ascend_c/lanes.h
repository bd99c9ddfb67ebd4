// Which lanes a vector instruction computes, and where each lane of an operand lies.
#ifndef KILN_SIMULATOR_ASCEND_C_LANES_H_
#define KILN_SIMULATOR_ASCEND_C_LANES_H_

#include <array>
#include <cstdint>

#include "ir/tile/latency.h"
#include "simulator/ascend_c/native_core.h"

namespace kiln::simulator::ascend_c {

struct LaneSet {
  // It applies the call's mask to the register. `bits` is the width of the widest operand's type.
  LaneSet(NativeCore& core, const abi::Lanes& given, int bits);
  // All the lanes of some repeats.
  LaneSet(int bits, int64_t count)
      : lanes(kRepeatBytes * 8 / bits), repeats(count), end(lanes), last_end(lanes) {}

  bool empty() const { return repeats == 0 || end == 0; }
  int64_t EndOf(int64_t repeat) const { return repeat + 1 == repeats ? last_end : end; }
  bool Has(int64_t lane) const { return (mask[lane / 64] >> (lane % 64) & 1) != 0; }
  void ForEach(auto&& visit) const {
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
      for (int64_t lane = first; lane < EndOf(repeat); ++lane) {
        if (Has(lane)) visit(repeat, lane);
      }
    }
  }

  int64_t lanes;  // Of one repeat.
  int64_t repeats;
  std::array<uint64_t, 2> mask = {~uint64_t{0}, ~uint64_t{0}};
  // Only lanes from `first` to `end` are in the mask. The last repeat may end sooner.
  int64_t first = 0;
  int64_t end;
  int64_t last_end;
  bool has_holes = false;
};

struct LaneOperand {
  // Room for one repeat, with the slack that wide loads and stores need.
  struct alignas(64) Repeat : std::array<std::byte, kRepeatBytes + 64> {};

  LaneOperand() = default;
  LaneOperand(NativeCore& core, const abi::Strided& given, const LaneSet& set,
              int64_t alignment = 0);

  bool in_memory() const { return place.space == Space::kUB; }
  // From the operand's start.
  int64_t OffsetOf(int64_t repeat, int64_t lane) const {
    const int64_t byte = lane * bits / 8;
    return repeat * repeat_stride + byte / kBlockBytes * block_stride + byte % kBlockBytes;
  }
  ByteRange RangeOf(int64_t repeat, int64_t lane) const {
    return place.Range(OffsetOf(repeat, lane), (bits + 7) / 8);
  }
  bool IsDense(const LaneSet& set) const {
    return !in_memory() || (block_stride == kBlockBytes &&
                            (set.repeats == 1 || repeat_stride == set.lanes * bits / 8));
  }

  tile::BankAccess Banks(const LaneSet& set) const {
    const int64_t blocks = (set.end * bits + 8 * kBlockBytes - 1) / (8 * kBlockBytes);
    return {place.offset, in_memory() ? blocks : 0, block_stride, repeat_stride};
  }

  // Tells the core's instruction of it, and sets `index` for its flow.
  void Declare(NativeCore& core, Access access, const LaneSet& set);
  Taint TaintOf(Flow& flow, int64_t repeat, int64_t lane) const {
    return in_memory() ? flow.Of(index, RangeOf(repeat, lane)) : 0;
  }

  // The first `count` lanes of a repeat in a row, which may be in `room`.
  const std::byte* Load(int64_t repeat, int64_t count, Repeat& room) const;
  // Writes the lanes that are in the mask.
  void Store(const LaneSet& set, int64_t repeat, const std::byte* lanes) const;

  Place place;
  uint64_t immediate = 0;
  int64_t bits = 0;
  int64_t block_stride = 0;  // In bytes, as is the next.
  int64_t repeat_stride = 0;
  int index = -1;
};

}  // namespace kiln::simulator::ascend_c

#endif  // KILN_SIMULATOR_ASCEND_C_LANES_H_
