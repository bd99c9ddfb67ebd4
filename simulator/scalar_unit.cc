#include "simulator/scalar_unit.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/arithmetic.h"
#include "hal/profile.h"
#include "ir/elements.h"
#include "ir/tile/latency.h"
#include "simulator/checks.h"

namespace kiln::simulator {

using Op = Code::Op;

// One step of this leaves any memory. An axis that takes none passes the checks with any stride,
// and the units then turn that into bytes.
constexpr int64_t kFarStride = int64_t{1} << 48;

void ScalarUnit::Start(const Job& job, int64_t block, StepCache& cache, HazardList* skipped) {
  cache_ = &cache;
  job_ = &job;
  block_ = block;
  skipped_ = skipped;
  work_left_ = job.MostWork(1);
  next_ = job.bytecode().code.data();
  registers_ = job.bytecode().registers;
  registers_[kBlock] = block;
  registers_[kBlocks] = job.launch.blocks;
  fault_.reset();
}

bool ScalarUnit::Fail(HazardKind kind, const std::string& what) {
  step_.pipe = tile::Pipe::kScalar;
  fault_ = HazardAt(kind, *job_, block_, step_, what);
  return false;
}

bool ScalarUnit::Spend(int64_t cycles) {
  if (cycles > work_left_)
    return Fail(HazardKind::kCycleLimit, hal::PastLimit(job_->controls.max_cycles));
  work_left_ -= cycles;
  return true;
}

const Step* ScalarUnit::Issue(const Code& code) {
  const DecodedInstruction& decoded = job_->bytecode().instructions[code.target];
  const int64_t* const r = registers_.data();
  tile::Issue& probe = step_.issue;
  for (int axis = 0; axis < tile::kMaxExtents; ++axis)
    probe.extents[axis] = r[decoded.extents[axis]];
  const auto& parameters = decoded.parameters;
  if (IsEmpty(decoded.signature, probe) && r[parameters[tile::Parameter::kAwait]] == 0 &&
      r[parameters[tile::Parameter::kSignal]] == 0)
    return nullptr;
  std::array<int64_t, tile::kMaxOperands> offsets{};
  std::array<int64_t, tile::kMaxOperands> bases{};
  for (int i = 0; i < decoded.signature.operand_count; ++i) {
    const DecodedInstruction::Operand& operand = decoded.operands[i];
    offsets[i] = r[operand.offset];
    bases[i] =
        operand.argument < 0 ? r[operand.address] : job_->arguments[operand.argument].Begin(block_);
  }
  StepCache::Slot& slot = cache_->Find(code.target, decoded.shape, r);
  Step& step = slot.step;
  for (const tile::Parameter free : {tile::Parameter::kAccumulate, tile::Parameter::kFirstColumn})
    step.issue.parameters[free] = r[parameters[free]];
  if (slot.kept && MoveInstruction(*job_, offsets, bases, step)) return &step;
  step.statement = code.statement;
  step.issue.extents = probe.extents;
  step.bases = bases;
  for (int i = 0; i < decoded.signature.operand_count; ++i)
    step.issue.operands[i].offset = offsets[i];
  return IssueAnew(decoded, slot);
}

const Step* ScalarUnit::IssueAnew(const DecodedInstruction& decoded, StepCache::Slot& slot) {
  const int64_t* const r = registers_.data();
  Step& step = slot.step;
  tile::Issue& issue = step.issue;
  for (int i = 0; i < decoded.signature.operand_count; ++i) {
    for (int axis = 0; axis < tile::kMaxExtents; ++axis)
      issue.operands[i].strides[axis] = r[decoded.operands[i].strides[axis]];
  }
  for (size_t i = 0; i < issue.parameters.size(); ++i)
    issue.parameters.data()[i] = r[decoded.parameters.data()[i]];
  step.kind = Step::Kind::kInstruction;
  step.pipe = decoded.signature.pipe;
  step.decoded = &decoded;
  std::optional<Hazard> hazard = CheckInstruction(*job_, block_, step);
  slot.kept = !hazard;
  for (int i = 0; i < decoded.signature.operand_count; ++i) {
    for (int64_t& stride : issue.operands[i].strides)
      stride = std::clamp(stride, -kFarStride, kFarStride);
  }
  // One that is skipped takes no time, but must still bring an endless loop nearer to the limit.
  constexpr int64_t kSkippedCycles = 100;
  step.cycles = !hazard || hazard->kind == HazardKind::kMisaligned
                    ? PipeCycles(*job_->chip, decoded.signature, issue)
                    : kSkippedCycles;
  if (!hazard) return &step;
  // What goes on past a skipped signal would only wait for it.
  const bool exchanges = issue.parameters[tile::Parameter::kAwait] != 0 ||
                         issue.parameters[tile::Parameter::kSignal] != 0;
  if (!job_->controls.keep_going || exchanges) {
    fault_ = std::move(hazard);
    return nullptr;
  }
  if (hazard->kind != HazardKind::kMisaligned) step.kind = Step::Kind::kSkipped;
  if (skipped_ != nullptr) skipped_->Add(*std::move(hazard));
  return &step;
}

bool ScalarUnit::Read(const Code& code) {
  const tile::ArgumentId id = code.statement->As<tile::Read>()->argument;
  const BoundArgument& argument = job_->arguments[static_cast<size_t>(id)];
  const ir::DType dtype = job_->program()[id].dtype;
  const int64_t size = ir::SizeOf(dtype);
  const int64_t index = registers_[code.a];
  if (index < 0 || index >= argument.bytes / size) {
    return Fail(HazardKind::kOutOfBounds,
                absl::StrCat("it reads element ", index, " of \"", job_->program()[id].name,
                             "\", which has ", argument.bytes / size));
  }
  ir::LoadElements<int64_t>(dtype, argument.extent.data() + index * size,
                            {&registers_[code.out], 1});
  const int64_t begin = argument.extent.range.begin + index * size;
  step_.kind = Step::Kind::kRead;
  step_.pipe = tile::Pipe::kScalar;
  step_.footprints[0] = AsFootprint({begin, begin + size});
  return true;
}

bool ScalarUnit::Flag(const Code& code) {
  const tile::Flag& flag = *code.statement->As<tile::Flag>();
  const int64_t id = registers_[code.a];
  if (id < 0 || id >= job_->chip->event_ids) {
    return Fail(HazardKind::kBadOperand,
                absl::StrCat("the id is ", id, ", but ", job_->chip->name, " has ",
                             job_->chip->event_ids, " event ids"));
  }
  const bool sets = flag.action == tile::Flag::Action::kSet;
  step_.kind = sets ? Step::Kind::kSet : Step::Kind::kWait;
  step_.pipe = sets ? flag.from : flag.to;
  step_.flag = {flag.from, flag.to, static_cast<int>(id)};
  return true;
}

const Step* ScalarUnit::Next() {
  int64_t* const r = registers_.data();
  const std::vector<int64_t>& tiling = job_->launch.tiling_data;
  while (!fault_) {
    const Code& code = *next_++;
    if (code.op == Op::kBinary) {
      r[code.out] = ApplyBinary(code.binary, r[code.a], r[code.b]);
      continue;
    }
    step_.statement = code.statement;
    switch (code.op) {
      case Op::kTiling:
        r[code.out] = static_cast<size_t>(r[code.a]) < tiling.size() ? tiling[r[code.a]] : 0;
        break;
      case Op::kRead:
        if (Read(code)) return &step_;
        break;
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
        if (job_->stopped()) Fail(HazardKind::kBadOperand, "it was cancelled");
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
        if (Flag(code)) return &step_;
        break;
      case Op::kBarrier:
        step_.kind = Step::Kind::kBarrier;
        step_.pipe = tile::Pipe::kScalar;
        return &step_;
      default:
        --next_;
        return nullptr;
    }
  }
  return nullptr;
}

}  // namespace kiln::simulator
