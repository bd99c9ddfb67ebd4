#include "lowering/exec/zero_copy.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "lowering/exec/frees.h"

namespace kiln::lowering {
namespace {

using exec::Block;
using exec::Register;
using exec::Statement;
using exec::Verb;

// Whether an allocation took the destination, and if the output may be copied all the same, why.
struct Outcome {
  bool taken = false;
  std::string reason;
};

class Threading {
 public:
  explicit Threading(exec::Executable& executable) : host_(executable.host) {
    Index(host_.main, executable.sections);
  }

  // Hands `destination`, a register of `block`, to the allocation behind `value`.
  Outcome Thread(const Block& block, Register value, Register destination) {
    auto found = definitions_.find(value);
    for (; found != definitions_.end(); found = definitions_.find(value)) {
      const Statement& statement = *found->second.statement;
      if (statement.verb != Verb::kView && statement.verb != Verb::kUpload) break;
      value = statement.operands[statement.verb == Verb::kView ? 0 : 1];
    }
    if (found == definitions_.end()) return {false, "it is an input of the model"};
    Statement& statement = *found->second.statement;
    if (statement.verb == Verb::kWeight) return {false, "it is a constant"};
    if (statement.verb == Verb::kState || statement.verb == Verb::kExtend)
      return {false, "it is part of the state"};
    if (statement.verb == Verb::kLoop) return {false, "it comes out of a loop"};
    if (statement.verb != Verb::kAllocate && statement.verb != Verb::kClaim &&
        statement.verb != Verb::kCase)
      return {false, "it comes from the host"};
    if (found->second.block != &block) return {false, "a branch passes on a value from outside it"};
    if (!traced_.insert(value).second) return {false, "it is the same value as an earlier output"};
    if (statement.verb == Verb::kCase) return ThreadIntoBranches(statement, value, destination);
    if (host_.zero_copy == exec::ZeroCopy::kAlways) {
      statement.verb = Verb::kClaim;
      statement.operands = {destination, statement.operands[1]};
    } else {
      statement.operands[2] = destination;
    }
    return {true, copied_in_section_.contains(value)
                      ? "it is part of a larger tensor, or its op needs planned memory"
                      : ""};
  }

 private:
  struct Definition {
    Statement* statement = nullptr;
    const Block* block = nullptr;
  };

  void Index(Block& block, const std::vector<exec::Section>& sections) {
    for (Statement& statement : block.statements) {
      for (const Register result : statement.results) definitions_[result] = {&statement, &block};
      for (Block& inner : statement.blocks) Index(inner, sections);
      if (statement.verb != Verb::kCall) continue;
      const exec::Section& section = sections[statement.index];
      for (const exec::Step& step : section.steps) {
        if (const std::optional<int32_t> output = exec::OutputCopiedBy(section, step))
          copied_in_section_.insert(statement.operands[section.inputs.size() + *output]);
      }
    }
  }

  Outcome ThreadIntoBranches(Statement& choice, Register value, Register destination) {
    const size_t index = std::ranges::find(choice.results, value) - choice.results.begin();
    Outcome all;
    for (Block& branch : choice.blocks) {
      const Register inner =
          branch.arguments.emplace_back(static_cast<Register>(host_.registers++));
      const Outcome outcome = Thread(branch, branch.results[index], inner);
      all.taken |= outcome.taken;
      if (all.reason.empty()) all.reason = outcome.reason;
    }
    if (all.taken) {
      choice.operands.push_back(destination);
    } else {
      for (Block& branch : choice.blocks) branch.arguments.pop_back();
    }
    return all;
  }

  exec::HostProgram& host_;
  absl::flat_hash_map<Register, Definition> definitions_;
  absl::flat_hash_set<Register> traced_;
  absl::flat_hash_set<Register> copied_in_section_;
};

}  // namespace

void ApplyZeroCopy(exec::Executable& executable, exec::ZeroCopy mode) {
  if (mode == exec::ZeroCopy::kOff) return;
  exec::HostProgram& host = executable.host;
  host.zero_copy = mode;
  host.copied.clear();
  Threading threading(executable);
  absl::flat_hash_map<Register, int32_t> outputs;  // By destination.
  for (const Statement& statement : host.main.statements) {
    if (statement.verb == Verb::kDestination) outputs[statement.results[0]] = statement.index;
    if (statement.verb != Verb::kDeliver) continue;
    Outcome outcome = threading.Thread(host.main, statement.operands[1], statement.operands[0]);
    if (!outcome.reason.empty())
      host.copied[outputs.at(statement.operands[0])] = std::move(outcome.reason);
  }
  PlaceFrees(host);
}

}  // namespace kiln::lowering
