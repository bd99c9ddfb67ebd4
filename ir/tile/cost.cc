#include "ir/tile/cost.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/storage.h"
#include "ir/tile/cost_unit.h"
#include "ir/tile/machine_op.h"
#include "ir/tile/recipe.h"
#include "ir/tile/sequence_operands.h"
#include "ir/tile/sequences/gather.h"
#include "ir/tile/sequences/im2col.h"
#include "ir/tile/sequences/masks.h"
#include "ir/tile/sequences/reduce.h"
#include "ir/tile/sequences/transfer.h"

namespace kiln::tile {
namespace {

using kiln_tile::Work;
using Way = MachineOp::Way;

CostUnit::Op VectorOpOf(const Chip& chip, const Signature& signature, const MachineOp& op) {
  const auto size = [&](int i) { return ir::SizeOf(signature.operands[i].dtype); };
  const bool folds = signature.opcode == Opcode::kReduce;
  const int sources = folds ? 2 : signature.operand_count - 1 - (op.takes_number ? 1 : 0);
  const int64_t last = size(signature.operand_count - 1);
  const int64_t widest = op.way == Way::kVector ? std::max(size(0), last) : last;
  CostUnit::Op vector = {widest, CyclesPerRepeat(chip, signature.op, sources, widest),
                         op.takes_number, op.reads_target, signature.op == ir::ScalarOp::kAdd};
  if (op.way == Way::kVector) {
    const bool has_second = folds || (signature.operand_count > 2 && !op.takes_number);
    vector.sizes = {size(0), size(1), has_second ? size(1) : 0};
  }
  return vector;
}

bool IsInUb(const Signature::Slot& slot) {
  return slot.space == Signature::Space::kOnChip && slot.memory == Memory::kUB;
}

// The issue with its offsets in UB counted from the start of that memory, as far as banks differ.
Issue InBanks(const Chip& chip, const Signature& signature, Issue issue, const Bases& bases) {
  for (int i = 0; i < signature.operand_count; ++i) {
    if (!IsInUb(signature.operands[i])) continue;
    const int64_t size = ir::SizeOf(signature.operands[i].dtype);
    int64_t& offset = issue.operands[i].offset;
    offset = StartOfBank(chip, bases[i] + offset * size) / size;
  }
  return issue;
}

void Compute(const Chip& chip, const Signature& signature, const MachineOp& op, Work work,
             CostUnit& unit) {
  const CostUnit::Op vector = VectorOpOf(chip, signature, op);
  switch (op.way) {
    case Way::kMove:
      work.view[1].size = work.view[0].size;
      return Move(unit, work);
    case Way::kVector:
      work.view[3] = {};
      return kiln_tile::Compute(unit, vector, work);
    case Way::kCompare:
      return Compare(unit, vector, work);
    case Way::kSelect:
      return Select(unit, vector, work);
    case Way::kScalar:
      return ByElement(unit, op.scalar, work);
  }
}

// As lowering::Legalize would write it out.
void Cook(const Chip& chip, const Signature& signature, const Issue& issue, CostUnit& unit) {
  const Recipe recipe = RecipeOf(signature);
  for (const Recipe::Step& step : recipe.steps) {
    const Signature own = recipe.SignatureOf(signature, step);
    Issue part = issue;
    for (size_t i = 0; const Recipe::Value& value : step.operands)
      part.operands[i++] = issue.operands[recipe.LayoutOf(value)];
    for (int axis = 0; axis < kMaxExtents; ++axis) {
      if (part.operands[0].strides[axis] == 0) part.extents[axis] = 1;
    }
    Compute(chip, own, *MachineOpOf(own), WorkOf(own, part), unit);
    unit.Barrier();
  }
}

void Reduce(const Chip& chip, const Signature& signature, const Issue& issue, CostUnit& unit) {
  const MachineOp op = *MachineOpOf(signature);
  const Work work = WorkOf(signature, issue);
  const bool accumulates = issue.parameters[Parameter::kAccumulate] != 0;
  const int64_t identity = IdentityBits(signature.op, signature.operands[0].dtype);
  if (op.way == Way::kScalar) return ReduceByElement(unit, op.scalar, work, identity, accumulates);
  const CostUnit::Op vector = VectorOpOf(chip, signature, op);
  FoldsLanes(signature.op, signature.operands[0].dtype)
      ? kiln_tile::Reduce(unit, vector, work, identity, accumulates)
      : ReduceAcross(unit, vector, work, identity, accumulates);
}

void Copy(const Signature& signature, const Issue& issue, CostUnit& unit) {
  Work work = WorkOf(signature, issue);
  const bool loads = signature.global_operand != 0;
  const bool in_l1 = signature.operands[loads ? 0 : 1].memory == Memory::kL1;
  if (!loads) std::swap(work.view[0], work.view[1]);
  if (in_l1) return TransferBlocks(unit, CostUnit::Port{RouteOf(signature), true}, work);
  if (signature.global_operand) return Transfer(unit, CostUnit::Port{RouteOf(signature)}, work);
  signature.slide > 0 ? Slide(unit, work, signature.slide) : Move(unit, work);
}

void RunMatrix(const Signature& signature, const Issue& issue, CostUnit& unit) {
  std::array<kiln_tile::Matrix, kMaxOperands> matrices{};
  for (int i = 0; i < signature.operand_count; ++i) {
    const int64_t size = ir::SizeOf(signature.operands[i].dtype);
    const Issue::Access& access = issue.operands[i];
    matrices[i] = {0,    signature.operands[i].bytes, access.offset * size,
                   size, access.strides[0] * size,    access.strides[1] * size};
  }
  const auto& [target, source, third, fourth] = matrices;
  const auto [rows, columns, depth, unused] = issue.extents;
  const auto& p = issue.parameters;
  const CostUnit::Cube cube = {signature.operands[1].dtype};
  switch (signature.opcode) {
    case Opcode::kLoad:
      if (signature.global_operand)
        return LoadMatrix(unit, CostUnit::Port{Route::kToCube, true}, target, source, rows, columns,
                          signature.plain);
      return LoadFactor(unit, cube, signature.operands[0].memory == Memory::kL0B, target, source,
                        rows, columns, p[Parameter::kTranspose] != 0);
    case Opcode::kIm2Col:
      return Im2Col(unit, cube, target, source, rows, columns,
                    {{p[Parameter::kHeight], p[Parameter::kWidth]},
                     {p[Parameter::kKernelH], p[Parameter::kKernelW]},
                     {p[Parameter::kStrideH], p[Parameter::kStrideW]},
                     {p[Parameter::kDilationH], p[Parameter::kDilationW]},
                     {p[Parameter::kPadTop], p[Parameter::kPadLeft]},
                     p[Parameter::kChannels],
                     p[Parameter::kChannelGroup],
                     p[Parameter::kOutWidth],
                     p[Parameter::kFirstColumn],
                     p[Parameter::kPadValue]});
    case Opcode::kMmad:
      return Multiply(unit, cube, target, source, third, fourth, rows, columns, depth,
                      p[Parameter::kAccumulate] != 0, false);
    default:
      // Whether the rows lie within those of the product is for the program as a whole to show.
      return StoreSums(unit, CostUnit::Port{Route::kFromSums, false, target.size}, target, source,
                       rows, columns, INT32_MAX);
  }
}

}  // namespace

int64_t IdealCycles(const Chip& chip, const Signature& signature, const Issue& issue) {
  const auto [m, n, k, unused] = issue.extents;
  const Signature::Slot& target = signature.operands[0];
  if (signature.opcode == Opcode::kMmad)
    return MmadCycles(chip, signature.operands[1].dtype, m, n, k);
  // A bias in UB takes a pass of its own, which spreads it over L0C.
  if (signature.pipe == Pipe::kVector)
    return SumCycles(chip, m, n) * (IsInUb(signature.operands[2]) ? 2 : 1);
  if (signature.pipe == Pipe::kMte1)
    return FeedCycles(chip, target.memory == Memory::kL0A,
                      RoundUp(m, kFractalRows) * RoundUp(n, ir::BlockElements(target.dtype)) *
                          ir::SizeOf(target.dtype));
  // A run on either side is a burst.
  int64_t cycles = signature.pipe == Pipe::kFixpipe ? SumCycles(chip, m, n) : 0;
  for (int i = 0; i < 2; ++i) {
    if (signature.operands[i].space == Signature::Space::kImmediate ||
        (IsMatrix(signature.opcode) && i != signature.global_operand))
      continue;
    const Footprint bursts = FootprintOf(signature, issue, i).value_or(Footprint());
    cycles =
        std::max(cycles, BurstCycles(chip, RouteOf(signature), bursts.runs(), bursts.run, true));
  }
  return cycles;
}

Route RouteOf(const Signature& signature) {
  if (signature.pipe == Pipe::kFixpipe) return Route::kFromSums;
  if (signature.pipe != Pipe::kMte2) return Route::kFromCore;
  return signature.operands[0].memory == Memory::kUB ? Route::kToUb : Route::kToCube;
}

uint64_t BanksOf(const Chip& chip, const Signature& signature, const Issue& issue,
                 const Bases& bases) {
  uint64_t key = 0;
  for (int i = 0; i < signature.operand_count; ++i) {
    if (!IsInUb(signature.operands[i])) continue;
    const int64_t offset = issue.operands[i].offset * ir::SizeOf(signature.operands[i].dtype);
    key = std::rotl(key, 16) ^ (StartOfBank(chip, bases[i] + offset) / kOnChipAlignment);
  }
  return key;
}

Cost CostOf(const Chip& chip, const Signature& signature, const Issue& given, const Bases& bases) {
  Cost cost;
  if (IsEmpty(signature, given)) return cost;
  const Issue issue = InBanks(chip, signature, given, bases);
  CostUnit unit(chip, cost);
  if (signature.opcode == Opcode::kStore && !signature.global_operand) {
    cost.refusal = "sums leave l0c only for global memory";
  } else if (IsMatrix(signature.opcode)) {
    RunMatrix(signature, issue, unit);
  } else if (signature.opcode == Opcode::kReduce) {
    Reduce(chip, signature, issue, unit);
  } else if (signature.opcode == Opcode::kGather) {
    Gather(unit, WorkOf(signature, issue), issue.parameters[Parameter::kLimit]);
  } else if (signature.opcode != Opcode::kCompute) {
    Copy(signature, issue, unit);
  } else if (const std::optional<MachineOp> op = MachineOpOf(signature)) {
    Compute(chip, signature, *op, WorkOf(signature, issue), unit);
  } else {
    Cook(chip, signature, issue, unit);
  }
  if (cost.refusal != nullptr)
    return {.cycles = IdealCycles(chip, signature, issue), .issues = 1, .refusal = cost.refusal};
  unit.Finish();
  // The mode is set before the transfer, and is cleared after it.
  if (issue.parameters[Parameter::kAtomic] != 0) cost.issues += 3;
  return cost;
}

int64_t BytesReadPast(const Signature& signature, const Issue& issue) {
  if (signature.opcode != Opcode::kLoad || signature.pipe != Pipe::kMte1 ||
      IsEmpty(signature, issue))
    return 0;
  const bool to_b = signature.operands[0].memory == Memory::kL0B;
  const bool transposed = issue.parameters[Parameter::kTranspose] != 0;
  const bool in_squares = to_b != transposed && ir::SizeOf(signature.operands[1].dtype) == 1;
  if (!in_squares && !(to_b && transposed)) return 0;
  const int64_t rows = issue.extents[transposed ? 1 : 0];
  return (RoundUp(rows, in_squares ? 2 * kFractalRows : kFractalRows) - rows) * kiln_tile::kBlock;
}

double CyclesPerElement(const Chip& chip, const Signature& signature) {
  constexpr int64_t kLength = 4096;
  Issue issue;
  // The operands lie apart, but in the same groups of banks.
  for (int64_t i = 0; Issue::Access & access : issue.operands)
    access = {i++ * chip.ub_bank_bytes * kBankGroups, {1}};
  const auto cycles = [&](int64_t length) {
    issue.extents[0] = length;
    return CostOf(chip, signature, issue).cycles;
  };
  return static_cast<double>(cycles(2 * kLength) - cycles(kLength)) / kLength;
}

}  // namespace kiln::tile
