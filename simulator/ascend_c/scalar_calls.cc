// The calls that the scalar unit carries out itself: registers, flags, signals and single elements.
#include <cstdio>
#include <cstring>

#include "absl/strings/str_format.h"
#include "simulator/ascend_c/calls.h"
#include "simulator/ascend_c/lanes.h"

namespace kiln::simulator::ascend_c {
namespace {

// These ids lie past the chip's own.
constexpr int kJoinId = 16;
constexpr int kFirstMailId = 32;

// The 128 bits of the register move like any other vector data.
void MoveComparison(NativeCore& core, const abi::Ref& ref, bool loads) {
  constexpr int64_t kBytes = 16;
  if (!core.Has(tile::CoreKind::kVector)) return;
  core.Begin("vcmp_mask", Pipe::kVector);
  const Place place = core.Find(ref, {Space::kUB});
  loads ? core.Reads(place, 0, kBytes) : core.Writes(place, 0, kBytes);
  core.Issue(VectorCycles(core.chip, 1, core.chip.vector_move_cycles),
             [=, bits = core.registers.comparison.data()] {
               std::memcpy(loads ? bits : place.data(), loads ? place.data() : bits, kBytes);
             });
}

}  // namespace

void Run(NativeCore& core, abi::Register& call) {
  using Name = abi::Register::Name;
  Registers& registers = core.registers;
  switch (call.name) {
    case Name::kMaskMode:
      registers.counts = call.values[0] != 0;
      break;
    case Name::kMask:
      registers.mask = {call.values[0], call.values[1]};
      break;
    case Name::kAtomicOp:
      registers.atomic = static_cast<int>(call.values[0]);
      break;
    case Name::kAtomicType:
      registers.atomic_type = call.ref.type;
      break;
    case Name::kDequantScale:
      std::memcpy(&registers.dequant_scale, &call.ref.address, sizeof(float));
      break;
    case Name::kPadding:
      registers.padding = call.ref;
      break;
    case Name::kLoadPadding:
      registers.load_padding = call.ref;
      break;
    case Name::kImage:
      registers.image = call.image;
      break;
    case Name::kFixpipeScalar:
      registers.scale = call.values[0];
      break;
    case Name::kFixpipeScales:
      registers.scales = call.ref;
      break;
    case Name::kFixpipeMatrices:
      registers.matrices = {call.values[0], call.values[1], call.values[2]};
      break;
    case Name::kSystemCycle: {
      constexpr double kTicksPerMicrosecond = 50;
      call.values[0] =
          static_cast<uint64_t>(core.chip.Microseconds(core.ReadClock()) * kTicksPerMicrosecond);
      break;
    }
    case Name::kScalarWork: {
      const auto count = [&](int i) {
        return static_cast<int64_t>(std::min<uint64_t>(call.values[i], uint64_t{1} << 40));
      };
      return core.SpendScalar(count(0) + count(1) * core.chip.scalar_cycles +
                              count(2) * core.chip.scalar_divide_cycles);
    }
    case Name::kLoadComparison:
    case Name::kStoreComparison:
      return MoveComparison(core, call.ref, call.name == Name::kLoadComparison);
    case Name::kReduction:
    case Name::kMerged:
      if (core.HasPipe(Pipe::kVector)) core.Order(Pipe::kVector, Pipe::kScalar);
      std::ranges::copy(
          call.name == Name::kMerged ? std::span<uint64_t>(registers.merged) : registers.reduction,
          call.values);
      break;
  }
  core.SpendScalar(core.chip.issue_cycles);
}

void Run(NativeCore& core, abi::Flag& call) {
  using Action = abi::Flag::Action;
  if (call.from == abi::Pipe::kAll && call.action == Action::kBarrier) return core.Barrier();
  if (call.from >= abi::Pipe::kAll || call.to >= abi::Pipe::kAll)
    core.Fail(HazardKind::kBadOperand, "it names no pair of pipes");
  const auto from = static_cast<Pipe>(call.from);
  const auto to = static_cast<Pipe>(call.to);
  if (call.action >= Action::kTakeId) {
    call.id = EventId(core, call.action, from, to, static_cast<int>(call.id));
    return;
  }
  // Code for both kinds of core names pipes that only the other kind has.
  if (!core.HasPipe(from) || !core.HasPipe(to)) return;
  if (from == to)
    return call.action == Action::kSet || from == Pipe::kScalar ? void() : core.Barrier(from);
  if (!core.launch.isa.HasFlag(from, to))
    core.Fail(HazardKind::kNotOnChip, core.chip.name, " has no flag from ", NameOf(from), " to ",
              NameOf(to));
  core.NeedAtMost(call.id, std::min<int64_t>(core.chip.event_ids, kFirstOwnFlag) - 1,
                  "the event id");
  call.action == Action::kSet ? core.Set(from, to, static_cast<int>(call.id))
                              : core.Wait(from, to, static_cast<int>(call.id));
}

void Run(NativeCore& core, const abi::CrossCore& call) {
  using Action = abi::CrossCore::Action;
  using Scope = Channel::Scope;
  const bool is_cube = core.job.core == tile::CoreKind::kCube;
  const auto id = static_cast<int>(call.id);
  const auto number = static_cast<int>(call.number);
  if (call.action <= Action::kWait) {
    core.NeedAtMost(call.id, core.launch.isa.signal_ids - 1, "the flag's id");
    core.NeedAtMost(call.number, 2, "the mode");
    if (call.action == Action::kWait) return core.Await({.id = id});
    const auto pipe = static_cast<Pipe>(call.pipe);
    if (call.pipe >= abi::Pipe::kAll || !core.HasPipe(pipe) || (number == 1 && is_cube) ||
        (number == 2 && core.job.lanes == 0))
      core.Fail(HazardKind::kNotOnChip, "a ", NameOf(core.job.core),
                " core of this kernel has no such pipe, or no cores to signal in mode ", number);
    return core.Signal(pipe, {static_cast<Scope>(number), id});
  }
  if (is_cube && core.job.lanes > 0 && call.action != Action::kJoinAll) return;
  core.Barrier();
  if (call.action == Action::kPost)
    return core.Signal(Pipe::kScalar, {Scope::kMailbox, kFirstMailId + id, number});
  if (call.action == Action::kCollect)
    return core.Await({Scope::kMailbox, kFirstMailId + id, number});
  // To join all cores, each cube core waits for its vector cores, joins the others, and lets them
  // go.
  const bool through_cubes = call.action == Action::kJoinAll && core.job.lanes > 0;
  if (through_cubes && !is_cube) {
    core.Signal(Pipe::kScalar, {Scope::kBlock, kJoinId + 1});
    return core.Await({.id = kJoinId + 1});
  }
  if (through_cubes) core.Await({.id = kJoinId + 1});
  core.Signal(Pipe::kScalar, {Scope::kKind, kJoinId, number});
  core.Await({.id = kJoinId});
  if (through_cubes) core.Signal(Pipe::kScalar, {Scope::kBlock, kJoinId + 1});
}

void Run(NativeCore& core, abi::Scalar& call) {
  using Action = abi::Scalar::Action;
  const Place place = core.Find(call.ref, {call.ref.space}, 1);
  call.host = place.data();
  if (call.action == Action::kAddress) return;
  if (place.space != Space::kGlobal && place.space != Space::kUB)
    core.Fail(HazardKind::kNotOnChip, "the scalar unit reaches only ub and global memory");
  if (place.space == Space::kUB && !core.Has(tile::CoreKind::kVector)) {
    call.host = place.base;
  } else if (call.action == Action::kReference) {
    core.ExpectReference(place);
  } else {
    core.AccessScalar(place, call.bytes, call.action == Action::kWrite, true);
  }
}

void Run(NativeCore& core, const abi::Dump& call) {
  if (call.ref.space < Space::kGlobal && !core.Has(NativeCore::KindOf(call.ref.space))) return;
  core.Barrier();
  core.Begin("dump", Pipe::kScalar);
  const Place place = core.Find(call.ref, {call.ref.space}, 1);
  core.Reads(place, 0, (call.count * BitsOf(place.type) + 7) / 8);
  std::string text = absl::StrCat("DumpTensor ", call.label, ", ", core.job.CoreName(core.index),
                                  ", ", NameOf(place.type), ":\n[");
  for (int64_t i = 0; i < call.count; ++i) {
    absl::StrAppend(&text,
                    i == 0                                      ? ""
                    : call.columns > 0 && i % call.columns == 0 ? ",\n "
                                                                : ", ",
                    IsFloat(place.type)
                        ? absl::StrFormat("%g", LoadNumber(place.type, place.data(), i))
                        : absl::StrFormat("%.0f", LoadNumber(place.type, place.data(), i)));
  }
  std::puts((text + "]").c_str());
}

void Run(NativeCore& core, const abi::Abort& call) { core.Fail(HazardKind::kCrash, call.message); }

}  // namespace kiln::simulator::ascend_c
