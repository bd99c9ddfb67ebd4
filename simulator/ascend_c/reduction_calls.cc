// The vector instructions that fold lanes.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>
#include <vector>

#include "base/arithmetic.h"
#include "simulator/ascend_c/calls.h"
#include "simulator/ascend_c/lanes.h"

namespace kiln::simulator::ascend_c {
namespace {

using abi::VectorOp;
using Over = abi::Reduce::Over;
using Result = abi::Reduce::Result;

struct Found {
  float value = 0;
  int64_t index =
      -1;  // Of a maximum or minimum. It stays negative if the mask has none of the lanes.
};

struct Reduction {
  float Rounded(float value) const {
    if (type == Type::kF32) return value;
    // A sum of halves stops at the largest one.
    constexpr float kLargest = 65504;
    uint64_t bits = 0;
    StoreNumber(type, std::isfinite(value) ? std::clamp(value, -kLargest, kLargest) : value,
                abi::Rounding::kRint, reinterpret_cast<std::byte*>(&bits), 0);
    return static_cast<float>(LoadNumber(type, reinterpret_cast<const std::byte*>(&bits), 0));
  }

  // Of equal values, the first wins.
  Found Join(const Found& a, const Found& b) const {
    if (a.index < 0 || b.index < 0) return a.index < 0 ? b : a;
    if (op == VectorOp::kAdd) return {Rounded(a.value + b.value), a.index};
    const bool better = op == VectorOp::kMax ? b.value > a.value : b.value < a.value;
    return better || (std::isnan(b.value) && !std::isnan(a.value)) ? b : a;
  }

  void Write(std::byte* to, const Found& found) const {
    if (result != Result::kIndex)
      StoreNumber(type, found.value, abi::Rounding::kRint, to,
                  result == Result::kIndexValue ? 1 : 0);
    if (result == Result::kIndex) StoreInteger(Type::kU32, found.index, to, 0);
    if (result < Result::kValue)
      StoreInteger(type, found.index, to, result == Result::kValueIndex ? 1 : 0);
  }

  int64_t OffsetOf(int64_t repeat, int64_t lane) const {
    return over == Over::kAll ? 0 : repeat * stride + lane / group * result_bytes;
  }

  // Joins each run of `count` values pairwise, into the first of the run.
  void JoinAsTrees(std::span<Found> found, int64_t count) const {
    for (int64_t step = 1; step < count; step *= 2) {
      for (int64_t i = 0; i + step < std::ssize(found); i += 2 * step)
        found[i] = Join(found[i], found[i + step]);
    }
  }

  void operator()() const {
    Found all;
    std::vector<Found> of_repeats;
    for (int64_t repeat = 0; repeat < set.repeats; ++repeat) {
      LaneOperand::Repeat room;
      std::array<float, 128> values{};
      std::array<Found, 128> found;
      LoadFloats(type, source.Load(repeat, set.EndOf(repeat), room), values.data(),
                 set.EndOf(repeat));
      for (int64_t lane = 0; lane < set.EndOf(repeat); ++lane)
        found[lane] = {values[lane], set.Has(lane) ? lane : -1};
      JoinAsTrees(std::span(found).first(set.lanes), group);
      for (int64_t lane = 0; lane < set.lanes && over != Over::kAll; lane += group) {
        if (found[lane].index >= 0) Write(target.data() + OffsetOf(repeat, lane), found[lane]);
      }
      if (over < Over::kRepeat) continue;
      found[0].index +=
          repeat * (over == Over::kAll ? source.repeat_stride / SizeOf(type) : set.lanes);
      if (repeats_form_tree) {
        of_repeats.push_back(found[0]);
      } else {
        all = Join(all, found[0]);
      }
    }
    if (repeats_form_tree) {
      JoinAsTrees(of_repeats, set.repeats);
      all = of_repeats[0];
    }
    if (over == Over::kAll) Write(target.data(), all);
    if (over >= Over::kRepeat)
      *whole = {Immediate(type, all.value).address, static_cast<uint64_t>(all.index)};
  }

