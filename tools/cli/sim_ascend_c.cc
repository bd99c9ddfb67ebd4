#include "tools/cli/sim_ascend_c.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/ascend_c/kernel.h"
#include "base/file.h"
#include "base/status.h"
#include "base/stopwatch.h"
#include "base/wrong_usage.h"
#include "gflags/gflags.h"
#include "tools/cli/device.h"
#include "tools/cli/expectations.h"
#include "tools/cli/file_claims.h"
#include "tools/cli/flags.h"
#include "tools/cli/kernel_results.h"
#include "tools/cli/repeat.h"
#include "tools/report/summary.h"
#include "tools/tensor_io/random_tensor.h"
#include "tools/tensor_io/tensor_files.h"

DEFINE_string(args, "",
              "For Ascend C, the kernel's arguments in order. Each is a tensor file, TYPE:FILE, "
              "TYPE[SIZES] for seeded random values, out:TYPE[SIZES], inout:FILE, workspace:BYTES, "
              "tiling, or a number. The out and inout ones are the outputs.");
DEFINE_string(kernel, "",
              "Which kernel, if the file has several. Spell a template's instance as in C++.");
DEFINE_string(tiling_data, "",
              "The struct that the argument `tiling` stands for: its fields, a .json file of them, "
              "or any other file of its raw bytes.");
DEFINE_string(tiling_struct, "", "That struct's type, if Kiln cannot tell it from the kernel.");
DEFINE_uint64(tiling_key, 0, "What TILING_KEY_IS compares with.");
DEFINE_string(defines, "", "Macros for the compiler, such as DTYPE_X=half.");
DEFINE_string(include_dirs, "", "Folders in which the compiler looks for headers.");

