#include "lowering/exec/lower.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/status.h"
#include "ir/exec/gears.h"
#include "lowering/exec/frees.h"

namespace kiln::lowering {
namespace {

using exec::Verb;

// Widens the ports' types to allow these values too, and gives the values' own.
absl::StatusOr<std::vector<ir::TensorType>> Admit(const ir::Graph& graph,
                                                  std::span<const ir::ValueId> values,
                                                  std::vector<exec::Port>& ports) {
  const auto dtype_of = [&](ir::ValueId id) { return graph[id].type.dtype; };
  if (!std::ranges::equal(values, ports, {}, dtype_of,
                          [](const exec::Port& port) { return port.type.dtype; }))
    return Invalid("the gears differ in their inputs' or outputs' number or types");
  std::vector<ir::TensorType> types;
  for (size_t i = 0; i < values.size(); ++i)
    ports[i].type = ir::Join(ports[i].type, types.emplace_back(graph[values[i]].type));
  return types;
}

std::span<const ir::ValueId> AllBut(size_t last, std::span<const ir::ValueId> values) {
  return values.first(values.size() - last);
}

}  // namespace

void Lowering::Begin(const ir::Graph& graph) {
  exec::HostProgram& host = assembly_.executable.host;
  for (const ir::ValueId id : AllBut(states_, graph.body.inputs)) {
    host.inputs.push_back({graph[id].name, graph[id].type});
    const exec::Register input = host.main.arguments.emplace_back(NewRegister());
    // A caller may give it on the device alone. If not, fetching it costs nothing.
    inputs_.push_back({.held = input, .device = input});
  }
  for (int32_t i = 0; const ir::ValueId id : std::span(graph.body.inputs).last(states_)) {
    host.states.push_back({graph[id].name, graph[id].type});
    const exec::Register state = NewRegister();
    host.main.statements.push_back({.verb = Verb::kState, .index = i++, .results = {state}});
    inputs_.push_back({.held = state, .device = state});
  }
  allocator_ = NewRegister();
  host.main.statements.push_back({.verb = Verb::kAllocator, .results = {allocator_}});
  for (int32_t i = 0; const ir::ValueId id : AllBut(states_, graph.body.outputs)) {
    host.outputs.push_back({graph.output_names[i], graph[id].type});
    host.copied[i] = "zero-copy is off";
    host.main.statements.push_back({.verb = Verb::kDestination,
                                    .index = i++,
                                    .results = {destinations_.emplace_back(NewRegister())}});
  }
}

absl::Status Lowering::Add(const ir::Graph& graph) {
  if (assembly_.streams < 1 || assembly_.streams > exec::kMaxStreams) {
    return Invalid("there can be 1 to ", exec::kMaxStreams, " streams, not ", assembly_.streams);
  }
  if (blocks_.empty()) Begin(graph);
  exec::HostProgram& host = assembly_.executable.host;
  exec::Gear& gear = host.gears.emplace_back();
  KILN_ASSIGN_OR_RETURN(gear.inputs, Admit(graph, AllBut(states_, graph.body.inputs), host.inputs));
  KILN_ASSIGN_OR_RETURN(gear.outputs,
                        Admit(graph, AllBut(states_, graph.body.outputs), host.outputs));
  for (size_t i = 0; i < states_; ++i) {
    const ir::TensorType& type = graph[std::span(graph.body.inputs).last(states_)[i]].type;
    if (exec::StateType({"", type}, 0) != exec::StateType(host.states[i], 0))
      return Invalid("the gears differ in the shape of the state \"", host.states[i].name, "\"");
  }
  KILN_ASSIGN_OR_RETURN(blocks_.emplace_back(), LowerBlock(graph, inputs_, allocator_, assembly_));
  return absl::OkStatus();
}

absl::StatusOr<Unplanned> Lowering::Finish() && {
  exec::HostProgram& host = assembly_.executable.host;
  std::vector<exec::Statement>& main = host.main.statements;
  std::vector<exec::Register> results = blocks_[0].results;
  if (blocks_.size() == 1) {
    host.gears.clear();
    std::ranges::move(blocks_[0].statements, std::back_inserter(main));
  } else {
    const exec::Register gear = NewRegister();
    for (exec::Register& result : results) result = NewRegister();
    main.push_back({.verb = Verb::kGear, .results = {gear}});
    main.push_back({.verb = Verb::kCase,
                    .operands = {gear},
                    .results = results,
                    .blocks = std::move(blocks_)});
  }
  for (size_t i = 0; i < destinations_.size(); ++i)
    main.push_back({.verb = Verb::kDeliver, .operands = {destinations_[i], results[i]}});
  for (int32_t i = 0; const exec::Register state : std::span(results).last(states_))
    main.push_back({.verb = Verb::kKeep, .index = i++, .operands = {state}});
  PlaceFrees(host);
  KILN_RETURN_IF_ERROR(exec::VerifyGears(host));
  Unplanned result{std::move(assembly_.executable), {.branches = std::move(assembly_.problems)}};
  for (auto& [operand, anchor] : assembly_.anchors)
    result.buffers.anchors.push_back(std::move(anchor));
  return result;
}

}  // namespace kiln::lowering
