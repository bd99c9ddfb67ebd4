#include "simulator/machine/checks.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "ir/storage.h"
#include "ir/tile/cost.h"

namespace kiln::simulator {
namespace {

using tile::Opcode;
using tile::Parameter;
using Space = tile::Signature::Space;

// Strides of 0 would otherwise let one instruction run for ever.
constexpr int64_t kMostPositions = int64_t{1} << 32;
constexpr int64_t kLargestParameter = int64_t{1} << 30;

std::string NumberComplaint(const tile::Signature& signature, const tile::Issue& issue) {
  int64_t positions = 1;
  for (const int64_t extent : issue.extents) {
    if (extent < 0) return absl::StrCat("an extent is ", extent);
    positions = CheckedMul(positions, std::max<int64_t>(extent, 1)).value_or(INT64_MAX);
  }
  if (positions > kMostPositions) return "the extents are too large";
  if (signature.opcode == Opcode::kGather && issue.parameters[Parameter::kLimit] < 0) {
    return "limit is negative";
  }
  if (signature.opcode != Opcode::kIm2Col) return "";

  for (const Parameter parameter : AllOf<Parameter>()) {
    if (parameter < Parameter::kHeight) continue;
    const int64_t value = issue.parameters[parameter];
    const bool positive = parameter == Parameter::kOutWidth ||
                          (parameter >= Parameter::kKernelH && parameter < Parameter::kPadTop);
    if (value < (positive ? 1 : 0) || value > kLargestParameter) {
      return absl::StrCat(NameOf(parameter), " is ", value);
    }
  }
  const int64_t block = ir::BlockElements(signature.operands[0].dtype);
  const int64_t group = issue.parameters[Parameter::kChannelGroup];
  if ((group != 4 && group != block) || issue.parameters[Parameter::kFirstColumn] % block != 0) {
    return absl::StrCat("channel_group must be 4 or ", block, ", and first_column a multiple of ",
                        block);
  }
  return "";
}

// Moves within UB, gathers, and the single values that a row is folded into or takes as a scalar
// are addressed by element.
bool NeedsAlignment(const tile::Signature& signature, const tile::Issue& issue, int operand) {
  if (issue.parameters[Parameter::kUnaligned] != 0) return false;
  const int64_t inner_stride = issue.operands[operand].strides[issue.inner_axis()];
  switch (signature.opcode) {
    case Opcode::kCopy:
      return signature.global_operand.has_value();
    case Opcode::kGather:
      return false;
    case Opcode::kReduce:
      return operand != 0;
    case Opcode::kCompute:
      return operand == 0 || inner_stride != 0;
    default:
      return true;
  }
}

bool IsAligned(const tile::Footprint& footprint) {
  int64_t bits = footprint.bounds.begin;
  for (const tile::Footprint::Axis& axis : footprint.axes) bits |= axis.stride;
  return bits % tile::kOnChipAlignment == 0;
}

// reads ub [64, 96) of tile "a"; or for an argument: writes [64, 96) of "y"
std::string DescribeAccess(const Job& job, const Step& step, int operand,
                           const std::optional<tile::Footprint>& footprint) {
  const Form::Operand& named = step.form->operands[operand];
  const absl::string_view verb = operand == 0 ? "writes " : "reads ";
  const bool on_chip = named.argument < 0;
  const std::string bytes =
      footprint ? ToString(footprint->ShiftedBy(on_chip ? step.bases[operand] : 0).bounds)
                : "far outside";
  if (!on_chip)
    return absl::StrCat(verb, "global memory ", bytes, " of ", job.NameOfArgument(named.argument));
  return absl::StrCat(verb, NameOf(step.form->signature.operands[operand].memory), " ", bytes,
                      " through ", job.NameOfRegion(named.region));
}

// Fills in the footprints.
std::optional<Hazard> CheckInstruction(const Job& job, int64_t block, Step& step) {
  const tile::Signature& signature = step.form->signature;
  if (const std::string complaint = NumberComplaint(signature, step.issue); !complaint.empty()) {
    return HazardAt(HazardKind::kBadOperand, job, block, step, complaint);
  }
  for (const Parameter parameter : {Parameter::kAwait, Parameter::kSignal}) {
    const int64_t channel = step.issue.parameters[parameter];
    if (channel == 0 || (job.lanes > 0 && channel > 0 && channel <= tile::kMaxChannel)) continue;
    return HazardAt(
        HazardKind::kBadOperand, job, block, step,
        absl::StrCat(NameOf(parameter), " needs a mixed kernel and a channel from 1 to ",
                     tile::kMaxChannel));
  }
  std::optional<Hazard> misaligned;
  for (int i = 0; i < signature.operand_count; ++i) {
    const Space space = signature.operands[i].space;
    if (space == Space::kImmediate) continue;
    const Form::Operand& operand = step.form->operands[i];
    const bool on_chip = space == Space::kOnChip;
    const int64_t size = on_chip ? operand.bytes : job.arguments[operand.argument].bytes;
    const std::optional<tile::Footprint> footprint = FootprintOf(signature, step.issue, i);
    if (!footprint || footprint->bounds.begin < 0 || footprint->bounds.end > size) {
      const int64_t base = on_chip ? step.bases[i] : 0;
      return HazardAt(HazardKind::kOutOfBounds, job, block, step,
                      absl::StrCat("it ", DescribeAccess(job, step, i, footprint),
                                   ", which lies at ", ToString({base, base + size})));
    }
    if (on_chip && !IsAligned(*footprint) && NeedsAlignment(signature, step.issue, i)) {
      misaligned = HazardAt(HazardKind::kMisaligned, job, block, step,
                            absl::StrCat("it ", DescribeAccess(job, step, i, footprint),
                                         ", but each row must start at a multiple of ",
                                         tile::kOnChipAlignment, " bytes"));
    }
    step.footprints[i] = footprint->ShiftedBy(step.bases[i]);
  }
  return misaligned;
}

}  // namespace

Hazard HazardAt(HazardKind kind, const Job& job, int64_t block, const Step& step,
                const std::string& what) {
  return {kind,
          absl::StrCat(job.Title(), ", ", job.CoreName(block), ", ", NameOf(step.pipe), ": ",
                       job.Quote(step.site), ": ", what),
          {step.site, SiteId::kNone}};
}

Verdict Admit(const Job& job, int64_t block, Step& step) {
  // One step of this leaves any memory. An axis that takes no step passes the checks with any
  // stride, and turning that stride into bytes must not overflow.
  constexpr int64_t kFarStride = int64_t{1} << 48;
  // A skipped instruction takes no time, but must still bring an endless loop nearer to the limit.
  constexpr int64_t kSkippedCycles = 100;
  const tile::Signature& signature = step.form->signature;
  tile::Issue& issue = step.issue;
  step.pipe = signature.pipe;
  Verdict verdict{CheckInstruction(job, block, step)};
  for (int i = 0; i < signature.operand_count; ++i) {
    for (int64_t& stride : issue.operands[i].strides)
      stride = std::clamp(stride, -kFarStride, kFarStride);
  }
  const bool runs = !verdict.hazard || verdict.hazard->kind == HazardKind::kMisaligned;
  step.kind = runs ? Step::Kind::kInstruction : Step::Kind::kSkipped;
  const tile::Cost cost =
      runs ? CostOf(*job.chip, signature, issue, step.bases) : tile::Cost{kSkippedCycles};
  step.cycles = cost.cycles;
  step.issues = std::max<int64_t>(cost.issues, 1);
  step.hold = cost.hold;
  step.drains = cost.drains;
  step.refusal = cost.refusal;
  if (const int64_t past = runs ? BytesReadPast(signature, issue) : 0;
      past > 0 && step.footprints[1].bounds.end + past > job.chip->l1_bytes)
    step.refusal = "the chip reads whole fractals, which here reach past the end of l1";
  // A block that went on past a skipped signal would only leave another core waiting for it.
  const bool exchanges =
      issue.parameters[Parameter::kAwait] != 0 || issue.parameters[Parameter::kSignal] != 0;
  verdict.stops = verdict.hazard && (!job.controls.keep_going || exchanges);
  return verdict;
}

std::optional<Hazard> AdmitFlag(const Job& job, int64_t block, Step::Kind kind, tile::Pipe from,
                                tile::Pipe to, int64_t id, Step& step) {
  if (id < 0 || id >= job.chip->event_ids) {
    step.pipe = tile::Pipe::kScalar;
    return HazardAt(HazardKind::kBadOperand, job, block, step,
                    absl::StrCat("the id is ", id, ", but ", job.chip->name, " has ",
                                 job.chip->event_ids, " event ids"));
  }
  step.kind = kind;
  step.pipe = kind == Step::Kind::kSet ? from : to;
  step.flag = {from, to, static_cast<int>(id)};
  return std::nullopt;
}

std::optional<Hazard> AdmitRead(const Job& job, int64_t block, int argument, ir::DType dtype,
                                int64_t index, Step& step) {
  const BoundArgument& bound = job.arguments[argument];
  const int64_t size = ir::SizeOf(dtype);
  step.pipe = tile::Pipe::kScalar;
  if (index < 0 || index >= bound.bytes / size) {
    return HazardAt(HazardKind::kOutOfBounds, job, block, step,
                    absl::StrCat("it reads element ", index, " of ", job.NameOfArgument(argument),
                                 ", which has ", bound.bytes / size));
  }
  const int64_t begin = bound.Begin(block) + index * size;
  step.kind = Step::Kind::kRead;
  step.cycles = job.chip->scalar_access_cycles + job.chip->l2_latency;
  step.argument = argument;
  step.footprints[0] = AsFootprint({begin, begin + size});
  return std::nullopt;
}

bool MoveInstruction(const Job& job, const std::array<int64_t, tile::kMaxOperands>& offsets,
                     const std::array<int64_t, tile::kMaxOperands>& bases, Step& step) {
  constexpr int64_t kFarthest = int64_t{1} << 56;
  const tile::Signature& signature = step.form->signature;
  if (const int64_t column = step.issue.parameters[Parameter::kFirstColumn];
      column != 0 && (column < 0 || column > kLargestParameter ||
                      (column & (ir::BlockElements(signature.operands[0].dtype) - 1)) != 0))
    return false;
  for (int i = 0; i < signature.operand_count; ++i) {
    const int64_t before = std::exchange(step.issue.operands[i].offset, offsets[i]);
    const tile::Signature::Slot& slot = signature.operands[i];
    if (slot.space == Space::kImmediate) continue;
    tile::Footprint& footprint = step.footprints[i];
    if (offsets[i] < 0 || offsets[i] > kFarthest || footprint.run == 0) return false;
    const int64_t shift = (offsets[i] - before) * ir::SizeOf(slot.dtype);
    const bool on_chip = slot.space == Space::kOnChip;
    if (on_chip && shift % tile::kOnChipAlignment != 0) return false;
    const int64_t distance = shift + bases[i] - std::exchange(step.bases[i], bases[i]);
    tile::ByteRange& bounds = footprint.bounds;
    bounds = {bounds.begin + distance, bounds.end + distance};
    const Form::Operand& operand = step.form->operands[i];
    if (bounds.begin < bases[i] ||
        bounds.end - bases[i] > (on_chip ? operand.bytes : job.arguments[operand.argument].bytes))
      return false;
  }
  return true;
}

}  // namespace kiln::simulator