namespace kiln::tools {
namespace {

using api::KernelArgument;
using Role = KernelArgument::Role;

std::vector<std::string> Items(absl::string_view list, char separator) {
  std::vector<std::string> items = absl::StrSplit(list, separator, absl::SkipWhitespace());
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

// [inout:][TYPE:]FILE
struct FileArgument {
  explicit FileArgument(absl::string_view text)
      : is_output(absl::StartsWithIgnoreCase(text, "inout:")) {
    if (is_output) text = absl::StripAsciiWhitespace(text.substr(text.find(':') + 1));
    const std::string prefix = absl::AsciiStrToLower(text.substr(0, text.find(':')));
    if (prefix.size() < text.size() && api::IsElementType(prefix)) type = prefix;
    path = std::string(text.substr(type.empty() ? 0 : type.size() + 1));
  }

  bool is_output;
  std::string type;
  std::filesystem::path path;
};

// A .bin file holds plain elements, and any other is converted to the type, if one is given.
absl::StatusOr<api::RawTensor> Read(const FileArgument& file) {
  if (!absl::EqualsIgnoreCase(file.path.extension().string(), ".bin")) {
    KILN_ASSIGN_OR_RETURN(const ir::Tensor stored, ReadTensor(file.path));
    return Annotate(
        api::RawTensor::From(
            stored, file.type.empty() ? std::string(NameOf(stored.type().dtype)) : file.type),
        file.path.string());
  }
  KILN_ASSIGN_OR_RETURN(std::string text, ReadFile(file.path));
  const auto bytes = std::make_shared<const std::string>(std::move(text));
  api::RawTensor raw = {file.type.empty() ? "u8" : file.type,
                        {},
                        {bytes, reinterpret_cast<const std::byte*>(bytes->data())}};
  const int64_t size = *raw.Bytes();
  if (std::ssize(*bytes) % size != 0)
    return Invalid(file.path.string(), ": its ", bytes->size(), " bytes are no whole number of ",
                   raw.type);
  raw.shape = {std::ssize(*bytes) / size};
  return raw;
}

absl::StatusOr<KernelArgument> ReadArgument(const std::string& text, uint32_t seed,
                                            const tile::Chip& chip) {
  KILN_ASSIGN_OR_RETURN(std::optional<KernelArgument> parsed, KernelArgument::Parse(text));
  if (!parsed) {
    const FileArgument file(text);
    KILN_ASSIGN_OR_RETURN(api::RawTensor tensor, Read(file));
    return KernelArgument{file.is_output ? Role::kInOut : Role::kIn, std::move(tensor)};
  }
  api::RawTensor& tensor = parsed->tensor;
  if (parsed->role == Role::kIn) {
    if (*tensor.Bytes() > chip.dram_bytes)
      return Exhausted(text, " is more than the ", chip.dram_bytes, " bytes of ", chip.name);
    KILN_ASSIGN_OR_RETURN(const ir::Tensor values,
                          RandomTensor({tensor.dtype(), tensor.shape}, seed));
    KILN_ASSIGN_OR_RETURN(tensor, api::RawTensor::From(values, tensor.type));
  }
  return *std::move(parsed);
}

bool TilingIsFile() {
  return !FLAGS_tiling_data.empty() && !absl::StrContains(FLAGS_tiling_data, '=');
}

absl::StatusOr<api::TilingData> TilingFromFlags() {
  if (!TilingIsFile()) return api::TilingData::FromList(FLAGS_tiling_data);
  KILN_ASSIGN_OR_RETURN(std::string text, ReadFile(FLAGS_tiling_data));
  if (absl::EndsWithIgnoreCase(FLAGS_tiling_data, ".json")) return api::TilingData::FromJson(text);
  return api::TilingData{.bytes = std::move(text)};
}

}  // namespace

std::vector<Flag> AscendCFlags() {
  return {{"args", "\"A;B;...\""},    {"kernel", "NAME"},  {"tiling_data", "FIELD=VALUE,...|FILE"},
          {"tiling_struct", "NAME"},  {"tiling_key", "N"}, {"defines", "A,B=VALUE,..."},
          {"include_dirs", "DIR,..."}};
}

void ClaimAscendCFiles(FileClaims& claims) {
  for (const std::string& item : Items(FLAGS_args, ';')) {
    if (const auto parsed = KernelArgument::Parse(item); parsed.ok() && !*parsed)
      claims.Read(FileArgument(item).path);
  }
  if (TilingIsFile()) claims.Read(FLAGS_tiling_data);
}

absl::StatusOr<ExitStatus> SimulateAscendC(const std::string& path, std::optional<int64_t> blocks) {
  KILN_ASSIGN_OR_RETURN(const tile::Chip chip, ChipFromFlags());
  api::AscendCCall call = {.tiling_struct = FLAGS_tiling_struct,
                           .tiling_key = FLAGS_tiling_key,
                           .blocks = blocks,
                           .auto_sync = FLAGS_auto_sync};
  KILN_ASSIGN_OR_RETURN(call.tiling, Annotate(TilingFromFlags(), "--tiling_data"));
  const api::AscendCSource source = {path, FLAGS_kernel, Items(FLAGS_defines, ','),
                                     Items(FLAGS_include_dirs, ',')};
  for (const std::string& item : Items(FLAGS_args, ';')) {
    const size_t index = call.arguments.size();
    absl::StatusOr<KernelArgument> argument = ReadArgument(item, index, chip);
    if (!argument.ok())
      return Annotate(argument.status(), "--args, " + NameOfParameter(source, index));
    call.arguments.push_back(*std::move(argument));
  }
  const Stopwatch stopwatch;
  KILN_ASSIGN_OR_RETURN(const api::AscendCKernel kernel,
                        api::AscendCKernel::Compile(source, call, chip));
  const double compile_seconds = stopwatch.Seconds();
  std::vector<exec::Port> inputs;
  std::vector<exec::Port> ports;
  for (size_t i = 0; const auto& [role, tensor, number] : call.arguments) {
    const exec::Port port = {kernel.parameters()[i++], {tensor.dtype(), tensor.shape}};
    if (role == Role::kIn || role == Role::kInOut) inputs.push_back(port);
    if (role == Role::kOut || role == Role::kInOut) ports.push_back(port);
  }
  KILN_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> expected, ExpectedFromFlags(ports));
  KILN_ASSIGN_OR_RETURN(const api::OpenedDevice device,
                        OpenDevice(chip, /*trace=*/!FLAGS_html.empty()));
  api::AscendCRun run;
  const double run_seconds = MedianSeconds(FLAGS_repeat, [&](Progress& progress) {
    run = kernel.Run(device, call, &progress);
    return run.outputs.ok();
  });
  absl::StatusOr<std::vector<ir::Tensor>> outputs = std::vector<ir::Tensor>();
  if (!run.outputs.ok()) outputs = run.outputs.status();
  for (size_t i = 0; run.outputs.ok() && !FLAGS_timing_only && i < ports.size(); ++i) {
    KILN_ASSIGN_OR_RETURN(ir::Tensor tensor, (*run.outputs)[i].ToTensor());
    outputs->push_back(std::move(tensor));
  }
  return ReportKernel({path, "", chip, kernel.blocks(), run.profile, ports, outputs, expected,
                       inputs.empty() ? "" : PortsSummary("Inputs", inputs, {}), compile_seconds,
                       run_seconds});
}

}  // namespace kiln::tools
