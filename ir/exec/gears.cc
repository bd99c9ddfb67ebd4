#include "ir/exec/gears.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/suggest.h"

namespace kiln::exec {
namespace {

std::vector<Port> WithTypes(std::vector<Port> ports, std::span<const ir::TensorType> types) {
  for (size_t i = 0; i < ports.size(); ++i) ports[i].type = types[i];
  return ports;
}

absl::Status CheckFit(std::span<const Port> ports, std::span<const ir::TensorType> inputs) {
  std::map<int64_t, int64_t> symbols;
  for (size_t i = 0; i < ports.size(); ++i) {
    ir::TensorType needed = ports[i].type;
    const ir::TensorType& given = inputs[i];
    for (int axis = 0; axis < std::min(needed.rank(), given.rank()); ++axis) {
      int64_t& size = needed.shape[axis];
      if (size < ir::kUnknownDim) size = symbols.try_emplace(size, given.shape[axis]).first->second;
    }
    const bool in_range = std::ranges::all_of(ports[i].dimensions, [&](const auto& entry) {
      const auto& [axis, open] = entry;
      return axis >= given.rank() ||
             (given.shape[axis] >= open.least && given.shape[axis] <= open.most);
    });
    if (in_range && ir::Fits(given, needed)) continue;
    const bool right_shape = in_range && ir::Fits({needed.dtype, given.shape}, needed);
    const bool is_named = !ports[i].dimensions.empty();
    return Invalid("input \"", ports[i].name, "\" has the wrong ", right_shape ? "type" : "shape",
                   ": the model needs ", is_named ? TypeText(ports[i]) : ir::ToString(needed),
                   ", but was given ", ir::ToString(given));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status VerifyGears(const HostProgram& program) {
  const std::vector<Gear>& gears = program.gears;
  if (gears.empty()) return absl::OkStatus();
  if (gears.size() > kMaxGears)
    return Invalid("there can be at most ", kMaxGears, " gears, not ", gears.size());
  const auto choice = std::ranges::find(program.main.statements, Verb::kCase, &Statement::verb);
  if (choice == program.main.statements.end() || choice->blocks.size() != gears.size())
    return Invalid("main has no case with a block for each gear");
  for (size_t i = 0; i < gears.size(); ++i) {
    if (!std::ranges::equal(gears[i].inputs, program.inputs, ir::Fits, {}, &Port::type) ||
        !std::ranges::equal(gears[i].outputs, program.outputs, ir::Fits, {}, &Port::type) ||
        !std::ranges::all_of(gears[i].inputs, &ir::TensorType::is_static)) {
      return Invalid("gear ", i, " does not suit the model's inputs and outputs");
    }
    const size_t first = std::ranges::find(gears, gears[i].inputs, &Gear::inputs) - gears.begin();
    if (first < i)
      return Invalid("gears ", first, " and ", i, " both take ",
                     Describe(InputsOfGear(program, i)));
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> PickGear(const HostProgram& program,
                                const std::vector<ir::TensorType>& given) {
  if (given.size() != program.inputs.size()) {
    return Invalid("the wrong number of inputs: the model needs ", program.inputs.size(), " (",
                   Describe(program.inputs), "), but was given ", given.size());
  }
  if (program.gears.empty()) {
    KILN_RETURN_IF_ERROR(CheckFit(program.inputs, given));
    return 0;
  }
  const auto gear = std::ranges::find(program.gears, given, &Gear::inputs);
  if (gear != program.gears.end()) return gear - program.gears.begin();
  std::string list;
  for (size_t i = 0; i < program.gears.size(); ++i)
    absl::StrAppend(&list, "\n  ", Describe(InputsOfGear(program, i)));
  return Invalid("no gear takes ", Describe(WithTypes(program.inputs, given)),
                 "; the gears are:", list);
}

absl::StatusOr<size_t> FindPort(std::span<const Port> ports, absl::string_view name,
                                absl::string_view side) {
  const auto port = std::ranges::find(ports, std::string(name), &Port::name);
  if (port != ports.end()) return port - ports.begin();
  return Invalid("there is no ", side, " \"", name, "\"; the model has ", Describe(ports),
                 DidYouMean(name, ports, &Port::name));
}

std::vector<Port> InputsOfGear(const HostProgram& program, size_t gear) {
  return program.gears.empty() ? program.inputs
                               : WithTypes(program.inputs, program.gears[gear].inputs);
}

std::vector<Port> OutputsOfGear(const HostProgram& program, size_t gear) {
  return program.gears.empty() ? program.outputs
                               : WithTypes(program.outputs, program.gears[gear].outputs);
}

}  // namespace kiln::exec
