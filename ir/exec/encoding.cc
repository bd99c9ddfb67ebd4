#include "ir/exec/encoding.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "ir/attribute_text.h"
#include "ir/exec/host_text.h"
#include "ir/exec/program.pb.h"
#include "ir/storage.h"
#include "ir/tile/text.h"

namespace kiln::exec {
namespace {

using Ports = google::protobuf::RepeatedPtrField<proto::Port>;

void EncodePorts(const std::vector<Port>& ports, Ports& stored) {
  for (const Port& port : ports) {
    proto::Port& entry = *stored.Add();
    entry.set_name(port.name);
    entry.set_type(ir::ToString(port.type));
  }
}

void EncodeAction(const Launch& launch, proto::Step& step) {
  proto::Launch& stored = *step.mutable_launch();
  stored.set_name(launch.name);
  stored.set_op(std::string(launch.op->name));
  stored.set_attributes(ir::PrintAttributes(launch.attributes));
  for (const ValueId id : launch.inputs) stored.add_inputs(static_cast<int32_t>(id));
  for (const ValueId id : launch.outputs) stored.add_outputs(static_cast<int32_t>(id));
  stored.set_workspace(static_cast<int32_t>(launch.workspace));
  stored.set_macs(launch.macs);
  if (!launch.tile_call) return;
  proto::TileCall& call = *stored.mutable_tile_call();
  call.set_program(launch.tile_call->program);
  call.set_blocks(launch.tile_call->blocks);
  for (const int64_t word : launch.tile_call->tiling_data) call.add_tiling_data(word);
}
void EncodeAction(const Copy& copy, proto::Step& step) {
  step.mutable_copy()->set_source(static_cast<int32_t>(copy.source));
  step.mutable_copy()->set_target(static_cast<int32_t>(copy.target));
}
void EncodeAction(const Record& record, proto::Step& step) { step.set_record(record.event); }
void EncodeAction(const Wait& wait, proto::Step& step) { step.set_wait(wait.event); }

absl::Status DecodePorts(const Ports& stored, std::vector<Port>& ports) {
  for (const proto::Port& port : stored) {
    KILN_ASSIGN_OR_RETURN(ir::TensorType type, ir::ParseType(port.type()));
    ports.push_back({port.name(), std::move(type)});
  }
  return absl::OkStatus();
}

absl::StatusOr<ir::Tensor> DecodeConstant(const proto::Constant& stored,
                                          const std::shared_ptr<const std::byte>& weights,
                                          int64_t weight_bytes) {
  KILN_ASSIGN_OR_RETURN(ir::TensorType type, ir::ParseType(stored.type()));
  if (!type.is_static() || stored.offset() < 0 || stored.offset() % kConstantAlignment != 0 ||
      stored.offset() > weight_bytes - ir::StorageBytes(type)) {
    return Invalid("the weights hold no ", stored.type(), " at offset ", stored.offset());
  }
  return ir::Tensor::Wrap(std::move(type), {weights, weights.get() + stored.offset()});
}

absl::StatusOr<Value> DecodeValue(const proto::Value& stored) {
  KILN_ASSIGN_OR_RETURN(ir::TensorType type, ir::ParseType(stored.type()));
  const std::optional<Space> space = EnumNamed<Space>(stored.space());
  if (!space) return Invalid("there is no space \"", stored.space(), "\"");
  return Value{
      stored.name(), std::move(type), {*space, stored.index(), stored.offset()}, stored.root()};
}

// Versions by name.
std::map<std::string, int64_t> PluginsOf(const Executable& executable) {
  std::map<std::string, int64_t> plugins;
  const auto add = [&](const ir::OpSchema* op) {
    if (op->plugin != nullptr) plugins[op->plugin->name] = op->plugin->version;
  };
  for (const Operation& operation : executable.host.operations) add(operation.op);
  for (const Section& section : executable.sections) {
    for (const Step& step : section.steps) {
      if (const auto* launch = std::get_if<Launch>(&step.action)) add(launch->op);
    }
  }
  return plugins;
}

absl::Status CheckPlugins(const proto::Program& stored, const ir::OpRegistry& registry) {
  const std::vector<const ir::OpSchema*> ops = registry.PluginOps();
  std::vector<std::string> lacking;
  for (const proto::Plugin& needed : stored.plugins()) {
    const auto op = std::ranges::find(ops, needed.name(),
                                      [](const ir::OpSchema* op) { return op->plugin->name; });
    if (op != ops.end() && (*op)->plugin->version == needed.version()) continue;
    lacking.push_back(absl::StrCat(
        "version ", needed.version(), " of the plugin \"", needed.name(), "\", ",
        op == ops.end() ? "which is not loaded"
                        : absl::StrCat("but version ", (*op)->plugin->version, " is loaded")));
  }
  return lacking.empty() ? absl::OkStatus()
                         : Unsupported("it needs ", absl::StrJoin(lacking, "; and "));
}

absl::StatusOr<Launch> DecodeLaunch(const proto::Launch& stored, const ir::OpRegistry& registry) {
  Launch launch{.name = stored.name(),
                .op = registry.Find(stored.op()),
                .workspace = ValueId{stored.workspace()},
                .macs = stored.macs()};
  if (launch.op == nullptr) {
    return Unsupported("it needs the op \"", stored.op(), "\", which this Kiln lacks");
  }
  KILN_ASSIGN_OR_RETURN(launch.attributes, ir::ParseAttributes(stored.attributes()));
  for (const int32_t id : stored.inputs()) launch.inputs.push_back(ValueId{id});
  for (const int32_t id : stored.outputs()) launch.outputs.push_back(ValueId{id});
  if (stored.has_tile_call()) {
    const proto::TileCall& call = stored.tile_call();
    launch.tile_call = {
        call.program(), call.blocks(), {call.tiling_data().begin(), call.tiling_data().end()}};
  }
  return launch;
}

absl::StatusOr<Step> DecodeStep(const proto::Step& stored, const ir::OpRegistry& registry) {
  switch (stored.action_case()) {
    case proto::Step::kLaunch: {
      KILN_ASSIGN_OR_RETURN(Launch launch, DecodeLaunch(stored.launch(), registry));
      return Step{stored.stream(), std::move(launch)};
    }
    case proto::Step::kCopy:
      return Step{stored.stream(),
                  Copy{ValueId{stored.copy().source()}, ValueId{stored.copy().target()}}};
    case proto::Step::kRecord:
      return Step{stored.stream(), Record{stored.record()}};
    case proto::Step::kWait:
      return Step{stored.stream(), Wait{stored.wait()}};
    case proto::Step::ACTION_NOT_SET:
      break;
  }
  return Invalid("a step is of no known kind");
}

void EncodeSection(const Section& section, proto::Section& stored) {
  stored.set_streams(section.streams);
  stored.set_events(section.events);
  EncodePorts(section.inputs, *stored.mutable_inputs());
  EncodePorts(section.outputs, *stored.mutable_outputs());
  for (const Arena& arena : section.arenas) {
    proto::Arena& entry = *stored.add_arenas();
    entry.set_bytes(arena.bytes);
    entry.set_lower_bound(arena.lower_bound);
  }
  for (const Value& value : section.values) {
    proto::Value& entry = *stored.add_values();
    entry.set_name(value.name);
    entry.set_type(ir::ToString(value.type));
    entry.set_space(std::string(NameOf(value.place.space)));
    entry.set_index(value.place.index);
    entry.set_offset(value.place.offset);
    entry.set_root(value.root);
  }
  for (const Step& step : section.steps) {
    proto::Step& entry = *stored.add_steps();
    entry.set_stream(step.stream);
    std::visit([&](const auto& action) { EncodeAction(action, entry); }, step.action);
  }
}

absl::StatusOr<Section> DecodeSection(const proto::Section& stored,
                                      const ir::OpRegistry& registry) {
  Section section{.streams = stored.streams(), .events = stored.events()};
  KILN_RETURN_IF_ERROR(DecodePorts(stored.inputs(), section.inputs));
  KILN_RETURN_IF_ERROR(DecodePorts(stored.outputs(), section.outputs));
  for (const proto::Arena& arena : stored.arenas()) {
    section.arenas.push_back({arena.bytes(), arena.lower_bound()});
  }
  for (const proto::Value& entry : stored.values()) {
    KILN_ASSIGN_OR_RETURN(section.values.emplace_back(), DecodeValue(entry));
  }
  for (const proto::Step& entry : stored.steps()) {
    KILN_ASSIGN_OR_RETURN(section.steps.emplace_back(), DecodeStep(entry, registry));
  }
  return section;
}

using StoredDimensions = google::protobuf::RepeatedPtrField<proto::Dimension>;

void EncodeDimensions(std::span<const Port> ports, StoredDimensions& stored) {
  for (int32_t port = 0; port < std::ssize(ports); ++port) {
    for (const auto& [axis, open] : ports[port].dimensions) {
      proto::Dimension& entry = *stored.Add();
      entry.set_port(port);
      entry.set_axis(axis);
      entry.set_name(open.name);
      entry.set_least(open.least);
      entry.set_most(open.most);
    }
  }
}

absl::Status DecodeDimensions(const StoredDimensions& stored, std::span<Port> ports) {
  for (const proto::Dimension& entry : stored) {
    if (entry.port() < 0 || entry.port() >= std::ssize(ports) || entry.axis() < 0 ||
        entry.axis() >= ports[entry.port()].type.rank())
      return Invalid("it describes a dimension that no input or output has");
    ports[entry.port()].dimensions[entry.axis()] = {entry.name(), entry.least(), entry.most()};
  }
  return absl::OkStatus();
}

void EncodeMetadata(const ir::ModelMetadata& metadata, proto::Metadata& stored) {
  stored.set_producer_name(metadata.producer_name);
  stored.set_graph_name(metadata.graph_name);
  stored.set_domain(metadata.domain);
  stored.set_description(metadata.description);
  stored.set_graph_description(metadata.graph_description);
  stored.set_version(metadata.version);
  for (const auto& [key, value] : metadata.custom) {
    proto::Metadata::Entry& entry = *stored.add_custom();
    entry.set_key(key);
    entry.set_value(value);
  }
}

ir::ModelMetadata DecodeMetadata(const proto::Metadata& stored) {
  ir::ModelMetadata metadata{stored.producer_name(), stored.graph_name(),        stored.domain(),
                             stored.description(),   stored.graph_description(), stored.version()};
  for (const auto& entry : stored.custom()) metadata.custom[entry.key()] = entry.value();
  return metadata;
}

}  // namespace

absl::StatusOr<std::string> EncodeProgram(const Executable& executable,
                                          std::span<const int64_t> offsets) {
  proto::Program stored;
  stored.set_chip(tile::ChipToJson(executable.chip));
  stored.set_device(std::string(NameOf(executable.device)));
  if (executable.kernels != ir::DefaultKernelsOf(executable.device))
    stored.set_kernels(std::string(NameOf(executable.kernels)));
  stored.set_stands_in(executable.stands_in);
  if (executable.precision != ir::DType::kF32)
    stored.set_precision(std::string(NameOf(executable.precision)));
  for (const auto& program : executable.programs) stored.add_tile_programs(tile::Print(*program));
  for (size_t i = 0; const ir::Tensor& constant : executable.constants) {
    proto::Constant& entry = *stored.add_constants();
    entry.set_type(ir::ToString(constant.type()));
    entry.set_offset(offsets[i++]);
  }
  for (const auto& [name, version] : PluginsOf(executable)) {
    proto::Plugin& entry = *stored.add_plugins();
    entry.set_name(name);
    entry.set_version(version);
  }
  for (const std::string& name : executable.defaulted_inputs) stored.add_defaulted_inputs(name);
  EncodeMetadata(executable.metadata, *stored.mutable_metadata());
  EncodeDimensions(executable.host.inputs, *stored.mutable_input_dimensions());
  EncodeDimensions(executable.host.outputs, *stored.mutable_output_dimensions());
  stored.set_host(PrintHostProgram(executable.host));
  for (const Section& section : executable.sections) EncodeSection(section, *stored.add_sections());
  std::string bytes;
  if (!stored.SerializeToString(&bytes)) return Exhausted("the program is larger than 2 GiB");
  return bytes;
}

absl::StatusOr<Executable> DecodeProgram(absl::string_view bytes,
                                         const std::shared_ptr<const std::byte>& weights,
                                         int64_t weight_bytes, const ir::OpRegistry& registry) {
  proto::Program stored;
  if (!std::in_range<int>(bytes.size()) ||
      !stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return Invalid("the program cannot be parsed");
  }
  KILN_RETURN_IF_ERROR(CheckPlugins(stored, registry));
  Executable executable;
  KILN_ASSIGN_OR_RETURN(executable.chip, tile::ChipFromJson(stored.chip()));
  const std::optional<ir::DeviceKind> device = EnumNamed<ir::DeviceKind>(stored.device());
  if (!device)
    return Unsupported("it is for the device \"", stored.device(), "\", which this Kiln lacks");
  executable.device = *device;
  const std::optional<ir::KernelSource> kernels =
      stored.kernels().empty() ? ir::DefaultKernelsOf(*device)
                               : EnumNamed<ir::KernelSource>(stored.kernels());
  if (!kernels)
    return Unsupported("it needs the kernels \"", stored.kernels(), "\", which this Kiln lacks");
  executable.kernels = *kernels;
  executable.stands_in = stored.stands_in();
  if (!stored.precision().empty()) {
    const std::optional<ir::DType> precision = EnumNamed<ir::DType>(stored.precision());
    if (!precision) return Invalid("its precision, \"", stored.precision(), "\", is not a type");
    executable.precision = *precision;
  }
  for (const std::string& text : stored.tile_programs()) {
    KILN_ASSIGN_OR_RETURN(tile::Program program, tile::Parse(text));
    executable.programs.push_back(std::make_shared<const tile::Program>(std::move(program)));
  }
  for (const proto::Constant& entry : stored.constants()) {
    KILN_ASSIGN_OR_RETURN(ir::Tensor constant, DecodeConstant(entry, weights, weight_bytes));
    executable.constants.push_back(std::move(constant));
  }
  executable.defaulted_inputs = {stored.defaulted_inputs().begin(),
                                 stored.defaulted_inputs().end()};
  executable.metadata = DecodeMetadata(stored.metadata());
  Reader reader(stored.host(), registry);
  KILN_ASSIGN_OR_RETURN(executable.host, Annotate(ParseHostProgram(reader), "its host program"));
  KILN_RETURN_IF_ERROR(DecodeDimensions(stored.input_dimensions(), executable.host.inputs));
  KILN_RETURN_IF_ERROR(DecodeDimensions(stored.output_dimensions(), executable.host.outputs));
  for (const proto::Section& entry : stored.sections()) {
    KILN_ASSIGN_OR_RETURN(executable.sections.emplace_back(), DecodeSection(entry, registry));
  }
  return executable;
}

}  // namespace kiln::exec
