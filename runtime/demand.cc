#include "runtime/demand.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <set>
#include <span>
#include <utility>
#include <variant>

#include "ir/exec/access_history.h"
#include "ir/ops/shape_ops.h"

namespace kiln::runtime {
namespace {

// Ascend C may branch on any of its inputs.
std::vector<int> SteeringOf(const ir::OpSchema& op, const tile::Program& program) {
  if (!op.IsWrittenInAscendC()) return tile::SteeringArguments(program);
  std::vector<int> inputs(
      std::ranges::count(program.arguments, tile::Argument::Role::kIn, &tile::Argument::role));
  std::iota(inputs.begin(), inputs.end(), 0);
  return inputs;
}

using exec::Register;
using exec::Statement;
using exec::Verb;

Demand UniformDemand(const exec::Executable& executable, bool demanded) {
  Demand demand{std::vector<bool>(executable.host.registers, demanded)};
  for (const exec::Section& section : executable.sections)
    demand.steps.emplace_back(section.steps.size(), demanded);
  return demand;
}

// Goes from readers back to writers. A loop can hand a demand round, so it repeats until none is
// new.
class Tracer {
 public:
  explicit Tracer(const exec::Executable& executable)
      : executable_(executable), demand_(UniformDemand(executable, false)) {}

  Demand Run() && {
    while (std::exchange(changed_, false)) Trace(executable_.host.main);
    return std::move(demand_);
  }

 private:
  void Need(Register id) {
    if (id == Register::kAbsent || demand_[id]) return;
    demand_.registers[static_cast<size_t>(id)] = true;
    changed_ = true;
  }

  void Pass(Register from, Register to) {
    if (demand_[from]) Need(to);
  }

  void Trace(const exec::Block& block) {
    for (auto statement = block.statements.rbegin(); statement != block.statements.rend();
         ++statement)
      Trace(*statement);
  }

  void Trace(const Statement& statement) {
    const std::vector<Register>& operands = statement.operands;
    const Verb verb = statement.verb;
    if (verb == Verb::kFetch || verb == Verb::kCase) Need(operands[0]);
    if (verb == Verb::kState && demand_[statement.results[0]])
      changed_ |= states_.insert(statement.index).second;
    if (verb == Verb::kKeep && states_.contains(statement.index)) Need(operands[0]);
    if (verb == Verb::kView || verb == Verb::kExtend) Pass(statement.results[0], operands[0]);
    if (verb == Verb::kUpload) Pass(statement.results[0], operands[1]);
    if (verb == Verb::kInfer || verb == Verb::kCompute) TraceHostInputs(statement);
    if (verb == Verb::kLaunch) TraceLaunch(statement);
    if (verb == Verb::kCall) TraceCall(statement);
    if (verb == Verb::kLoop) return TraceLoop(statement);
    for (const exec::Block& branch : statement.blocks) {
      for (size_t i = 0; i < branch.results.size(); ++i)
        Pass(statement.results[i], branch.results[i]);
      Trace(branch);
    }
  }

  void TraceHostInputs(const Statement& statement) {
    const ir::OpSchema& op = *executable_.host.operations[statement.index].op;
    for (size_t i = 0; i < statement.operands.size(); ++i) {
      if (op.IsHostInput(i) || (statement.verb == Verb::kCompute && &op != &ir::ops::kShape))
        Need(statement.operands[i]);
    }
  }

  void TraceLaunch(const Statement& launch) {
    const exec::Operation& operation = executable_.host.operations[launch.index];
    std::vector<Register> arguments;
    for (int32_t i = 0; i < operation.inputs; ++i) {
      const Register input = launch.operands[exec::kLaunchInputs + i];
      if (operation.op->IsTilingInput(i)) Need(input);
      if (input != Register::kAbsent && !operation.op->IsHostInput(i)) arguments.push_back(input);
    }
    for (const Register output : std::span(launch.operands).last(operation.outputs)) {
      for (const Register input : arguments) Pass(output, input);
    }
    for (const auto& [key, program] : operation.kernels.value_or(exec::Kernels()).programs) {
      for (const size_t index : SteeringOf(*operation.op, *executable_.programs[program])) {
        if (index < arguments.size()) Need(arguments[index]);
      }
    }
  }

  void TraceLoop(const Statement& loop) {
    const exec::Block& body = loop.blocks[0];
    for (const Register steering : {loop.operands[1], loop.operands[2], body.results[0]})
      Need(steering);
    for (size_t i = 0; i < loop.results.size(); ++i) {
      Pass(loop.results[i], body.results[i + 1]);
      if (i + 1 >= body.arguments.size()) continue;
      Pass(loop.results[i], loop.operands[exec::kLoopCarried + i]);
      Pass(body.arguments[i + 1], loop.results[i]);
    }
    Trace(body);
  }

  std::vector<exec::ValueId> SteeringValues(const exec::Step& step) const {
    const auto* launch = std::get_if<exec::Launch>(&step.action);
    if (launch == nullptr || !launch->tile_call) return {};
    const std::vector<exec::ValueId> arguments = exec::ArgumentsOf(*launch);
    std::vector<exec::ValueId> values;
    for (const auto index :
         SteeringOf(*launch->op, *executable_.programs[launch->tile_call->program])) {
      values.push_back(arguments[index]);
    }
    return values;
  }

  void TraceCall(const Statement& call) {
    // One value that a step reads, and who made it.
    struct Read {
      exec::StepIndex reader = 0;
      bool steers = false;
      exec::Place place;
      std::vector<exec::StepIndex> writers;
    };
    const exec::Section& section = executable_.sections[call.index];
    std::vector<bool>& steps = demand_.steps[call.index];
    std::vector<Read> reads;
    exec::AccessHistory history(executable_, section);
    for (exec::StepIndex step = 0; step < std::ssize(section.steps); ++step) {
      const std::vector<exec::ValueId> steering = SteeringValues(section.steps[step]);
      const exec::Accesses accesses = exec::AccessesOf(section.steps[step]);
      for (const exec::ValueId id : accesses.reads)
        reads.push_back(
            {step, std::ranges::count(steering, id) > 0, section[id].place, history.WritersOf(id)});
      for (const exec::ValueId id : accesses.writes) {
        const exec::Place& place = section[id].place;
        if (place.space == exec::Space::kOutput &&
            demand_[call.operands[section.inputs.size() + place.index]])
          steps[step] = true;
      }
      history.Add(step);
    }
    for (auto read = reads.rbegin(); read != reads.rend(); ++read) {
      if (!read->steers && !steps[read->reader]) continue;
      if (read->place.space == exec::Space::kInput) Need(call.operands[read->place.index]);
      for (const exec::StepIndex writer : read->writers) steps[writer] = true;
    }
  }

  const exec::Executable& executable_;
  Demand demand_;
  std::set<int32_t> states_;  // Those that are demanded.
  bool changed_ = true;
};

}  // namespace

Demand FullDemand(const exec::Executable& executable) { return UniformDemand(executable, true); }

Demand TimingDemand(const exec::Executable& executable) { return Tracer(executable).Run(); }

}  // namespace kiln::runtime
