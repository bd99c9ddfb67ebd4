#include "simulator/tile/scalar_unit.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/arithmetic.h"
#include "hal/cycle_limit.h"
#include "ir/elements.h"
#include "ir/tile/isa.h"
#include "simulator/machine/checks.h"
#include "simulator/machine/operation.h"

namespace kiln::simulator {

using Op = Code::Op;

namespace {

// A float becomes the bits of an f32.
int64_t WordAt(ir::DType dtype, const std::byte* element) {
  int64_t word = 0;
  float real = 0;
  if (!ir::IsFloat(dtype)) ir::LoadElements<int64_t>(dtype, element, {&word, 1});
  if (ir::IsFloat(dtype)) ir::LoadElements<float>(dtype, element, {&real, 1});
  return ir::IsFloat(dtype) ? tile::WordOf(real) : word;
}

std::string WordText(int64_t word, bool is_float) {
  return is_float ? absl::StrFormat("%g", tile::FloatIn(word)) : absl::StrCat(word);
}

}  // namespace

void ScalarUnit::Start(int64_t block, HazardList* skipped, const std::byte* ub) {
  ub_ = ub;
  timed_ = ub == nullptr || job_.recording != nullptr;
  unspent_ = 0;
  cached_lines_.Clear();
  block_ = block;
  skipped_ = skipped;
  work_left_ = job_.MostWork(1);
  next_ = bytecode_.code.data();
  registers_ = bytecode_.registers;
  registers_[kBlock] = block;
  registers_[kBlocks] = job_.blocks;
  fault_.reset();
  if (skipped == nullptr || !job_.hand_written) return;
  for (const auto& [site, obstacle] : bytecode_.obstacles)
    skipped->Add(HazardAt(obstacle->misaligned ? HazardKind::kMisaligned : HazardKind::kNotOnChip,
                          job_, block, {.site = site}, obstacle->why));
}

void ScalarUnit::Fail(HazardKind kind, const std::string& what) {
  step_.pipe = tile::Pipe::kScalar;
  fault_ = HazardAt(kind, job_, block_, step_, what);
}

bool ScalarUnit::Spend(int64_t cycles) {
  if (cycles > work_left_) {
    Fail(HazardKind::kCycleLimit, hal::PastLimit(job_.controls.max_cycles));
    return false;
  }
  work_left_ -= cycles;
  return true;
}

const Step* ScalarUnit::Issue(const Code& code) {
  const DecodedInstruction& decoded = bytecode_.instructions[code.target];
  const int64_t* const r = registers_.data();
  tile::Issue& probe = step_.issue;
  for (int axis = 0; axis < tile::kMaxExtents; ++axis)
    probe.extents[axis] = r[decoded.extents[axis]];
  const auto& parameters = decoded.parameters;
  if (IsEmpty(decoded.form.signature, probe) && r[parameters[tile::Parameter::kAwait]] == 0 &&
      r[parameters[tile::Parameter::kSignal]] == 0)
    return nullptr;
  std::array<int64_t, tile::kMaxOperands> offsets{};
  std::array<int64_t, tile::kMaxOperands> bases{};
  for (int i = 0; i < decoded.form.signature.operand_count; ++i) {
    const DecodedInstruction::Operand& operand = decoded.operands[i];
    offsets[i] = r[operand.offset];
    const int argument = decoded.form.operands[i].argument;
    bases[i] = argument < 0 ? r[operand.address] : job_.arguments[argument].Begin(block_);
  }
  StepCache::Slot& slot = cache_.Find(code.target, decoded.shape, r);
  Step& step = slot.step;
  for (const tile::Parameter free : {tile::Parameter::kAccumulate, tile::Parameter::kFirstColumn})
    step.issue.parameters[free] = r[parameters[free]];
  if (slot.kept && MoveInstruction(job_, offsets, bases, step)) {
    if (step.pipe == tile::Pipe::kVector) slot.FollowBanks(*job_.chip);
    return &step;
  }
  slot.cycles_by_banks.clear();
  step.site = code.site;
  step.issue.extents = probe.extents;
  step.bases = bases;
  for (int i = 0; i < decoded.form.signature.operand_count; ++i)
    step.issue.operands[i].offset = offsets[i];
  return IssueAnew(decoded, slot);
}

const Step* ScalarUnit::IssueAnew(const DecodedInstruction& decoded, StepCache::Slot& slot) {
  const int64_t* const r = registers_.data();
  Step& step = slot.step;
  tile::Issue& issue = step.issue;
  for (int i = 0; i < decoded.form.signature.operand_count; ++i) {
    for (int axis = 0; axis < tile::kMaxExtents; ++axis)
      issue.operands[i].strides[axis] = r[decoded.operands[i].strides[axis]];
  }
  for (size_t i = 0; i < issue.parameters.size(); ++i)
    issue.parameters.data()[i] = r[decoded.parameters.data()[i]];
  step.form = &decoded.form;
  Verdict verdict = Admit(job_, block_, step);
  slot.kept = !verdict.hazard;
  if (verdict.stops) {
    fault_ = std::move(verdict.hazard);
    return nullptr;
  }
  if (bytecode_.placed_by_hand && job_.hand_written && step.hold == tile::Cost::Hold::kAll)
    step.refusal =
        "a transfer takes runs of neighbouring elements, in rows that start on blocks; it is timed "
        "as the sequence that it would need";
  if (skipped_ == nullptr) return &step;
  if (verdict.hazard) {
    skipped_->Add(*std::move(verdict.hazard));
  } else if (step.refusal != nullptr && job_.hand_written && IsDescribed(*job_.chip)) {
    skipped_->Add(HazardAt(HazardKind::kNotOnChip, job_, block_, step, step.refusal));
  }
  return &step;
}

const Step* ScalarUnit::Read(const Code& code) {
  const tile::ArgumentId id = *bytecode_[code.site].As<tile::Read>()->element.argument();
  const ir::DType dtype = (*bytecode_.program)[id].dtype;
  const int64_t index = registers_[code.a];
  fault_ = AdmitRead(job_, block_, static_cast<int>(id), dtype, index, step_);
  if (fault_) return nullptr;
  const Extent& extent = job_.arguments[step_.argument].extent;
  registers_[code.out] = WordAt(dtype, extent.data() + index * ir::SizeOf(dtype));
  if (timed_ && cached_lines_.Misses(extent.allocation.get(), step_.footprints[0].bounds) == 0)
    step_.cycles = job_.chip->scalar_access_cycles;
  return &step_;
}

std::optional<tile::ByteRange> ScalarUnit::ElementsOf(const Code& code) {
  const tile::Tile& tile = (*bytecode_.program)[*OperandsOf(bytecode_[code.site])[0].tile()];
  const int64_t size = ir::SizeOf(tile.dtype);
  const int64_t first = registers_[code.a];
  const int64_t count = registers_[code.c];
  if (first >= 0 && count >= 0 && count <= tile.bytes() / size - first)
    return tile::ByteRange{registers_[code.b] + first * size,
                           registers_[code.b] + (first + count) * size};
  Fail(HazardKind::kOutOfBounds,
       absl::StrCat("it reads ", count, " from element ", first, " on of tile \"", tile.name,
                    "\", which has ", tile.bytes() / size));
  return std::nullopt;
}

const Step* ScalarUnit::Peek(const Code& code) {
  const std::optional<tile::ByteRange> bytes = ElementsOf(code);
  if (!bytes) return nullptr;
  registers_[code.out] = WordAt(
      (*bytecode_.program)[*OperandsOf(bytecode_[code.site])[0].tile()].dtype, ub_ + bytes->begin);
  Work(job_.chip->scalar_access_cycles);
  if (skipped_ != nullptr)
    step_.operation = std::make_shared<Operation>(
        Operation{{{.region = static_cast<RegionId>(code.target), .bytes = AsFootprint(*bytes)}}});
  return &step_;
}

void ScalarUnit::Show(const Code& code) {
  const tile::Program& program = *bytecode_.program;
  const tile::Statement& statement = bytecode_[code.site];
  const tile::Operand& first = OperandsOf(statement)[0];
  const std::optional<tile::ByteRange> bytes = first.tile() ? ElementsOf(code) : tile::ByteRange();
  if (!bytes || ub_ == nullptr || !job_.needs_values) return;
  std::string text = absl::StrCat(job_.CoreName(block_), ", line ", statement.line, ":");
  if (first.scalar())
    absl::StrAppend(&text, " ", WordText(registers_[code.a], program.IsFloat(*first.scalar())));
  for (int64_t at = bytes->begin; at < bytes->end; at += ir::SizeOf(program[*first.tile()].dtype)) {
    const ir::DType dtype = program[*first.tile()].dtype;
    absl::StrAppend(&text, " ", WordText(WordAt(dtype, ub_ + at), ir::IsFloat(dtype)));
  }
  std::puts(text.c_str());
  std::fflush(stdout);
}

const Step* ScalarUnit::Work(int64_t cycles) {
  step_.kind = Step::Kind::kScalar;
  step_.pipe = tile::Pipe::kScalar;
  step_.cycles = cycles;
  return &step_;
}

inline const Step* ScalarUnit::Flag(const Code& code) {
  const auto [kind, from, to] = bytecode_.flags[code.target];
  const int64_t id = registers_[code.a];
  if (id < 0 || id >= job_.chip->event_ids) [[unlikely]] {
    fault_ = AdmitFlag(job_, block_, kind, from, to, id, step_);
    return nullptr;
  }
  step_.kind = kind;
  step_.pipe = kind == Step::Kind::kSet ? from : to;
  step_.flag = {from, to, static_cast<int>(id)};
  return &step_;
}

const Step* ScalarUnit::Next() {
  int64_t* const r = registers_.data();
  const std::vector<int64_t>& tiling = job_.tiling_data;
  if (step_.operation != nullptr) step_.operation.reset();
  while (!fault_) {
    const Code* at = next_;
    for (; at->op == Op::kBinary; ++at) r[at->out] = ApplyBinary(at->binary, r[at->a], r[at->b]);
    const Code& code = *at;
    next_ = at + 1;
    // Scalar work adds up until something else is issued, or the next line of a user's has some.
    if (unspent_ > 0 &&
        (code.op >= Op::kInstruction || code.op == Op::kRead || code.op == Op::kPeek ||
         (code.op == Op::kWork && code.site != unspent_site_ && job_.hand_written))) {
      --next_;
      step_.site = unspent_site_;
      return Work(std::exchange(unspent_, 0));
    }
    step_.site = code.site;
    switch (code.op) {
      case Op::kField:
        r[code.out] = tiling[r[code.a]];
        break;
      case Op::kTiling: {
        const bool exists = static_cast<size_t>(r[code.a]) < tiling.size();
        r[code.out] = exists ? tiling[r[code.a]] : 0;
        if (timed_ && exists)
          unspent_ += job_.chip->scalar_access_cycles +
                      job_.chip->l2_latency *
                          cached_lines_.Misses(nullptr, {8 * r[code.a], 8 * r[code.a] + 8});
        break;
      }
      case Op::kWork:
        if (timed_) unspent_ += code.target;
        unspent_site_ = code.site;
        break;
      case Op::kPeek:
        return Peek(code);
      case Op::kShow:
        Show(code);
        break;
      case Op::kRead:
        return Read(code);
      case Op::kCheck:
        if (r[code.a] < r[code.b] || r[code.a] >= r[code.c]) {
          Fail(HazardKind::kBadIndex, absl::StrCat("index ", r[code.a], " is out of range ",
                                                   ToString({r[code.b], r[code.c]})));
        }
        break;
      case Op::kEnterLoop:
        r[code.out] = r[code.a];
        if (r[code.c] < 1) Fail(HazardKind::kBadOperand, absl::StrCat("the step is ", r[code.c]));
        if (r[code.out] >= r[code.b]) next_ += code.target;
        break;
      case Op::kRepeatLoop:
        if (job_.stopped()) Fail(HazardKind::kBadOperand, "it was cancelled");
        Spend(1);
        r[code.out] = CheckedAdd(r[code.out], r[code.c]).value_or(INT64_MAX);
        if (r[code.out] < r[code.b]) next_ += code.target;
        break;
      case Op::kSkipUnless:
        if (r[code.a] == 0) next_ += code.target;
        break;
      case Op::kInstruction:
        if (const Step* step = Issue(code); step != nullptr && Spend(step->cycles)) return step;
        break;
      case Op::kFlag:
        return Flag(code);
      case Op::kExpire:
        if (skipped_ != nullptr) return &bytecode_.steps[code.target];  // Under the sanitizer.
        break;
      case Op::kStep:
        return &bytecode_.steps[code.target];
      default:
        --next_;
        return nullptr;
    }
  }
  return nullptr;
}

}  // namespace kiln::simulator
