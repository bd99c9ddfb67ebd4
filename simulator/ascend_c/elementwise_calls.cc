// The vector instructions that compute each lane on its own.
#include <algorithm>
#include <cstring>
#include <optional>
#include <set>
#include <utility>

#include "base/arithmetic.h"
#include "ir/tile/latency.h"
#include "simulator/ascend_c/calls.h"
#include "simulator/ascend_c/lanes.h"
#include "simulator/values/simd.h"
#include "simulator/values/vector_unit.h"

namespace kiln::simulator::ascend_c {
namespace {

using abi::Rounding;
using abi::VectorOp;
using ir::ScalarOp;
using Repeat = LaneOperand::Repeat;

struct OpRow {
  const char* mnemonic;
  ScalarOp op;  // What it computes on floats, or the main step of that. It also sets the cost.
  bool reads_target = false;
};
constexpr auto kOps = std::to_array<OpRow>({
    {"vadd", ScalarOp::kAdd},
    {"vsub", ScalarOp::kSub},
    {"vmul", ScalarOp::kMul},
    {"vdiv", ScalarOp::kDiv},
    {"vmax", ScalarOp::kMax},
    {"vmin", ScalarOp::kMin},
    {"vand", ScalarOp::kAnd},
    {"vor", ScalarOp::kOr},
    {"vnot", ScalarOp::kNot},
    {"vshl", ScalarOp::kMul},
    {"vshr", ScalarOp::kMul},
    {"vabs", ScalarOp::kAbs},
    {"vexp", ScalarOp::kExp},
    {"vln", ScalarOp::kLog},
    {"vsqrt", ScalarOp::kSqrt},
    {"vrsqrt", ScalarOp::kSqrt},
    {"vrec", ScalarOp::kAbs},
    {"vrelu", ScalarOp::kMax},
    {"vlrelu", ScalarOp::kMul},
    {"vaxpy", ScalarOp::kMulAdd, true},
    {"vmla", ScalarOp::kMulAdd, true},
    {"vmadd", ScalarOp::kMulAdd, true},
    {"vmaddrelu", ScalarOp::kMulAdd, true},
    {"vaddrelu", ScalarOp::kAdd},
    {"vsubrelu", ScalarOp::kSub},
    {"vdup", ScalarOp::kCast},
    {"vcopy", ScalarOp::kCast},
    {"vci", ScalarOp::kAdd},
    {"vconv", ScalarOp::kCast},
});
static_assert(kOps.size() == static_cast<size_t>(VectorOp::kCast) + 1);

constexpr int64_t kMostLanes = 128;
using Floats = std::array<float, kMostLanes>;

int64_t OnIntegers(VectorOp op, int64_t a, int64_t b, int bits, bool rounds) {
  switch (op) {
    case VectorOp::kAdd:
      return a + b;
    case VectorOp::kSub:
      return a - b;
    case VectorOp::kMul:
      return a * b;
    case VectorOp::kMax:
      return std::max(a, b);
    case VectorOp::kMin:
      return std::min(a, b);
    case VectorOp::kAnd:
      return a & b;
    case VectorOp::kOr:
      return a | b;
    case VectorOp::kNot:
      return ~a;
    case VectorOp::kShiftLeft:
      return b < 0 || b >= bits ? 0 : static_cast<int64_t>(static_cast<uint64_t>(a) << b);
    case VectorOp::kShiftRight:
      b = b < 0 || b > bits ? bits + 1 : b;
      return (a >> b) + (rounds && b > 0 ? a >> (b - 1) & 1 : 0);
    case VectorOp::kAddRelu:
      return std::max<int64_t>(a + b, 0);
    case VectorOp::kSubRelu:
      return std::max<int64_t>(a - b, 0);
    default:
      return std::max<int64_t>(a, 0);
  }
}

void OnFloats(VectorOp op, Floats& a, const Floats& b, const Floats& target, int64_t count) {
  const auto each = [&](auto function) {
    for (int64_t i = 0; i < count; ++i) a[i] = function(a[i], b[i]);
  };
  const bool scales_target = op == VectorOp::kFusedMulAdd || op == VectorOp::kFusedMulAddRelu;
  if (op == VectorOp::kLeakyRelu)
    return each([](float x, float slope) { return x < 0 ? x * slope : x; });
  if (op != VectorOp::kRelu && op != VectorOp::kReciprocal) {
    ApplyFloats(kOps[static_cast<size_t>(op)].op, a.data(), (scales_target ? target : b).data(),
                (scales_target ? b : target).data(), a.data(), RoundUp(count, kSimdFloats));
  }
  if (op == VectorOp::kRsqrt || op == VectorOp::kReciprocal)
    each([](float x, float) { return 1 / x; });
  if (op == VectorOp::kRelu || op == VectorOp::kAddRelu || op == VectorOp::kSubRelu ||
      op == VectorOp::kFusedMulAddRelu)
    each([](float x, float) { return x <= 0 ? 0 : x; });
}

struct ElementwiseRun {
  void operator()() const {
    if (!AtOnce()) {
      for (int64_t repeat = 0; repeat < set.repeats; ++repeat) RunRepeat(repeat);
    }
  }

