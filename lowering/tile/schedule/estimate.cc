#include "lowering/tile/schedule/estimate.h"

#include <algorithm>
#include <cmath>

#include "ir/storage.h"
#include "ir/tile/cost.h"
#include "ir/tile/signature.h"

namespace kiln::lowering {
namespace {

constexpr int64_t kUnknownTrips = 4;
constexpr int64_t kLargest = 1 << 14;  // For an extent or a trip count; keeps products in range.
constexpr int64_t kWidest = 1 << 24;   // For a stride.
constexpr int64_t kLongest = int64_t{1} << 32;

tile::Issue TypicalIssue(const tile::Program& program, const tile::Instruction& instruction) {
  int64_t room = kLongest;  // The elements of its smallest tile that is not just broadcast.
  for (const tile::Operand& operand : instruction.operands) {
    if (!operand.tile()) continue;
    const auto is_zero = [](const tile::Expr& stride) { return stride.constant() == 0; };
    if (room != kLongest && std::any_of(operand.strides.begin(), operand.strides.end(), is_zero)) {
      continue;
    }
    const int64_t elements = ir::Product(program[*operand.tile()].shape);
    room = instruction.opcode == tile::Opcode::kReduce ? elements : std::min(room, elements);
  }

  tile::Issue issue;
  const bool matrix = IsMatrix(instruction.opcode);
  const auto side = static_cast<int64_t>(std::sqrt(static_cast<double>(room)));
  for (size_t axis = instruction.extents.size(); axis-- > 0;) {
    const int64_t most = matrix ? kLargest : std::max<int64_t>(room, 1);
    issue.extents[axis] = std::clamp<int64_t>(
        instruction.extents[axis].constant().value_or(matrix ? side : room), 1, most);
    room /= issue.extents[axis];
  }
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    const std::vector<tile::Expr>& strides = instruction.operands[i].strides;
    const int64_t block = ir::BlockElements(TypeOf(program, instruction, i));
    int64_t dense = matrix ? block : 1;
    for (size_t axis = strides.size(); axis-- > 0;) {
      issue.operands[i].strides[axis] =
          std::clamp(strides[axis].constant().value_or(dense), -kWidest, kWidest);
      dense = matrix ? issue.extents[1] : dense * issue.extents[axis];
    }
  }
  return issue;
}

int64_t TypicalTrips(const tile::Region& region) {
  const tile::Region::Loop* loop = region.loop();
  if (loop == nullptr) return 1;
  const tile::Expr trips = Steps(loop->end - loop->begin, loop->step);
  return std::clamp<int64_t>(trips.constant().value_or(kUnknownTrips), 1, kLargest);
}

}  // namespace

Estimate EstimateOf(const tile::Program& program, const tile::Statement& statement,
                    const tile::Chip& chip) {
  Estimate estimate;
  if (const auto* instruction = statement.As<tile::Instruction>()) {
    const tile::Signature signature = SignatureOf(program, *instruction);
    const tile::Issue issue = TypicalIssue(program, *instruction);
    // The made-up strides of a matrix need not be ones that the chip takes.
    const tile::Cost cost = IsMatrix(signature.opcode)
                                ? tile::Cost{IdealCycles(chip, signature, issue)}
                                : CostOf(chip, signature, issue);
    // Most vector instructions are followed by one that needs their result.
    const bool lags = signature.pipe == tile::Pipe::kVector && !cost.drains;
    const int64_t cycles =
        std::clamp<int64_t>(cost.cycles + (lags ? chip.vector_startup : 0), 1, kLongest);
    estimate.busy[signature.pipe] = cycles;
    estimate.latency = cycles + (signature.global_operand ? chip.l2_latency : 0);
  } else if (const auto* region = statement.As<tile::Region>()) {
    const int64_t trips = TypicalTrips(*region);
    for (const tile::Statement& inner : region->body.statements) {
      const Estimate part = EstimateOf(program, inner, chip);
      for (const tile::Pipe pipe : AllOf<tile::Pipe>()) {
        estimate.busy[pipe] = std::min(estimate.busy[pipe] + part.busy[pipe] * trips, kLongest);
      }
    }
    estimate.latency = *std::max_element(estimate.busy.begin(), estimate.busy.end());
  }
  return estimate;
}

}  // namespace kiln::lowering
