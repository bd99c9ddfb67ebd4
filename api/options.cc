#include "api/options.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_join.h"
#include "api/devices.h"
#include "base/enum_names.h"
#include "base/status.h"

namespace kiln::api {
namespace {

using Given = const CompileOptions&;
using Kind = GearList::Kind;

template <NamedEnum Enum>
absl::Status Choose(const char* option, const std::string& name, Enum& target) {
  const std::optional<Enum> value = EnumNamed<Enum>(name);
  if (!value)
    return Invalid(option, " is \"", name, "\", but must be one of ",
                   absl::StrJoin(EnumNames(Enum()), ", "));
  target = *value;
  return absl::OkStatus();
}

// For an option that needs no check.
template <auto kMember, auto kTarget>
absl::Status PassOn(Given given, CompileSettings& settings) {
  settings.lowering.*kTarget = given.*kMember;
  return absl::OkStatus();
}

absl::Status AddGears(Kind kind, const std::vector<Shape>& groups, GearList& list) {
  if (groups.empty()) return absl::OkStatus();
  if (!list.groups.empty())
    return Invalid(FlagOf(list.kind), " and ", FlagOf(kind), " cannot be given together");
  list.kind = kind;
  for (const Shape& group : groups)
    KILN_RETURN_IF_ERROR(Annotate(AddGear(list, {group.begin(), group.end()}), FlagOf(kind)));
  return absl::OkStatus();
}

absl::Status ApplyDevice(Given given, CompileSettings& settings) {
  KILN_ASSIGN_OR_RETURN(const DeviceName name, DeviceName::Parse(given.device));
  settings.lowering.device = name.kind;
  settings.lowering.graph.kernels = ir::DefaultKernelsOf(name.kind);
  return absl::OkStatus();
}

absl::Status ApplyKernels(Given given, CompileSettings& settings) {
  if (given.kernels.empty()) return absl::OkStatus();
  return Choose("kernels", given.kernels, settings.lowering.graph.kernels);
}

absl::Status ApplyInputShape(Given given, CompileSettings& settings) {
  for (const auto& [name, shape] : given.input_shape) {
    if (std::ranges::any_of(shape, [](int64_t size) { return size < -1; }))
      return Invalid("the shape of \"", name, "\" holds a size below -1");
    settings.shapes.listed.push_back({name, {shape.begin(), shape.end()}});
  }
  settings.shapes.ranges = given.size_ranges;
  return absl::OkStatus();
}

absl::Status ApplyDims(Given given, CompileSettings& settings) {
  for (const auto& [name, size] : given.dims) {
    if (size < -1) return Invalid("dims gives \"", name, "\" a size below -1");
    if (std::ranges::count(given.dims, name, &NamedSizes::value_type::first) > 1)
      return Invalid("dims gives \"", name, "\" twice");
  }
  settings.shapes.dims = given.dims;
  return absl::OkStatus();
}

absl::Status ApplyBatchSizes(Given given, CompileSettings& settings) {
  std::vector<Shape> groups;
  groups.reserve(given.dynamic_batch_size.size());
  for (const int64_t size : given.dynamic_batch_size) groups.push_back({size});
  return AddGears(Kind::kBatchSize, groups, settings.shapes.gears);
}

absl::Status ApplyStreams(Given given, CompileSettings& settings) {
  if (given.streams < 1 || given.streams > exec::kMaxStreams)
    return Invalid("streams must be from 1 to ", exec::kMaxStreams);
  settings.lowering.streams = given.streams;
  return absl::OkStatus();
}

absl::Status ApplySegmentLimit(Given given, CompileSettings& settings) {
  if (given.max_segment_bytes < 1) return Invalid("max_segment_bytes must be positive");
  settings.lowering.max_segment_bytes = given.max_segment_bytes;
  return absl::OkStatus();
}

absl::Status ApplyStateCapacity(Given given, CompileSettings& settings) {
  if (given.state_capacity < 1 || given.state_capacity > INT32_MAX)
    return Invalid("state_capacity must be from 1 to ", INT32_MAX);
  settings.lowering.state_capacity = given.state_capacity;
  return absl::OkStatus();
}

// clang-format off
constexpr Option kOptions[] = {
    {"device", &CompileOptions::device, "sim|ascend:N",
     "The simulator (sim, the default), or a board: ascend:N, or ascend for the first.",
     ApplyDevice, /*suits_compiled_files=*/true},
    {"kernels", &CompileOptions::kernels, "kiln|vendor",
     "Whose kernels a board runs: the vendor's operators (the default), or those that the "
     "simulator times, compiled by the installed CANN. On the simulator, vendor times the launches that a board runs by default.",
     ApplyKernels, /*suits_compiled_files=*/true},
    {"target", &CompileOptions::target, "NAME|FILE",
     "The chip: a name from `kiln targets` (default Ascend910B4), a JSON description, or a CANN "
     "platform file (.ini).",
     nullptr, /*suits_compiled_files=*/true},
    {"target_overrides", &CompileOptions::target_overrides, "KEY=VALUE,...",
     "Change values of the chip's description, such as clock_mhz, dram_gbps, l1_bytes and "
     "ub_bytes.",
     nullptr, /*suits_compiled_files=*/true},
    {"input_shape", &CompileOptions::input_shape, "\"NAME:SIZE,...;...\"",
     "Fix open dimensions of inputs, as in \"x:1,3,224,224;y:-1,8\". A size of -1 is one that "
     "gears fill, or else is left to each run, as is a range such as 1~8.",
     ApplyInputShape, /*suits_compiled_files=*/true},
    {"dims", &CompileOptions::dims, "NAME=SIZE,...",
     "Fix open dimensions by the model's names for them, as in batch_size=1,past=128. A size of -1 "
     "is one that gears fill, or else is left to each run.",
     ApplyDims, /*suits_compiled_files=*/true},
    {"plugins", &CompileOptions::plugins, "FILE,...",
     "Your own operators and optimisers: shared libraries, .tile kernels or Ascend C files.",
     nullptr, /*suits_compiled_files=*/true},
    {"precision", &CompileOptions::precision, "keep|fp16|bf16",
     "The type of floats inside the model (default keep). Its inputs and outputs keep their types.",
     [](Given given, CompileSettings& settings) {
       return Choose("precision", given.precision, settings.lowering.graph.precision);
     }},
    {"keep_dtype", &CompileOptions::keep_dtype, "NODE,...|@FILE",
     "Nodes that keep their own type under --precision. A * matches any text, and FILE has a name "
     "on each line."},
    {"extra_outputs", &CompileOptions::extra_outputs, "TENSOR,...",
     "Results of nodes to give as outputs too, after the model's own. Each must then reach global "
     "memory, which can change the launches and their cycles.",
     [](Given given, CompileSettings& settings) {
       settings.extra_outputs = given.extra_outputs;
       return absl::OkStatus();
     }},
    {"dynamic_batch_size", &CompileOptions::dynamic_batch_size, "N,...",
     "Compile a gear for each of these batch sizes.",
     ApplyBatchSizes},
    {"dynamic_image_size", &CompileOptions::dynamic_image_size, "\"H,W;...\"",
     "Compile a gear for each height and width, as in \"224,224;448,448\".",
     [](Given given, CompileSettings& settings) {
       return AddGears(Kind::kImageSize, given.dynamic_image_size, settings.shapes.gears);
     }},
    {"dynamic_dims", &CompileOptions::dynamic_dims, "\"SIZE,...;...\"",
     "Compile a gear for each group of sizes, as in \"1,32;4,128\". A group fills the -1s of "
     "--dims, and then those of --input_shape, in order.",
     [](Given given, CompileSettings& settings) {
       return AddGears(Kind::kDims, given.dynamic_dims, settings.shapes.gears);
     }},
    {"state", &CompileOptions::state, "IN:OUT,...",
     "Each output becomes that input of the next run, on the device and in place. A * pairs "
     "families, as in past_key_values.*:present.*.",
     PassOn<&CompileOptions::state, &lowering::CompileOptions::state>},
    {"state_capacity", &CompileOptions::state_capacity, "N",
     "The most that a state's open size may grow to (default 2048).",
     ApplyStateCapacity},
    {"no_weights", &CompileOptions::no_weights, "",
     "Time a model whose external data is absent, or too large to read. Implies --timing_only.",
     PassOn<&CompileOptions::no_weights, &lowering::CompileOptions::no_weights>},
    {"zero_copy", &CompileOptions::zero_copy, "off|auto|always",
     "Whether producers write outputs straight into the caller's buffers: never, where those suit "
     "(auto, the default), or with no fallback.",
     [](Given given, CompileSettings& settings) {
       return Choose("zero_copy", given.zero_copy, settings.lowering.zero_copy);
     }},
    {"streams", &CompileOptions::streams, "N",
     "Streams that independent branches may use, from 1 (the default) to 32.",
     ApplyStreams},
    {"max_segment_bytes", &CompileOptions::max_segment_bytes, "N",
     "Split the arena into allocations of at most this size.",
     ApplySegmentLimit},
    {"tiling", &CompileOptions::tiling, "host|device",
     "Where tiling that reads tensors' values runs (default host).",
     [](Given given, CompileSettings& settings) {
       return Choose("tiling", given.tiling, settings.lowering.tiling);
     }},
    {"deterministic", &CompileOptions::deterministic, "",
     "Rule out orders of accumulation that could vary on a board.",
     PassOn<&CompileOptions::deterministic, &lowering::CompileOptions::determinism>},
    {"optimizer_options", &CompileOptions::optimizer_options, "NAME=VALUE,...",
     "Settings for the plugins' optimisers.",
     PassOn<&CompileOptions::optimizer_options, &lowering::CompileOptions::optimizer_settings>},
    {"dump_ir", &CompileOptions::dump_ir, "DIR",
     "Write the IR after each pass to this folder.",
     PassOn<&CompileOptions::dump_ir, &lowering::CompileOptions::dump_directory>},
};
// clang-format on

}  // namespace

std::span<const Option> Options() { return kOptions; }

const Option* FindOption(absl::string_view name) {
  const Option* found =
      std::ranges::find_if(kOptions, [&](const Option& option) { return option.name == name; });
  return found == std::end(kOptions) ? nullptr : found;
}

}  // namespace kiln::api