  // Most instructions are on floats in a row, for which the tile programs' engine is faster.
  bool AtOnce() const {
    const auto plain = [&](const LaneOperand& x) {
      return x.bits == 0 || (IsFloat(x.place.type) && x.IsDense(set));
    };
    const auto apart = [&](const LaneOperand& x) {
      return !x.in_memory() || (x.place.offset == target.place.offset && x.bits == target.bits) ||
             !x.place.Range(0, set.repeats * x.repeat_stride)
                  .Overlaps(target.place.Range(0, set.repeats * target.repeat_stride));
    };
    const bool simple =
        op <= VectorOp::kMin || (op >= VectorOp::kAbs && op <= VectorOp::kSqrt) ||
        (op == VectorOp::kCast && rounding <= Rounding::kRint && a.bits != target.bits);
    if (!simple || set.first != 0 || set.has_holes || (set.end != set.lanes && set.repeats > 1) ||
        !plain(target) || !plain(a) || !plain(b) || !apart(a) || !apart(b))
      return false;
    Arrays arrays;
    uint64_t immediate = b.immediate;
    for (const LaneOperand* x : {&target, &a, &b}) {
      if (x->bits == 0) continue;
      const auto dtype = static_cast<ir::DType>(x->place.type);
      arrays.push_back(x->in_memory() ? Array{x->place.data(), dtype, {0, 0, 0, 1}}
                                      : Array{reinterpret_cast<std::byte*>(&immediate), dtype});
    }
    Compute(kOps[static_cast<size_t>(op)].op,
            {1, 1, 1, (set.repeats - 1) * set.lanes + set.last_end}, arrays);
    return true;
  }

  void RunRepeat(int64_t repeat) const {
    Repeat a_room, b_room, out;
    const int64_t count = set.EndOf(repeat);
    const Type from = a.place.type;
    const Type to = target.place.type;
    const std::byte* x = a.Load(repeat, count, a_room);
    const std::byte* y = b.Load(repeat, count, b_room);
    if (op == VectorOp::kDuplicate || op == VectorOp::kCopy) {
      std::memcpy(out.data(), x, count * SizeOf(to));
    } else if (op == VectorOp::kCast || op == VectorOp::kIndex) {
      out = {};
      for (int64_t i = 0; i < count; ++i) {
        long double value = LoadNumber(from, x, i);
        if (op == VectorOp::kIndex) value += repeat * set.lanes + i;
        if (op == VectorOp::kCast && from == to) value = Round(value, rounding);
        StoreNumber(to, value * scale, rounding, out.data(), i);
      }
    } else if (IsFloat(from)) {
      Floats first{}, second{}, old{};
      LoadFloats(from, x, first.data(), count);
      if (b.bits != 0) LoadFloats(from, y, second.data(), count);
      if (kOps[static_cast<size_t>(op)].reads_target)
        LoadFloats(to, target.Load(repeat, count, out), old.data(), count);
      OnFloats(op, first, second, old, count);
      if (IsFloat(to)) StoreFloats(to, first.data(), out.data(), count);
      for (int64_t i = 0; i < count && !IsFloat(to); ++i)
        StoreNumber(to, first[i], Rounding::kRint, out.data(), i);
    } else {
      for (int64_t i = 0; i < count; ++i) {
        const int64_t value =
            OnIntegers(op, LoadInteger(from, x, i), b.bits != 0 ? LoadInteger(from, y, i) : 0,
                       BitsOf(from), rounding != Rounding::kNone && IsSigned(from));
        if (from == to) StoreInteger(to, value, out.data(), i);
        if (from != to) StoreNumber(to, value, Rounding::kRint, out.data(), i);
      }
    }
    target.Store(set, repeat, out.data());
  }

