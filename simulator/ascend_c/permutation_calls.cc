// The vector instructions that move elements between lanes.
#include <algorithm>
#include <numeric>
#include <vector>

#include "base/arithmetic.h"
#include "simulator/ascend_c/calls.h"
#include "simulator/ascend_c/lanes.h"
#include "simulator/ascend_c/moves.h"

namespace kiln::simulator::ascend_c {
namespace {

constexpr int64_t kRecordBytes = 8;  // A sorted element: its score, and then its index.

struct Move {
  int64_t to, from, bytes;  // In UB.
};

// For an instruction that reads all its sources before it writes. The flow's operands may be any
// target and any source, as all lie in UB.
void IssueList(NativeCore& core, int64_t cycles, std::byte* ub, int written, int read,
               std::vector<Move> list) {
  const auto moves = std::make_shared<const std::vector<Move>>(std::move(list));
  core.Issue(
      cycles,
      [=] {
        std::vector<std::byte> held;
        for (const Move& move : *moves)
          held.insert(held.end(), ub + move.from, ub + move.from + move.bytes);
        for (const std::byte* next = held.data(); const Move& move : *moves) {
          std::memcpy(ub + move.to, next, move.bytes);
          next += move.bytes;
        }
      },
      [=](Flow& flow) {
        for (const Move& move : *moves)
          flow.Move(written, move.to, read, {move.from, move.from + move.bytes});
      });
}

// Lanes change places, so the target may share no byte with the source.
void CheckApart(NativeCore& core, const LaneSet& set, const LaneOperand& target,
                const ByteRange& read, auto&& is_read) {
  const ByteRange hull =
      target.place.Range(0, target.OffsetOf(set.repeats - 1, set.end - 1) + kBlockBytes);
  if (!core.sanitizes || !hull.Overlaps(read)) return;
  bool reported = false;
  set.ForEach([&](int64_t repeat, int64_t lane) {
    const ByteRange written = target.RangeOf(repeat, lane);
    if (reported || !written.Overlaps(read) || !is_read(written)) return;
    reported = true;
    core.Report(HazardKind::kOverlap,
                absl::StrCat("ub ", ToString(written), " is both in the source and in the target"),
                false);
  });
}

}  // namespace

// The calls whose addresses depend on data look at it as they are issued. That is when they run
// too, unless their pipe waits for a flag that is set later in the program.
void Run(NativeCore& core, const abi::Gather& call) {
  if (!core.Has(tile::CoreKind::kVector)) return;
  const Type type = call.target.ref.type;
  Operation& operation = core.Begin("vgather", Pipe::kVector);
  core.NeedType("vgather", type);
  const LaneSet set = call.blocks ? LaneSet(BitsOf(type), call.lanes.repeats)
                                  : LaneSet(core, call.lanes, BitsOf(type));
  if (set.empty()) return;
  LaneOperand target(core, call.target, set);
  const Place source = core.Find(call.source, {Space::kUB});
  const Place offsets = core.Find(call.offsets, {Space::kUB});
  const int64_t group = call.blocks ? set.lanes / 8 : 1;  // The lanes of one offset.
  const int64_t bytes = group * SizeOf(type);
  target.Declare(core, Access::kWrite, set);
  const int addresses =
      core.Reads(offsets, 0, ((set.repeats - 1) * set.lanes + set.last_end) / group * 4);
  struct Piece {
    int64_t to, from, number;
  };
  const auto pieces = std::make_shared<std::vector<Piece>>();
  const int64_t room = core.chip.ub_bytes - source.offset - bytes;
  ByteRange bounds = {room, 0};
  set.ForEach([&](int64_t repeat, int64_t lane) {
    if (lane % group != 0) return;
    const int64_t number = (repeat * set.lanes + lane) / group;
    const int64_t from =
        static_cast<int64_t>(call.base) + LoadInteger(Type::kU32, offsets.data(), number);
    if (from > room || from % bytes != 0)
      core.Fail(HazardKind::kBadIndex, "offset ", number, " is ", from, ", which ",
                from > room ? "lies outside ub" : absl::StrCat("is no multiple of ", bytes));
    pieces->push_back({target.OffsetOf(repeat, lane), from, number});
    bounds = {std::min(bounds.begin, from), std::max(bounds.end, from + bytes)};
  });
  const int read = core.Reads(source, bounds.begin, bounds.size());
  CheckApart(core, set, target, source.Range(bounds.begin, bounds.size()),
             [&](const ByteRange& written) {
               return std::ranges::any_of(*pieces, [&](const Piece& piece) {
                 return written.Overlaps(source.Range(piece.from, bytes));
               });
             });
  operation.exact = !set.has_holes;
  core.Issue(
      VectorCycles(core.chip, set.repeats,
                   call.blocks ? BinaryCycles(core.chip) : GatherCycles(core.chip, bytes)),
      [=] {
        for (const Piece& piece : *pieces)
          std::memmove(target.place.data() + piece.to, source.data() + piece.from, bytes);
      },
      [=](Flow& flow) {
        for (const Piece& piece : *pieces) {
          const Taint taint = std::max(flow.Of(addresses, offsets.Range(4 * piece.number, 4)),
                                       flow.Of(read, source.Range(piece.from, bytes)));
          flow.Put(target.index, target.place.Range(piece.to, bytes), taint);
        }
      });
}

void Run(NativeCore& core, abi::GatherMask& call) {
  if (!core.Has(tile::CoreKind::kVector)) return;
  const Type type = call.target.type;
  const int64_t size = SizeOf(type);
  core.Begin("vgather_mask", Pipe::kVector);
  core.NeedType("vgather_mask", type);
  Registers& registers = core.registers;
  const bool counts = call.count >= 0 || (call.count == -2 && registers.counts);
  const int64_t count = !counts           ? kRepeatBytes / size
                        : call.count >= 0 ? call.count
                                          : static_cast<int64_t>(registers.mask[0]);
  core.NeedAtMost(count, core.chip.ub_bytes, "the count of elements");
  if (call.count >= 0) registers.mask = {~uint64_t{0}, ~uint64_t{0}};
  if (call.count != -2) registers.counts = false;
  if (count == 0 || call.repeats == 0) return;
  const LaneOperand source(core, call.source, LaneSet(BitsOf(type), call.repeats));
  const Place target = core.Find(call.target, {Space::kUB});
  const bool built_in = call.pattern.ref.space == Space::kImmediate;
  const auto pattern = static_cast<int64_t>(call.pattern.ref.address);
  if (built_in && (pattern < 1 || pattern > 7))
    core.Fail(HazardKind::kNotOnChip, "the pattern is ", pattern, ", but ", core.chip.name,
              " has 1 to 7");
  const Place bits = built_in ? Place() : core.Find(call.pattern.ref, {Space::kUB});
  const int64_t bits_stride = call.pattern.repeat * kBlockBytes;
  const int read = core.Reads(source.place, 0, kBlockBytes,
                              {{CeilDiv(count * size, kBlockBytes), source.block_stride},
                               {call.repeats, source.repeat_stride}});
  if (!built_in) core.Reads(bits, 0, CeilDiv(count, 8), {{call.repeats, bits_stride}});
  std::vector<Move> moves;
  for (int64_t repeat = 0; repeat < call.repeats; ++repeat) {
    for (int64_t lane = 0; lane < count; ++lane) {
      const bool kept =
          !built_in
              ? (static_cast<unsigned>(bits.data()[repeat * bits_stride + lane / 8]) >> (lane % 8) &
                 1) != 0
          : pattern < 3 ? lane % 2 == pattern - 1
                        : pattern == 7 || lane % 4 == pattern - 3;
      if (kept)
        moves.push_back(
            {target.offset + std::ssize(moves) * size, source.RangeOf(repeat, lane).begin, size});
    }
    core.NeedAtMost(std::ssize(moves) * size, core.chip.ub_bytes, "the size of the result");
  }
  call.kept = moves.size();
  const int written = core.Writes(target, 0, std::ssize(moves) * size);
  IssueList(core,
            VectorCycles(core.chip, call.repeats * CeilDiv(count * size, kRepeatBytes),
                         core.chip.vector_gather_cycles),
            target.base, written, read, std::move(moves));
}

void Run(NativeCore& core, const abi::BroadcastBlocks& call) {
  if (!core.Has(tile::CoreKind::kVector) || call.repeats == 0) return;
  core.Begin("vbrcb", Pipe::kVector);
  core.NeedType("vbrcb", call.source.type);
  const LaneSet set(BitsOf(call.source.type), call.repeats);
  LaneOperand target(core, call.target, set);
  const Place source = core.Find(call.source, {Space::kUB});
  target.Declare(core, Access::kWrite, set);
  const int read = core.Reads(source, 0, call.repeats * 8 * SizeOf(source.type));
  CheckApart(core, set, target, source.Range(0, call.repeats * 8 * SizeOf(source.type)),
             [](const ByteRange&) { return true; });
  WithSize(SizeOf(source.type), [&](auto size) {
    IssueMoves(core, VectorCycles(core.chip, set.repeats, core.chip.vector_move_cycles),
               target.place, target.index, source, read, [=](auto&& visit) {
                 set.ForEach([&](int64_t repeat, int64_t lane) {
                   visit(target.OffsetOf(repeat, lane),
                         (repeat * 8 + lane * size / kBlockBytes) * size, size);
                 });
               });
  });
}

void Run(NativeCore& core, const abi::TransposeBlocks& call) {
  if (!core.Has(tile::CoreKind::kVector) || call.repeats == 0) return;
  constexpr int kBlocks = 16;
  const Type type = call.targets[0].type;
  const int64_t size = SizeOf(type);
  core.Begin("vtranspose", Pipe::kVector);
  core.NeedType("vtranspose", type);
  // A single repeat starts one stride on.
  const int64_t first = call.repeats == 1 ? 1 : 0;
  const int64_t run = size == 1 ? kBlockBytes / 2 : kBlockBytes;
  const auto start = [&](const abi::Ref& ref, Access access, int64_t stride, bool high) {
    const Place place = core.Find(ref, {Space::kUB});
    const int64_t from = first * stride * kBlockBytes + (size == 1 && high ? run : 0);
    core.Touches(place, access, from, run, {{call.repeats, stride * kBlockBytes}});
    return place.offset + from;
  };
  std::array<int64_t, kBlocks> targets{};
  std::array<int64_t, kBlocks> sources{};
  for (int i = 0; i < kBlocks; ++i)
    targets[i] = start(call.targets[i], Access::kWrite, call.target_stride, call.target_high);
  for (int i = 0; i < kBlocks; ++i)
    sources[i] = start(call.sources[i], Access::kRead, call.source_stride, call.source_high);
  std::vector<Move> moves;
  for (int64_t repeat = 0; repeat < call.repeats; ++repeat) {
    for (int64_t column = 0; column < run / size; ++column) {
      for (int64_t row = 0; row < kBlocks; ++row) {
        const int64_t at = (column * kBlocks + row) * size;
        moves.push_back({targets[at / run] + at % run + repeat * call.target_stride * kBlockBytes,
                         sources[row] + column * size + repeat * call.source_stride * kBlockBytes,
                         size});
      }
    }
  }
  IssueList(core, VectorCycles(core.chip, call.repeats, TransposeCycles(core.chip)),
            core.Find(call.targets[0], {Space::kUB}).base, 0, kBlocks, std::move(moves));
}

void Run(NativeCore& core, const abi::Sort32& call) {
  if (!core.Has(tile::CoreKind::kVector) || call.repeats == 0) return;
  constexpr int64_t kGroup = 32;
  const Type type = call.scores.type;
  core.Begin("vsort32", Pipe::kVector);
  core.NeedType("vsort", type);
  core.NeedAtMost(call.repeats, core.launch.isa.most_repeats, "the count of repeats");
  const Place target = core.Find(call.target, {Space::kUB});
  const Place scores = core.Find(call.scores, {Space::kUB});
  const Place indices = core.Find(call.indices, {Space::kUB});
  const int64_t count = call.repeats * kGroup;
  core.Writes(target, 0, count * kRecordBytes);
  core.Reads(scores, 0, count * SizeOf(type));
  core.Reads(indices, 0, count * 4);
  core.Issue(VectorCycles(core.chip, 2 * call.repeats, core.chip.vector_gather_cycles), [=] {
    for (int64_t start = 0; start < count; start += kGroup) {
      std::array<int64_t, kGroup> order{};
      std::iota(order.begin(), order.end(), start);
      std::ranges::stable_sort(
          order, [](long double a, long double b) { return a > b || (a != a && b == b); },
          [&](int64_t i) { return LoadNumber(type, scores.data(), i); });
      for (int64_t& record : order)
        record = LoadInteger(type, scores.data(), record) |
                 LoadInteger(Type::kU32, indices.data(), record) << 32;
      std::memcpy(target.data() + start * kRecordBytes, order.data(), sizeof order);
    }
  });
}

void Run(NativeCore& core, const abi::MergeSort& call) {
  if (!core.Has(tile::CoreKind::kVector) || call.repeats == 0) return;
  const Type type = call.target.type;
  core.Begin("vmrgsort", Pipe::kVector);
  core.NeedType("vsort", type);
  if (call.lists == 0) core.Fail(HazardKind::kNotOnChip, "validBit must be 3, 7 or 15");
  const Place target = core.Find(call.target, {Space::kUB});
  const int64_t total = std::reduce(call.lengths, call.lengths + call.lists);
  const int64_t repeats = call.lists == 4 && !call.stops_early ? call.repeats : 1;
  std::array<Place, 4> sources;
  for (int i = 0; i < call.lists; ++i) {
    core.NeedAtMost(call.lengths[i], core.launch.isa.most_runs, "a list's length");
    sources[i] = core.Find(call.sources[i], {Space::kUB}, kRecordBytes);
    core.Reads(sources[i], 0, call.lengths[i] * kRecordBytes, {{repeats, total * kRecordBytes}});
  }
  std::vector<Move> moves;
  std::array<uint64_t, 4>& taken = core.registers.merged;
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    taken = {};
    const auto head = [&](int list) {
      return sources[list].offset +
             (repeat * total + static_cast<int64_t>(taken[list])) * kRecordBytes;
    };
    const auto score = [&](int list) { return LoadNumber(type, target.base + head(list), 0); };
    for (int64_t i = 0; i < total; ++i) {
      int best = -1;
      for (int list = 0; list < call.lists; ++list) {
        if (static_cast<int64_t>(taken[list]) < call.lengths[list] &&
            (best < 0 || score(list) > score(best)))
          best = list;
      }
      moves.push_back({target.offset + std::ssize(moves) * kRecordBytes, head(best), kRecordBytes});
      if (static_cast<int64_t>(++taken[best]) == call.lengths[best] && call.stops_early) break;
    }
  }
  const int written = core.Writes(target, 0, std::ssize(moves) * kRecordBytes);
  const int64_t cycles = VectorCycles(core.chip, std::ssize(moves), 1);
  IssueList(core, cycles, target.base, written, 0, std::move(moves));
}

}  // namespace kiln::simulator::ascend_c
