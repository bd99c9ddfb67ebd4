#include "lowering/exec/open_types.h"

#include <utility>

#include "base/status.h"

namespace kiln::lowering {

using exec::Register;
using exec::Verb;

absl::StatusOr<OpenTypes> OpenTypes::Of(const exec::Executable& executable) {
  OpenTypes types(executable);
  Cells inputs;
  for (const exec::Port& port : executable.host.inputs) inputs.push_back({port.type});
  KILN_RETURN_IF_ERROR(types.Visit(executable.host.main, std::move(inputs)).status());
  return types;
}

std::vector<ir::Operand> OpenTypes::InputsOf(const exec::Statement& statement) const {
  std::vector<ir::Operand> operands(executable_->host.operations[statement.index].inputs);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (statement.operands[i] == Register::kAbsent) continue;
    const Cell& cell = cells_[static_cast<size_t>(statement.operands[i])];
    operands[i] = {&cell.type, cell.constant ? &*cell.constant : nullptr};
  }
  return operands;
}

// The verifier has bounded the depth of blocks.
absl::StatusOr<OpenTypes::Cells> OpenTypes::Visit(const exec::Block& block, Cells arguments) {
  const auto set = [&](const std::vector<Register>& registers, Cells cells) {
    cells.resize(registers.size());
    for (size_t i = 0; i < cells.size(); ++i)
      cells_[static_cast<size_t>(registers[i])] = std::move(cells[i]);
  };
  set(block.arguments, std::move(arguments));
  for (const exec::Statement& statement : block.statements) {
    KILN_ASSIGN_OR_RETURN(Cells results, Visit(statement));
    set(statement.results, std::move(results));
  }
  Cells results;
  for (const Register id : block.results) results.push_back({CellOf(id).type});
  return results;
}

absl::StatusOr<OpenTypes::Cells> OpenTypes::Visit(const exec::Statement& statement) {
  switch (statement.verb) {
    case Verb::kConstant:
    case Verb::kWeight:
      return Cells{{statement.types[0],
                    executable_->constants[statement.index].WithType(statement.types[0])}};
    case Verb::kDescribe:
      return Cells{{statement.types[0]}};
    case Verb::kInfer:
    case Verb::kCompute: {
      const exec::Operation& operation = executable_->host.operations[statement.index];
      KILN_ASSIGN_OR_RETURN(
          const std::vector<ir::TensorType> types,
          Annotate(operation.op->infer({operation.attributes, InputsOf(statement)}),
                   Describe(operation)));
      Cells results;
      for (const ir::TensorType& type : types) results.push_back({type});
      return results;
    }
    case Verb::kFetch:
      return Cells{CellOf(statement.operands[0])};
    case Verb::kUpload:
    case Verb::kAllocate:
    case Verb::kClaim:
    case Verb::kView:
    case Verb::kExtend:
      return Cells{{CellOf(statement.operands[1]).type}};
    case Verb::kState:
      return Cells{{executable_->host.states[statement.index].type}};
    case Verb::kCase:
      return VisitCase(statement);
    case Verb::kLoop:
      return VisitLoop(statement);
    case Verb::kGear:
    case Verb::kAllocator:
    case Verb::kDestination:
    case Verb::kTile:
    case Verb::kLaunch:
    case Verb::kCall:
    case Verb::kDeliver:
    case Verb::kFree:
    case Verb::kKeep:
      break;
  }
  return Cells();
}

absl::StatusOr<OpenTypes::Cells> OpenTypes::VisitCase(const exec::Statement& statement) {
  const exec::HostProgram& host = executable_->host;
  const bool picks_gear = !host.gears.empty() && &statement.blocks[0] == &BlockOfGear(host, 0);
  Cells joined;
  for (size_t i = 0; i < statement.blocks.size(); ++i) {
    for (size_t input = 0; picks_gear && input < host.main.arguments.size(); ++input)
      cells_[static_cast<size_t>(host.main.arguments[input])] = {host.gears[i].inputs[input]};
    KILN_ASSIGN_OR_RETURN(const Cells results, Visit(statement.blocks[i], {}));
    if (i == 0) joined = results;
    for (size_t j = 0; j < joined.size(); ++j)
      joined[j].type = ir::Join(joined[j].type, results[j].type);
  }
  for (size_t input = 0; picks_gear && input < host.main.arguments.size(); ++input)
    cells_[static_cast<size_t>(host.main.arguments[input])] = {host.inputs[input].type};
  return joined;
}

absl::StatusOr<OpenTypes::Cells> OpenTypes::VisitLoop(const exec::Statement& statement) {
  Cells state = {{{ir::DType::kI64, {}}}};
  for (const Register id : std::span(statement.operands).subspan(exec::kLoopCarried))
    state.push_back({CellOf(id).type});
  // Each further round opens a size or a rank, so there are few.
  for (bool changed = true; std::exchange(changed, false);) {
    KILN_ASSIGN_OR_RETURN(const Cells results, Visit(statement.blocks[0], state));
    for (size_t i = 1; i < state.size(); ++i) {
      const ir::TensorType wider = ir::Join(state[i].type, results[i].type);
      changed |= std::exchange(state[i].type, wider) != wider;
    }
  }
  state.erase(state.begin());
  for (ir::TensorType scanned : statement.types) {
    if (scanned.ranked) scanned.shape.insert(scanned.shape.begin(), ir::kUnknownDim);
    state.push_back({std::move(scanned)});
  }
  return state;
}

}  // namespace kiln::lowering