  VectorOp op;
  Rounding rounding;
  float scale;
  LaneSet set;
  LaneOperand target, a, b;
};
static_assert(static_cast<ir::DType>(Type::kBF16) == ir::DType::kBF16 &&
              static_cast<ir::DType>(Type::kF16) == ir::DType::kF16);

void NeedConversion(NativeCore& core, Type from, Type to, Rounding rounding) {
  constexpr std::array kNames = {"none", "rint", "floor", "ceil", "round", "trunc", "odd"};
  const char* roundings = core.launch.isa.RoundingsOf(NameOf(from), NameOf(to));
  if (roundings == nullptr)
    core.Fail(HazardKind::kNotOnChip, core.chip.name, " has no cast from ", NameOf(from), " to ",
              NameOf(to));
  const char* name = kNames[std::min<size_t>(static_cast<size_t>(rounding), kNames.size() - 1)];
  if (!tile::Lists(roundings, name))
    core.Fail(HazardKind::kNotOnChip, core.chip.name, " casts ", NameOf(from), " to ", NameOf(to),
              " with the rounding ", roundings, ", but not ", name);
}

// For operands with strides. It gives the first lane that a repeat reads after an earlier one wrote
// it.
std::optional<std::pair<int64_t, ByteRange>> FirstStaleRead(const LaneSet& set,
                                                            const LaneOperand& target,
                                                            const LaneOperand& source) {
  const auto hull = [&](const LaneOperand& operand) {
    return operand.place.Range(0, operand.OffsetOf(set.repeats - 1, set.end - 1) + kBlockBytes);
  };
  const ByteRange whole = hull(target);
  const bool coincide = whole.begin == hull(source).begin && target.bits == source.bits &&
                        target.block_stride == source.block_stride &&
                        target.repeat_stride == source.repeat_stride;
  if (coincide || !whole.Overlaps(hull(source))) return std::nullopt;
  std::set<int64_t> written;
  for (int64_t repeat = 0; repeat < set.repeats; ++repeat) {
    for (int64_t lane = set.first; lane < set.EndOf(repeat); ++lane) {
      const ByteRange read = source.RangeOf(repeat, lane);
      if (set.Has(lane) && written.contains(read.begin)) return std::pair(repeat, read);
    }
    for (int64_t lane = set.first; lane < set.EndOf(repeat); ++lane) {
      if (set.Has(lane)) written.insert(target.RangeOf(repeat, lane).begin);
    }
  }
  return std::nullopt;
}

// A source may coincide with the target. Otherwise no repeat may read what an earlier one wrote.
void CheckOverlap(NativeCore& core, const LaneSet& set, const LaneOperand& target,
                  const LaneOperand& source) {
  if (!core.sanitizes || !source.in_memory() || set.repeats == 1) return;
  const auto report = [&](int64_t repeat, const ByteRange& read) {
    core.Report(HazardKind::kOverlap,
                absl::StrCat("repeat ", repeat, " reads ub ", ToString(read),
                             ", which an earlier repeat writes"),
                false);
  };
  if (!source.IsDense(set) || !target.IsDense(set)) {
    if (const auto stale = FirstStaleRead(set, target, source)) report(stale->first, stale->second);
    return;
  }
  for (int64_t repeat = 1; repeat < set.repeats; ++repeat) {
    const ByteRange read =
        source.place.Range(repeat * source.repeat_stride, set.EndOf(repeat) * source.bits / 8);
    if (!read.Overlaps(
            target.place.Range(0, (repeat - 1) * target.repeat_stride + set.end * target.bits / 8)))
      continue;
    return report(repeat, read);
  }
}

}  // namespace

void Run(NativeCore& core, const abi::Elementwise& call) {
  if (!core.Has(tile::CoreKind::kVector)) return;
  const OpRow& row = kOps[static_cast<size_t>(call.op)];
  const Type from = call.a.ref.type;
  const Type to = call.target.ref.type;
  Operation& operation = core.Begin(row.mnemonic, Pipe::kVector);
  if (call.op == VectorOp::kCast) {
    NeedConversion(core, from, to, call.rounding);
  } else {
    core.NeedType(row.mnemonic, from);
    if (from != to && !row.reads_target)
      NeedConversion(core, IsFloat(from) ? from : Type::kF16, to, Rounding::kRint);
  }
  const LaneSet set(core, call.lanes, std::max(BitsOf(from), BitsOf(to)));
  if (set.empty()) return;
  const bool dequantizes = call.op == VectorOp::kCast && from == Type::kI32 && to == Type::kF16;
  ElementwiseRun run = {call.op,
                        call.rounding,
                        dequantizes ? core.registers.dequant_scale : 1,
                        set,
                        {core, call.target, set},
                        {core, call.a, set}};
  const bool has_second =
      call.op <= VectorOp::kOr || call.b.ref.space != Space::kNone || row.reads_target;
  if (has_second) run.b = {core, call.b, set};
  LaneOperand old = row.reads_target ? run.target : LaneOperand();
  run.target.Declare(core, Access::kWrite, set);
  for (LaneOperand* source : {&run.a, &run.b, &old}) source->Declare(core, Access::kRead, set);
  for (const LaneOperand* source : {&run.a, &run.b}) CheckOverlap(core, set, run.target, *source);
  operation.exact = !set.has_holes;
  const int sources =
      (run.a.in_memory() ? 1 : 0) + (run.b.in_memory() ? 1 : 0) + (row.reads_target ? 1 : 0);
  const int64_t each = call.op == VectorOp::kRsqrt
                           ? core.chip.vector_move_cycles
                           : CyclesPerRepeat(core.chip, row.op, sources, kRepeatBytes / set.lanes);
  core.Issue(
      VectorCycles(core.chip, set.repeats, each,
                   {run.target.Banks(set), run.a.Banks(set), run.b.Banks(set), old.Banks(set)}),
      run, [run, old](Flow& flow) {
        run.set.ForEach([&](int64_t repeat, int64_t lane) {
          flow.Put(run.target.index, run.target.RangeOf(repeat, lane),
                   std::max({run.a.TaintOf(flow, repeat, lane), run.b.TaintOf(flow, repeat, lane),
                             old.TaintOf(flow, repeat, lane)}));
        });
      });
}

void Run(NativeCore& core, const abi::Compare& call) {
  if (!core.Has(tile::CoreKind::kVector)) return;
  const Type type = call.a.ref.type;
  core.Begin("vcmp", Pipe::kVector);
  core.NeedType(call.comparison == abi::Comparison::kEqual ? "vcmp_eq" : "vcmp", type);
  // The chip ignores the mask here, and compares whole repeats.
  const LaneSet masked(core, call.lanes, BitsOf(type));
  const bool counted = call.lanes.kind == abi::Lanes::Kind::kTotal;
  if (counted && masked.last_end != masked.lanes)
    core.Report(HazardKind::kNotOnChip,
                absl::StrCat("the count of a comparison must be a multiple of ", masked.lanes,
                             ", and the chip skips the last ", masked.last_end),
                false);
  const LaneSet set(BitsOf(type), counted ? static_cast<int64_t>(call.lanes.low) / masked.lanes
                                          : call.lanes.repeats);
  if (set.empty()) return;
  LaneOperand a(core, call.a, set);
  LaneOperand b(core, call.b, set);
  const bool to_register = call.target.space == Space::kNone;
  const Place target = to_register ? Place{.base = core.registers.comparison.data()}
                                   : core.Find(call.target, {Space::kUB});
  const int written = to_register ? -1 : core.Writes(target, 0, set.repeats * set.lanes / 8);
  a.Declare(core, Access::kRead, set);
  b.Declare(core, Access::kRead, set);
  core.Issue(
      VectorCycles(core.chip, set.repeats,
                   b.in_memory() ? BinaryCycles(core.chip) : core.chip.vector_move_cycles),
      [=, comparison = call.comparison] {
        for (int64_t repeat = 0; repeat < set.repeats; ++repeat) {
          Repeat a_room, b_room;
          const std::byte* first = a.Load(repeat, set.lanes, a_room);
          const std::byte* second = b.Load(repeat, set.lanes, b_room);
          std::array<uint64_t, 2> bits{};
          for (int64_t i = 0; i < set.lanes; ++i) {
            const long double x = LoadNumber(type, first, i);
            const long double y = LoadNumber(type, second, i);
            const std::array results = {x<y, x> y, x == y, x <= y, x >= y, x != y};
            bits[i / 64] |=
                static_cast<uint64_t>(results[static_cast<size_t>(comparison) % results.size()])
                << (i % 64);
          }
          std::memcpy(target.data() + repeat * set.lanes / 8, bits.data(), set.lanes / 8);
        }
      },
      // A byte of bits counts as defined if its first lane is, since the undefined ones are a tail.
      [=](Flow& flow) {
        set.ForEach([&](int64_t repeat, int64_t lane) {
          if (lane % 8 == 0 && written >= 0)
            flow.Put(written, target.Range((repeat * set.lanes + lane) / 8, 1),
                     std::max(a.TaintOf(flow, repeat, lane), b.TaintOf(flow, repeat, lane)));
        });
      });
}

void Run(NativeCore& core, const abi::Select& call) {
  if (!core.Has(tile::CoreKind::kVector)) return;
  const Type type = call.a.ref.type;
  Operation& operation = core.Begin("vsel", Pipe::kVector);
  core.NeedType("vsel", type);
  const LaneSet set(core, call.lanes, BitsOf(type));
  if (set.empty()) return;
  std::byte* const comparison = core.registers.comparison.data();
  const auto word = static_cast<uint64_t>(LoadInteger(Type::kU64, comparison, 0));
  LaneOperand target(core, call.target, set);
  LaneOperand a(core, call.a, set);
  LaneOperand b(
      core,
      call.b.ref.space != Space::kNone ? call.b : abi::Strided{{word, 0, Space::kImmediate, type}},
      set);
  const bool in_register = call.bits.space == Space::kNone && call.reuses_bits;
  const abi::Ref addressed = {word, 0, Space::kUB};
  const Place bits =
      in_register
          ? Place{.base = comparison}
          : core.Find(call.bits.space != Space::kNone ? call.bits : addressed, {Space::kUB});
  const int64_t step = call.reuses_bits ? 0 : set.lanes;
  target.Declare(core, Access::kWrite, set);
  a.Declare(core, Access::kRead, set);
  b.Declare(core, Access::kRead, set);
  for (const LaneOperand* source : {&a, &b}) CheckOverlap(core, set, target, *source);
  const int chooser = in_register
                          ? -1
                          : core.Reads(bits, 0,
                                       CeilDiv(std::max((set.repeats - 1) * step + set.last_end,
                                                        set.repeats > 1 ? set.end : 0),
                                               8));
  operation.exact = !set.has_holes;
  const auto takes_first = [=](int64_t repeat, int64_t lane) {
    return (static_cast<unsigned>(bits.data()[(repeat * step + lane) / 8]) >> (lane % 8) & 1) != 0;
  };
  core.Issue(
      VectorCycles(core.chip, set.repeats, BinaryCycles(core.chip)),
      [=] {
        for (int64_t repeat = 0; repeat < set.repeats; ++repeat) {
          Repeat a_room, b_room, out;
          const int64_t count = set.EndOf(repeat);
          const std::byte* first = a.Load(repeat, count, a_room);
          const std::byte* second = b.Load(repeat, count, b_room);
          for (int64_t i = 0; i < count; ++i)
            StoreInteger(type, LoadInteger(type, takes_first(repeat, i) ? first : second, i),
                         out.data(), i);
          target.Store(set, repeat, out.data());
        }
      },
      [=](Flow& flow) {
        set.ForEach([&](int64_t repeat, int64_t lane) {
          const Taint choice =
              chooser < 0 ? 0 : flow.Of(chooser, bits.Range((repeat * step + lane) / 8, 1));
          flow.Put(target.index, target.RangeOf(repeat, lane),
                   choice != 0 ? choice
                               : (takes_first(repeat, lane) ? a : b).TaintOf(flow, repeat, lane));
        });
      });
}

}  // namespace kiln::simulator::ascend_c
