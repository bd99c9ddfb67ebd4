#include "ir/exec/host_program.h"

#include <algorithm>

#include "ir/graph.h"

namespace kiln::exec {

bool IsNumbered(Verb verb) {
  static constexpr std::array kNumbered = {
      Verb::kConstant, Verb::kWeight, Verb::kDestination, Verb::kInfer, Verb::kCompute,
      Verb::kTile,     Verb::kLaunch, Verb::kCall,        Verb::kState, Verb::kKeep};
  return std::ranges::count(kNumbered, verb) > 0;
}

std::string Describe(const Operation& operation) {
  return ir::Describe({.name = operation.name, .op = operation.op});
}

void ForEachStatement(const Block& block, absl::FunctionRef<void(const Statement&)> visit) {
  for (const Statement& statement : block.statements) {
    visit(statement);
    for (const Block& inner : statement.blocks) ForEachStatement(inner, visit);
  }
}

ir::TensorType StateType(const Port& state, int64_t rows) {
  ir::TensorType type = state.type;
  if (!type.is_static() && type.rank() > 0) type.shape[0] = rows;
  return type;
}

const Block& BlockOfGear(const HostProgram& program, size_t gear) {
  if (program.gears.empty()) return program.main;
  return std::ranges::find(program.main.statements, Verb::kCase, &Statement::verb)->blocks[gear];
}

}  // namespace kiln::exec