  VectorOp op;
  Over over;
  Result result;
  Type type;
  LaneSet set;
  LaneOperand source;
  Place target;
  int64_t group;         // The lanes of one result.
  int64_t result_bytes;  // Of one.
  int64_t stride;        // Between the results of two repeats.
  std::array<uint64_t, 2>* whole;
  bool repeats_form_tree;  // Otherwise their results are joined in order.
};

}  // namespace

void Run(NativeCore& core, const abi::Reduce& call) {
  if (!core.Has(tile::CoreKind::kVector)) return;
  const Type type = call.source.ref.type;
  Operation& operation = core.Begin("vreduce", Pipe::kVector);
  core.NeedType("vreduce", type);
  if (call.target.ref.type != type || (call.over == Over::kPair && call.op != VectorOp::kAdd))
    core.Fail(HazardKind::kNotOnChip, core.chip.name,
              " reduces only to the source's type, and only adds pairs");
  if (call.over != Over::kAll && !core.registers.counts)
    core.NeedAtMost(call.lanes.repeats, core.launch.isa.most_repeats, "the count of repeats");
  const LaneSet set(core, call.lanes, BitsOf(type));
  if (set.empty()) return;
  const Result result = call.op == VectorOp::kAdd ? Result::kValue : call.result;
  const int64_t group = call.over == Over::kPair    ? 2
                        : call.over == Over::kBlock ? set.lanes / 8
                                                    : set.lanes;
  const int64_t bytes =
      result == Result::kIndex ? 4 : SizeOf(type) * (result == Result::kValue ? 1 : 2);
  Reduction run = {call.op,
                   call.over,
                   result,
                   type,
                   set,
                   {core, call.source, set},
                   core.Find(call.target.ref, {Space::kUB}, SizeOf(type)),
                   group,
                   bytes,
                   call.target.repeat * (set.lanes / group) * bytes,
                   &core.registers.reduction,
                   call.over == Over::kAll && call.lanes.kind != abi::Lanes::Kind::kTotal};
  const int64_t from = run.OffsetOf(0, set.first);
  const int64_t whole = call.over == Over::kAll   ? 1
                        : set.last_end == set.end ? set.repeats
                                                  : set.repeats - 1;
  const int written = core.Writes(run.target, from, run.OffsetOf(0, set.end - 1) + bytes - from,
                                  {{whole, run.stride}});
  if (call.over != Over::kAll && whole < set.repeats)
    core.Writes(run.target, whole * run.stride, run.OffsetOf(0, set.last_end - 1) + bytes);
  run.source.Declare(core, Access::kRead, set);
  operation.exact = !set.has_holes;

  const tile::Chip& chip = core.chip;
  const int64_t size = kRepeatBytes / set.lanes;
  const bool is_cheap = call.over == Over::kPair || (call.over == Over::kBlock && size == 4);
  int64_t cycles = VectorCycles(
      chip, set.repeats,
      is_cheap ? chip.vector_move_cycles : FoldCycles(chip, call.op == VectorOp::kAdd, size));
  // A maximum of many repeats takes further passes over their results.
  for (int64_t left = set.repeats;
       call.over == Over::kAll && call.op != VectorOp::kAdd && left > 1;) {
    left = CeilDiv(2 * left, set.lanes);
    cycles += chip.vector_startup + VectorCycles(chip, left, chip.vector_reduce_cycles);
  }
  core.Issue(cycles, run, [run, written](Flow& flow) {
    std::map<int64_t, Taint> taints;
    run.set.ForEach([&](int64_t repeat, int64_t lane) {
      Taint& taint = taints[run.OffsetOf(repeat, lane)];
      if (taint == 0) taint = run.source.TaintOf(flow, repeat, lane);
    });
    for (const auto& [offset, taint] : taints)
      flow.Put(written, run.target.Range(offset, run.result_bytes), taint);
  });
  // A counted sum and an index pass through the scalar unit.
  if (call.over == Over::kAll &&
      (result != Result::kValue ||
       (call.op == VectorOp::kAdd && call.lanes.kind == abi::Lanes::Kind::kTotal)))
    core.Order(Pipe::kVector, Pipe::kScalar);
}

}  // namespace kiln::simulator::ascend_c
