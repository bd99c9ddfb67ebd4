#include "tools/cli/random_inputs.h"

#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/model_source.h"
#include "api/option_text.h"
#include "base/status.h"
#include "ir/exec/gears.h"
#include "tools/cli/option_flags.h"
#include "tools/tensor_io/random_tensor.h"

namespace kiln::tools {
namespace {

absl::StatusOr<std::vector<exec::Port>> PortsForRandomInputs(const exec::HostProgram& host) {
  KILN_ASSIGN_OR_RETURN(
      const api::NamedShapes shapes,
      api::ParseNamedShapes(TextOfFlag("input_shape"), api::SizeRanges::kLargest));
  const bool lists_gears =
      IsGiven("dynamic_batch_size") || IsGiven("dynamic_image_size") || IsGiven("dynamic_dims");
  std::vector<exec::Port> ports = (!shapes.empty() || IsGiven("dims")) && !lists_gears
                                      ? host.inputs
                                      : exec::InputsOfGear(host, 0);
  for (const auto& [name, shape] : shapes)
    KILN_RETURN_IF_ERROR(
        Annotate(api::FixShape(ports, name, {shape.begin(), shape.end()}), "--input_shape"));
  for (const auto& [name, size] : OptionsFromFlags().dims)
    KILN_RETURN_IF_ERROR(Annotate(api::FixDimension(ports, name, size), "--dims"));
  for (exec::Port& port : ports) {
    for (const auto& [axis, open] : port.dimensions) {
      if (!ir::IsKnown(port.type.shape[axis]) && open.most != INT64_MAX)
        port.type.shape[axis] = open.most;
    }
  }
  KILN_RETURN_IF_ERROR(CheckSizedForRandomInputs(ports));
  return ports;
}

}  // namespace

absl::Status CheckSizedForRandomInputs(std::span<const exec::Port> ports) {
  std::vector<exec::Port> open;
  std::vector<std::string> example;
  std::set<std::string> names;
  bool all_named = true;
  for (const exec::Port& port : ports) {
    const auto& [name, type, dimensions] = port;
    if (type.is_static()) continue;
    open.push_back(port);
    all_named &= type.ranked;
    for (int axis = 0; axis < type.rank(); ++axis) {
      if (ir::IsKnown(type.shape[axis])) continue;
      const auto found = dimensions.find(axis);
      all_named &= found != dimensions.end() && !found->second.name.empty();
      if (all_named) names.insert(found->second.name + "=N");
    }
    const auto append = [](std::string* out, int64_t size) {
      out->append(ir::IsKnown(size) ? absl::StrCat(size) : "N");
    };
    example.push_back(
        absl::StrCat(name, ":", type.ranked ? absl::StrJoin(type.shape, ",", append) : "N,N"));
  }
  if (open.empty()) return absl::OkStatus();
  if (all_named) {
    return Invalid(
        "random inputs need sizes for the model's open dimensions; give --inputs, or --dims=\"",
        absl::StrJoin(names, ","), "\" with a size for each N, or --input_shape");
  }
  return Invalid("random inputs need sizes for the open dimensions of ", exec::Describe(open),
                 "; give --inputs, or --input_shape=\"", absl::StrJoin(example, ";"),
                 "\" with a size for each N");
}

absl::StatusOr<std::vector<ir::Tensor>> RandomInputs(const api::Runner& runner) {
  KILN_ASSIGN_OR_RETURN(const std::vector<exec::Port> ports,
                        PortsForRandomInputs(runner.executable().host));
  std::vector<ir::Tensor> inputs;
  for (uint32_t i = 0; i < ports.size(); ++i) {
    KILN_ASSIGN_OR_RETURN(ir::Tensor input, runner.ReadsInput(i)
                                                ? RandomTensor(ports[i].type, i)
                                                : ir::Tensor::Allocate(ports[i].type));
    inputs.push_back(std::move(input));
  }
  return inputs;
}

}  // namespace kiln::tools
