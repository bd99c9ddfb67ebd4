#include "tools/cli/compile_flags.h"

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "api/name_list.h"
#include "base/status.h"
#include "base/wrong_usage.h"
#include "gflags/gflags.h"
#include "tools/cli/device.h"
#include "tools/cli/file_claims.h"
#include "tools/cli/option_flags.h"
#include "tools/cli/progress_line.h"

DEFINE_bool(time_passes, false, "Print the time of each pass and optimiser to standard error.");

namespace kiln::tools {
namespace {

int CompileThreads(int usual) {
  const char* const text = std::getenv("MAX_COMPILE_CORE_NUMBER");
  if (text == nullptr) return usual;
  if (int threads = 0; absl::SimpleAtoi(text, &threads) && threads >= 1) return threads;
  std::cerr << "warning: MAX_COMPILE_CORE_NUMBER is \"" << text
            << "\", which is not a positive whole number; using " << usual << "\n";
  return usual;
}

absl::Status CheckFlagsSuitCompiledFile(const tile::Chip& chip) {
  for (const Flag& flag : WithCompileFlags({})) {
    const api::Option* option = api::FindOption(flag.name);
    if (!IsGiven(flag.name) || (option != nullptr && option->suits_compiled_files)) continue;
    return AsWrongUsage(
        Invalid("the file is already compiled; give --", flag.name, " to `kiln compile` instead"));
  }
  if (!FlagsChooseChip()) return absl::OkStatus();
  KILN_ASSIGN_OR_RETURN(const tile::Chip wanted, ChipFromFlags());
  if (wanted == chip) return absl::OkStatus();
  return AsWrongUsage(Invalid("the file runs on the description of ", chip.name,
                              " that it holds; give --target and --target_overrides to `kiln "
                              "compile` instead"));
}

}  // namespace

std::vector<Flag> WithCompileFlags(std::initializer_list<Flag> own) {
  std::vector<Flag> flags = own;
  for (const api::Option& option : api::Options()) flags.push_back(OptionFlag(option.name));
  flags.push_back({"time_passes"});
  return flags;
}

absl::StatusOr<api::Compilation> CompilationFromFlags() {
  KILN_ASSIGN_OR_RETURN(api::Compilation compilation,
                        api::Compilation::Of(OptionsFromFlags(), PluginsFromFlags()));
  int& threads = compilation.settings.lowering.threads;
  threads = CompileThreads(threads);
  return compilation;
}

void ClaimCompilerFiles(std::span<const std::string> models, FileClaims& claims) {
  const CompileOptions& options = OptionsFromFlags();
  for (const std::string& model : models) {
    for (const std::filesystem::path& file : api::FilesOfModel(model)) claims.Read(file);
  }
  for (const std::filesystem::path& file : api::FilesOfNameList(options.keep_dtype))
    claims.Read(file);
  for (const std::filesystem::path& folder : lowering::DumpFolders(options.dump_ir))
    claims.WriteIn("dump_ir", folder, {"00_input.graph", lowering::IsDumpName});
}

absl::StatusOr<api::ModelSource> LoadModel(const api::Compilation& compilation,
                                           const std::string& path) {
  KILN_ASSIGN_OR_RETURN(api::ModelSource source, compilation.Load(path));
  if (const std::optional<std::string> note = source.Note()) std::cerr << "note: " << *note << "\n";
  return source;
}

absl::StatusOr<api::Compiled> CompileModel(const api::Compilation& compilation,
                                           api::ModelSource source) {
  std::vector<lowering::PassTime> times;
  absl::StatusOr<api::Compiled> compiled = WithProgress("Compiling", [&](Progress& progress) {
    return compilation.Compile(std::move(source), &progress, FLAGS_time_passes ? &times : nullptr);
  });
  for (const auto& [name, seconds] : times)
    std::cerr << absl::StrFormat("%10.3f ms  %s\n", seconds * 1e3, name);
  return compiled;
}

absl::StatusOr<api::Compiled> ReadCompiledForAnyDevice(const std::string& path) {
  KILN_ASSIGN_OR_RETURN(api::Compiled compiled, api::Compiled::Read(path, PluginsFromFlags()));
  KILN_RETURN_IF_ERROR(Annotate(CheckFlagsSuitCompiledFile(compiled.executable.chip), path));
  const exec::Executable& file = compiled.executable;
  if (const std::string own(NameOf(file.stands_in ? ir::KernelSource::kVendor : file.kernels));
      IsGiven("kernels") && OptionsFromFlags().kernels != own)
    return AsWrongUsage(Invalid(path, ": the file was compiled with --kernels=", own,
                                "; give the flag to `kiln compile` instead"));
  return compiled;
}

absl::StatusOr<api::Compiled> ReadCompiled(const std::string& path) {
  KILN_ASSIGN_OR_RETURN(api::Compiled compiled, ReadCompiledForAnyDevice(path));
  KILN_RETURN_IF_ERROR(Annotate(compiled.CheckDevice(DeviceFromFlags().kind), path));
  return compiled;
}

}  // namespace kiln::tools
