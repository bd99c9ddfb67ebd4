#include "simulator/scalar_unit.h"

#include "base/arithmetic.h"
#include "ir/elements.h"
#include "simulator/checks.h"

namespace kiln::simulator {

using Op = Code::Op;

void ScalarUnit::Start(const Job& job, int64_t block, HazardList* skipped) {
  job_ = &job;
  block_ = block;
  skipped_ = skipped;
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

bool ScalarUnit::Issue(const Code& code) {
  const DecodedInstruction& decoded = job_->bytecode().instructions[code.target];
  const int64_t* const r = registers_.data();
  tile::Issue& issue = step_.issue;
  for (int axis = 0; axis < tile::kMaxExtents; ++axis)
    issue.extents[axis] = r[decoded.extents[axis]];
  const auto& parameters = decoded.parameters;
  if (IsEmpty(decoded.signature, issue) && r[parameters[tile::Parameter::kAwait]] == 0 &&
      r[parameters[tile::Parameter::kSignal]] == 0)
    return false;
  for (int i = 0; i < decoded.signature.operand_count; ++i) {
    const DecodedInstruction::Operand& operand = decoded.operands[i];
    issue.operands[i].offset = r[operand.offset];
    for (int axis = 0; axis < tile::kMaxExtents; ++axis) {
      issue.operands[i].strides[axis] = r[operand.strides[axis]];
    }
    step_.bases[i] =
        operand.argument < 0 ? r[operand.address] : job_->arguments[operand.argument].Begin(block_);
  }
  for (size_t i = 0; i < issue.parameters.size(); ++i) {
    issue.parameters.data()[i] = r[decoded.parameters.data()[i]];
  }
  step_.kind = Step::Kind::kInstruction;
  step_.pipe = decoded.signature.pipe;
  step_.decoded = &decoded;

  std::optional<Hazard> hazard = CheckInstruction(*job_, block_, step_);
  if (!hazard) return true;
  // What goes on past a skipped signal would only wait for it.
  const bool exchanges = issue.parameters[tile::Parameter::kAwait] != 0 ||
                         issue.parameters[tile::Parameter::kSignal] != 0;
  if (!job_->keep_going || exchanges) {
    fault_ = std::move(hazard);
    return false;
  }
  if (hazard->kind != HazardKind::kMisaligned) step_.kind = Step::Kind::kSkipped;
  if (skipped_ != nullptr) skipped_->Add(*std::move(hazard));
  return true;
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
        r[code.out] = CheckedAdd(r[code.out], r[code.c]).value_or(INT64_MAX);
        if (r[code.out] < r[code.b]) next_ += code.target;
        break;
      case Op::kSkipUnless:
        if (r[code.a] == 0) next_ += code.target;
        break;
      case Op::kInstruction:
        if (Issue(code)) return &step_;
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
