#include "lowering/exec/frees.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"

namespace kiln::lowering {
namespace {

using exec::Register;
using exec::Statement;
using exec::Verb;
using Registers = absl::flat_hash_set<Register>;

void FindAllocated(const exec::Block& block, Registers& allocated) {
  for (const Statement& statement : block.statements) {
    const Verb verb = statement.verb;
    for (const exec::Block& inner : statement.blocks) {
      if (verb == Verb::kLoop) allocated.insert(inner.arguments.begin() + 1, inner.arguments.end());
      FindAllocated(inner, allocated);
      for (size_t i = 0; verb == Verb::kCase && i < inner.results.size(); ++i) {
        if (allocated.contains(inner.results[i])) allocated.insert(statement.results[i]);
      }
    }
    if (verb == Verb::kAllocate || verb == Verb::kUpload || verb == Verb::kExtend ||
        verb == Verb::kLoop || (verb == Verb::kView && allocated.contains(statement.operands[0]))) {
      allocated.insert(statement.results.begin(), statement.results.end());
    }
  }
}

// Gives the registers that the block uses.
std::set<Register> Place(exec::Block& block, const Registers& allocated) {
  Registers own(block.arguments.begin(), block.arguments.end());
  for (const Statement& statement : block.statements)
    own.insert(statement.results.begin(), statement.results.end());
  std::set<Register> used(block.results.begin(), block.results.end());
  std::vector<Statement> reversed;
  const auto meet = [&](const auto& registers) {
    for (const Register id : registers) {
      if (used.insert(id).second && own.contains(id) && allocated.contains(id))
        reversed.push_back({.verb = Verb::kFree, .operands = {id}});
    }
  };
  for (auto statement = block.statements.rbegin(); statement != block.statements.rend();
       ++statement) {
    if (statement->verb == Verb::kFree ||
        (statement->verb == Verb::kAllocator && !used.contains(statement->results[0])))
      continue;
    meet(statement->results);
    meet(statement->operands);
    for (exec::Block& inner : statement->blocks) meet(Place(inner, allocated));
    reversed.push_back(std::move(*statement));
  }
  meet(block.arguments);
  std::ranges::reverse(reversed);
  block.statements = std::move(reversed);
  return used;
}

}  // namespace

void PlaceFrees(exec::HostProgram& program) {
  Registers allocated;
  FindAllocated(program.main, allocated);
  Place(program.main, allocated);
}

}  // namespace kiln::lowering
