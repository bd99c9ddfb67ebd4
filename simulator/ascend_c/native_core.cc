#include "simulator/ascend_c/native_core.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "simulator/machine/checks.h"

namespace kiln::simulator::ascend_c {
namespace {

// The timing needs a few dozen bytes for each step, so this bounds the memory of an endless loop.
constexpr int64_t kMostSteps = 30'000'000;
constexpr size_t kMostRuns = 6;
constexpr size_t kMostPending = 32;

const char* NameOf(Space space) {
  constexpr std::array kNames = {"ub",
                                 "l1",
                                 "l0a",
                                 "l0b",
                                 "l0c",
                                 "the bias table",
                                 "the table of scales",
                                 "global memory",
                                 "a scalar",
                                 "no memory"};
  return kNames[static_cast<size_t>(space)];
}

ByteRange HostRange(const Place& place, const ByteRange& range) {
  const auto base = static_cast<int64_t>(reinterpret_cast<uintptr_t>(place.base));
  return {base + range.begin, base + range.end};
}

}  // namespace

NativeCore::NativeCore(Launch& launch, const Job& job, int64_t block, Core& core, Fiber& fiber)
    : launch(launch),
      job(job),
      chip(launch.chip),
      index(block),
      sanitizes(core.skipped_hazards() != nullptr),
      site(launch.SiteOf(abi::Site("", 0))),
      core_(core),
      fiber_(fiber) {}

void NativeCore::BeginCall(const abi::Site& at, bool is_scalar) {
  if (!is_scalar) FlushRuns();
  if (at.line != last_site_.line || at.file != last_site_.file) site = launch.SiteOf(at);
  last_site_ = at;
  instruction_.pipe = Pipe::kScalar;
}

void NativeCore::EndBlock() {
  FlushRuns();
  for (const auto& [range, id] : std::exchange(unit_stores, {}))
    Wait(Pipe::kFixpipe, Pipe::kCube, id);
}

bool NativeCore::Has(tile::CoreKind kind) {
  if (job.core == kind || job.lanes > 0) return job.core == kind;
  Fail(HazardKind::kNotOnChip, "it needs a ", NameOf(kind),
       " core, but the kernel's type has none");
}

void NativeCore::Report(HazardKind kind, const std::string& what, bool fatal) {
  if (!fatal && (!sanitizes || !core_.skipped_hazards()->IsNew(kind, site))) return;
  const Hazard hazard = HazardAt(kind, job, index, {.pipe = instruction_.pipe, .site = site}, what);
  if (fatal) return core_.Fail(hazard);
  core_.skipped_hazards()->Add(hazard);
}

void NativeCore::NeedType(const char* mnemonic, Type type) {
  bool& allowed = launch.allowed[{mnemonic, type}];
  if (allowed) return;
  const char* types = launch.isa.TypesOf(mnemonic);
  allowed = tile::Lists(types, NameOf(type));
  if (!allowed)
    Fail(HazardKind::kNotOnChip, chip.name, " has no ", mnemonic, " for ", NameOf(type),
         ", only for ", types);
}

void NativeCore::NeedAtMost(int64_t value, int64_t most, const char* what) {
  if (value < 0 || value > most)
    Fail(HazardKind::kNotOnChip, what, " is ", value, ", but ", chip.name, " takes 0 to ", most);
}

ByteRange NativeCore::RangeOf(Space space) const {
  const int64_t bias_end = chip.l1_bytes + launch.isa.bias_table_bytes;
  if (space == Space::kBias) return {chip.l1_bytes, bias_end};
  if (space == Space::kScales) return {bias_end, bias_end + launch.isa.scale_table_bytes};
  return {0, chip.Capacity(MemoryOf(space))};
}

Place NativeCore::Find(const abi::Ref& ref, std::initializer_list<Space> spaces,
                       int64_t alignment) {
  if (ref.space == Space::kNone)
    Fail(HazardKind::kBadOperand, "it uses a LocalTensor that has been given no buffer");
  if (std::ranges::count(spaces, ref.space) == 0)
    Fail(HazardKind::kNotOnChip, "an operand lies in ", NameOf(ref.space),
         ", where it needs one in ", NameOf(*spaces.begin()));
  Place place = {ref.space, ref.type};
  if (ref.space == Space::kGlobal) {
    place.argument = launch.BufferAt(ref.address);
    if (place.argument < 0)
      Fail(HazardKind::kOutOfBounds, "it uses the address 0x", absl::Hex(ref.address),
           ", which lies in no allocation of global memory");
    place.base = launch.buffers[place.argument].data;
    place.bypasses_l2 = ref.bypasses_l2;
    place.offset = static_cast<int64_t>(ref.address - reinterpret_cast<uintptr_t>(place.base));
    return place;
  }
  place.memory = MemoryOf(ref.space);
  place.base = core_.scratchpads()[place.memory];
  place.region = ref.region >= 0 && ref.region < launch.regions() ? ref.region : 0;
  const ByteRange room = RangeOf(ref.space);
  const uint64_t within = ref.address - reinterpret_cast<uintptr_t>(place.base);
  place.offset =
      within <= static_cast<uint64_t>(room.end)
          ? static_cast<int64_t>(within)
          : room.begin + static_cast<int64_t>(std::min<uint64_t>(ref.address, UINT32_MAX));
  if (alignment == 0) alignment = launch.isa.alignment[place.memory];
  if (place.offset % alignment != 0) {
    Report(HazardKind::kMisaligned,
           absl::StrCat("an operand starts at ", NameOf(ref.space), " ", place.offset - room.begin,
                        ", in ", launch.NameOfRegion(place.region),
                        ", but must start at a multiple of ", alignment, " bytes"),
           !sanitizes);
    if (!sanitizes) throw Stop();
  }
  return place;
}

void NativeCore::CheckBounds(const Place& place, Access access, const ByteRange& bounds,
                             bool is_load) {
  if (place.argument >= 0) {
    const Buffer& buffer = launch.buffers[place.argument];
    if (!buffer.writable && access != Access::kRead)
      Fail(HazardKind::kOutOfBounds, "it writes ", buffer.name, ", which is an input");
    if (bounds.begin >= buffer.begin &&
        bounds.end <= (is_load ? buffer.readable_bytes : buffer.bytes))
      return;
    const bool fatal = !sanitizes || bounds.begin < 0 || bounds.end > buffer.readable_bytes;
    Report(HazardKind::kOutOfBounds,
           absl::StrCat("it ", VerbOf(access), " ", job.DescribeBytes(place.argument, bounds),
                        ", which lies at ", ToString({0, buffer.bytes - buffer.begin})),
           fatal);
    if (fatal) throw Stop();
    return;
  }
  const ByteRange room = RangeOf(place.space);
  const Region& region = launch.region(place.region);
  const auto within = [&](const ByteRange& outer) {
    return bounds.begin >= outer.begin && bounds.end <= outer.end;
  };
  const auto describe = [&](const ByteRange& range) {
    return ToString({range.begin - room.begin, range.end - room.begin});
  };
  if (!within(room))
    Fail(HazardKind::kOutOfBounds, "it ", VerbOf(access), " ", NameOf(place.space), " ",
         describe(bounds), " through ", launch.NameOfRegion(place.region), ", but there are only ",
         room.size(), " bytes");
  // Reading on into a neighbour is harmless in unused lanes, and otherwise shows in the values.
  if (region.bounds && access != Access::kRead && !within(region.range)) {
    Report(
        HazardKind::kOutOfBounds,
        absl::StrCat("it writes ", NameOf(place.space), " ", describe(bounds), " through ",
                     launch.NameOfRegion(place.region), ", which lies at ", describe(region.range)),
        false);
  }
}

Operation& NativeCore::Begin(const char* mnemonic, Pipe pipe) {
  mnemonic_ = mnemonic;
  instruction_.pipe = pipe;
  instruction_.bypasses_l2 = false;
  instruction_.operation.reset();
  if (operation_.use_count() != 1) operation_ = std::make_shared<Operation>();
  Operation& operation = *operation_;
  operation.operands.clear();
  operation.exact = true;
  operation.pads = operation.ordered = operation.whole_blocks = false;
  operation.overtakes =
      pipe == Pipe::kVector ? !launch.kernel.auto_sync : pipe == Pipe::kMte2 || pipe == Pipe::kMte3;
  operation.trace = nullptr;
  return operation;
}

int NativeCore::Touches(Place place, Access access, int64_t from, int64_t run, Axes axes) {
  tile::PerAxis extents = {run, 1, 1, 1};
  tile::PerAxis strides = {1};
  for (int i = 1; const auto& [count, stride] : axes) {
    extents[i] = count;
    strides[i++] = stride;
  }
  const std::optional<tile::Footprint> bytes =
      tile::Footprint::Of(place.offset + from, extents, strides, 1);
  if (!bytes)
    Fail(HazardKind::kOutOfBounds, "it ", VerbOf(access), " far outside ", NameOf(place.space));
  if (place.argument >= 0)
    place.argument = launch.TensorFor(place.argument, bytes->bounds, access != Access::kRead);
  instruction_.bypasses_l2 |= place.bypasses_l2;
  if (bytes->run > 0) CheckBounds(place, access, bytes->bounds, access == Access::kRead);
  operation_->operands.push_back(
      {access, place.argument, place.memory, static_cast<RegionId>(place.region), false, *bytes});
  if (launch.kernel.auto_sync && job.core == tile::CoreKind::kVector && bytes->run > 0 &&
      instruction_.pipe != Pipe::kScalar) {
    std::vector<Pending>& pending = pending_[instruction_.pipe];
    const Pending own = {HostRange(place, bytes->bounds), access != Access::kRead};
    const auto near = std::ranges::find_if(pending, [&](const Pending& other) {
      return other.writes == own.writes && other.range.begin <= own.range.end &&
             own.range.begin <= other.range.end;
    });
    if (near != pending.end()) {
      near->range = {std::min(near->range.begin, own.range.begin),
                     std::max(near->range.end, own.range.end)};
    } else if (place.argument < 0 || own.writes) {
      // The compiler's analysis is coarse too, so a long list becomes one range.
      if (pending.size() == kMostPending) pending = {{{0, INT64_MAX}, true}};
      pending.push_back(own);
    }
  }
  return static_cast<int>(operation_->operands.size()) - 1;
}

bool NativeCore::NeedsBarrier(const Operation& operation) {
  const bool needed = computing_.size() >= kMostPending ||
                      std::ranges::any_of(operation.operands, [&](const auto& operand) {
                        return std::ranges::any_of(computing_, [&](const Pending& earlier) {
                          return (earlier.writes || operand.access != Access::kRead) &&
                                 earlier.range.Overlaps(operand.bytes.bounds);
                        });
                      });
  if (needed) computing_.clear();
  for (const auto& operand : operation.operands)
    computing_.push_back({operand.bytes.bounds, operand.access != Access::kRead});
  return needed;
}

void NativeCore::Issue(int64_t cycles, std::function<void()> execute) {
  Operation& operation = *operation_;
  operation.execute = std::move(execute);
  std::array<Launch::FormOperand, 2> sides = {
      {{-1, tile::Memory::kUB, 0}, {-1, tile::Memory::kUB, 0}}};
  for (auto operand = operation.operands.rbegin(); operand != operation.operands.rend();
       ++operand) {
    const int side = operand->access == Access::kRead ? 1 : 0;
    sides[side] = {operand->argument, operand->memory, static_cast<int>(operand->region)};
    instruction_.bases[side] = launch.region(static_cast<int>(operand->region)).range.begin;
    if (operand->argument >= 0) instruction_.footprints[side] = operand->bytes;
    if (side == 0)
      instruction_.issue.parameters[tile::Parameter::kAtomic] =
          operand->access == Access::kAtomicAdd ? 1 : 0;
  }
  instruction_.site = site;
  instruction_.form = &launch.FormOf(mnemonic_, instruction_.pipe, sides[0], sides[1]);
  instruction_.cycles = cycles;
  instruction_.follows_barrier =
      launch.kernel.auto_sync && instruction_.pipe == Pipe::kVector && NeedsBarrier(operation);
  instruction_.operation = operation_;
  launch.has_effect = true;
  Push(instruction_);
}

void NativeCore::Yield() {
  fiber_.Suspend();
  if (cancelled) throw Stop();
}

void NativeCore::Push(const Step& step) {
  if (++launch.steps > kMostSteps)
    Fail(HazardKind::kCycleLimit, "the launch has issued ", kMostSteps,
         " instructions and flags, which is the most that Kiln simulates; is a loop endless?");
  fiber_.NoteProgress();
  if (stopwatch_ != nullptr) stopwatch_->Add(step);
  for (Core::Next next; (next = core_.Take(step)) != Core::Next::kGoOn; Yield()) {
    if (next == Core::Next::kStop) throw Stop();
  }
}

void NativeCore::PushSimple(Step::Kind kind, Pipe pipe) {
  simple_.kind = kind;
  simple_.pipe = pipe;
  simple_.site = site;
  Push(simple_);
  simple_.cycles = 0;
  simple_.operation.reset();
}

void NativeCore::Set(Pipe from, Pipe to, int id) {
  simple_.flag = {from, to, id};
  PushSimple(Step::Kind::kSet, from);
}

void NativeCore::Wait(Pipe from, Pipe to, int id) {
  simple_.flag = {from, to, id};
  PushSimple(Step::Kind::kWait, to);
  if (to == Pipe::kScalar) pending_[from].clear();
}

void NativeCore::Order(Pipe from, Pipe to) {
  Set(from, to, tile::kMaxEventIds - 1);
  Wait(from, to, tile::kMaxEventIds - 1);
}

void NativeCore::Barrier() {
  PushSimple(Step::Kind::kBarrier, Pipe::kScalar);
  for (std::vector<Pending>& pending : pending_) pending.clear();
  computing_.clear();
}

void NativeCore::Barrier(Pipe pipe) {
  PushSimple(Step::Kind::kPipeBarrier, pipe);
  if (pipe == Pipe::kVector) computing_.clear();
}

int64_t NativeCore::ReadClock() {
  if (stopwatch_ == nullptr) stopwatch_ = std::make_unique<Stopwatch>(chip);
  return stopwatch_->cycles();
}

void NativeCore::Signal(Pipe pipe, const Channel& channel) {
  simple_.channel = channel;
  PushSimple(Step::Kind::kSignal, pipe);
}

void NativeCore::Await(const Channel& channel) {
  simple_.channel = channel;
  PushSimple(Step::Kind::kAwait, Pipe::kScalar);
}

void NativeCore::Expire(const Region& region) {
  if (!sanitizes) return;
  simple_.operation = std::make_shared<Operation>(
      Operation{{{.memory = MemoryOf(region.space), .bytes = AsFootprint(region.range)}}});
  PushSimple(Step::Kind::kExpire, Pipe::kScalar);
}

void NativeCore::SpendScalar(int64_t cycles) {
  simple_.cycles = cycles;
  PushSimple(Step::Kind::kScalar, Pipe::kScalar);
}

void NativeCore::FlushRuns() {
  if (runs_.empty()) return;
  const SiteId current = site;
  for (const Run& run : runs_) {
    site = run.site;
    const Place& place = run.place;
    if (sanitizes) {
      simple_.operation = std::make_shared<Operation>(Operation{
          .operands = {{run.writes ? Access::kWrite : Access::kRead, place.argument, place.memory,
                        static_cast<RegionId>(place.region), false, AsFootprint(run.range)}},
          .ordered = run.ordered});
    }
    // Each line of global memory comes from L2 once.
    const int64_t lines = place.argument < 0 ? 0 : cached_lines_.Misses(place.base, run.range);
    SpendScalar(run.count * chip.scalar_access_cycles + lines * chip.l2_latency);
  }
  runs_.clear();
  site = current;
}

void NativeCore::AccessScalar(const Place& place, int64_t bytes, bool writes, bool ordered) {
  const ByteRange range = place.Range(0, bytes);
  CheckBounds(place, writes ? Access::kWrite : Access::kRead, range, false);
  launch.has_effect |= writes;
  ordered &= launch.kernel.auto_sync && job.core == tile::CoreKind::kVector;
  for (const Pipe pipe : {Pipe::kMte2, Pipe::kVector, Pipe::kMte3}) {
    if (!ordered || std::ranges::none_of(pending_[pipe], [&](const Pending& pending) {
          return (writes || pending.writes) && pending.range.Overlaps(HostRange(place, range));
        }))
      continue;
    FlushRuns();
    Order(pipe, Pipe::kScalar);
  }
  Run* extended = nullptr;
  for (Run& run : runs_) {
    if (run.place.base != place.base) continue;
    if (run.site == site && run.writes == writes && range.begin >= run.range.begin &&
        range.begin <= run.range.end)
      extended = &run;
    // Joining an earlier run must not move the access before another one to the same bytes.
    if (extended != nullptr && run.writes != writes && run.range.Overlaps(range)) {
      extended = nullptr;
      FlushRuns();
      break;
    }
  }
  if (extended == nullptr) {
    if (runs_.size() == kMostRuns) FlushRuns();
    runs_.push_back({site, place, range, writes, ordered, 1});
    return;
  }
  if (range.end > extended->range.end) fiber_.NoteProgress();
  extended->range.end = std::max(extended->range.end, range.end);
  ++extended->count;
}

void NativeCore::Watch(uintptr_t address, int64_t bytes, bool writes) {
  const bool in_ub = address - reinterpret_cast<uintptr_t>(core_.scratchpads()[tile::Memory::kUB]) <
                     static_cast<uint64_t>(chip.ub_bytes);
  const bool simulated = in_ub || launch.BufferAt(address) >= 0;
  const std::vector<ByteRange>& own = launch.kernel.own_data;
  const ByteRange range = {static_cast<int64_t>(address), static_cast<int64_t>(address) + 1};
  if (!simulated && (!writes || own.empty() || std::ranges::any_of(own, [&](const ByteRange& data) {
        return data.Overlaps(range);
      })))
    return;
  const bool through_tensor = address == reinterpret_cast<uintptr_t>(reference_);
  const SiteId current =
      std::exchange(site, through_tensor ? site : launch.SiteOf(last_site_, true));
  instruction_.pipe = Pipe::kScalar;
  if (!simulated)
    Fail(HazardKind::kCrash, "it writes through a wild pointer, to 0x", absl::Hex(address));
  if (!in_ub || job.core == tile::CoreKind::kVector)
    AccessScalar(
        Find({address, 0, in_ub ? Space::kUB : Space::kGlobal}, {Space::kUB, Space::kGlobal}, 1),
        bytes, writes, through_tensor);
  site = current;
}

}  // namespace kiln::simulator::ascend_c
