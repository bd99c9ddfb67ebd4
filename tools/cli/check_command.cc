#include <filesystem>
#include <iostream>
#include <optional>
#include <utility>
#include <vector>

#include "api/compare/compare.h"
#include "api/model_source.h"
#include "api/report/report.h"
#include "api/runner.h"
#include "base/file.h"
#include "base/status.h"
#include "gflags/gflags.h"
#include "nlohmann/json.hpp"
#include "tools/cli/command.h"
#include "tools/cli/compile_flags.h"
#include "tools/cli/device.h"
#include "tools/cli/file_claims.h"
#include "tools/cli/json_report.h"
#include "tools/cli/progress_line.h"
#include "tools/cli/tensor_flags.h"
#include "tools/tensor_io/tensor_files.h"
#include "tools/tensor_io/test_folder.h"

DEFINE_string(compiled, "", "Run this .kiln file in place of each folder's model.onnx.");

namespace kiln::tools {
namespace {

namespace fs = std::filesystem;

class Checker {
 public:
  // `compiled`, if given, was compiled for the compilation's chip.
  Checker(api::Compilation compilation, std::optional<api::Compiled> compiled,
          api::OpenedDevice device)
      : compilation_(std::move(compilation)),
        compiled_(std::move(compiled)),
        device_(std::move(device)) {}

  void CheckAllBelow(const fs::path& root) {
    const absl::StatusOr<std::vector<fs::path>> folders = FindTestFolders(root);
    if (!folders.ok()) return Conclude(root, folders.status(), Json::array());
    for (const fs::path& folder : *folders) {
      Json runs = Json::array();
      absl::Status verdict = CheckFolder(folder, runs);
      verdict.Update(Note(device_.FindLeaks()));
      Conclude(folder, verdict, std::move(runs));
    }
  }

  absl::StatusOr<ExitStatus> Finish() {
    std::cout << passed_ << " passed, " << failed_ << " failed\n";
    KILN_RETURN_IF_ERROR(WriteJsonReport({{"target", device_.device->chip().name},
                                          {"passed", passed_},
                                          {"failed", failed_},
                                          {"hazards", std::move(hazards_)},
                                          {"cases", std::move(cases_)}}));
    return failed_ == 0 ? ExitStatus::kSuccess : ExitStatus::kFailure;
  }

 private:
  void Conclude(const fs::path& folder, const absl::Status& verdict, Json runs) {
    ++(verdict.ok() ? passed_ : failed_);
    Json entry = {{"name", folder.string()}, {"passed", verdict.ok()}};
    std::cout << (verdict.ok() ? "PASS " : "FAIL ") << folder.string() << "\n";
    if (!verdict.ok()) {
      std::cout << "     " << verdict.message() << "\n";
      entry["error"] = std::string(verdict.message());
    }
    std::cout.flush();
    entry["runs"] = std::move(runs);
    cases_.push_back(std::move(entry));
  }

  absl::Status CheckFolder(const fs::path& path, Json& runs) {
    KILN_ASSIGN_OR_RETURN(const TestFolder folder, ReadTestFolder(path));
    // With gears or dynamic shapes, one runner serves all the data sets.
    std::optional<api::Runner> runner;
    std::optional<api::ModelSource> source;
    if (compiled_) {
      KILN_ASSIGN_OR_RETURN(runner, Load(*compiled_));
    } else {
      KILN_ASSIGN_OR_RETURN(source, LoadModel(compilation_, folder.model));
    }
    for (const fs::path& data_set : folder.data_sets) {
      if (source && !source->serves_many_shapes()) runner.reset();
      KILN_RETURN_IF_ERROR(Annotate(CheckDataSet(folder, source, data_set, runner, runs),
                                    data_set.filename().string()));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<api::Runner> Load(api::Compiled compiled) const {
    KILN_ASSIGN_OR_RETURN(const auto model, api::LoadedModel::Load(std::move(compiled), device_));
    return api::Runner::Create(model);
  }

  // Compiles the source, if nothing is loaded yet.
  absl::Status CheckDataSet(const TestFolder& folder, std::optional<api::ModelSource> source,
                            const fs::path& data_set, std::optional<api::Runner>& runner,
                            Json& runs) {
    KILN_ASSIGN_OR_RETURN(const auto inputs,
                          ReadInputs(data_set.string(),
                                     source ? source->inputs() : runner->executable().host.inputs));
    KILN_ASSIGN_OR_RETURN(const auto expected, ReadOutputs(data_set));
    if (expected.empty()) return Invalid("nothing to check: there is no output_0.pb");
    if (source && !runner) {
      KILN_RETURN_IF_ERROR(source->SpecialiseFor(inputs));
      KILN_ASSIGN_OR_RETURN(api::Compiled compiled, CompileModel(compilation_, std::move(*source)));
      KILN_ASSIGN_OR_RETURN(runner, Load(std::move(compiled)));
    }
    const std::vector<exec::Port>& ports = runner->executable().host.outputs;
    if (expected.size() != ports.size()) {
      return Invalid("it holds ", expected.size(), " outputs, but the model has ", ports.size());
    }
    KILN_ASSIGN_OR_RETURN(const auto actual, Run(folder, *runner, inputs, runs));
    for (size_t i = 0; i < ports.size(); ++i) {
      const api::Tolerance tolerance = api::ChosenTolerance{folder.rtol, folder.atol}.Or(
          api::DefaultTolerance(ports[i].type.dtype, runner->executable().precision));
      KILN_RETURN_IF_ERROR(Annotate(api::Compare(actual[i], expected[i], tolerance),
                                    absl::StrCat("output \"", ports[i].name, "\"")));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<ir::Tensor>> Run(const TestFolder& folder, api::Runner& runner,
                                              std::span<const ir::Tensor> inputs, Json& runs) {
    absl::StatusOr<std::vector<ir::Tensor>> outputs =
        WithProgress("Running", [&](Progress& progress) { return runner.Run(inputs, &progress); });
    api::RunRecord record = runner.record();
    if (!compiled_)
      compilation_.CompleteOverflowAdvice(folder.model, inputs, record.profile.hazards);
    runs.push_back(api::RunReport(runner.executable(), record));
    KILN_RETURN_IF_ERROR(Note(record.profile.hazards));
    return outputs;
  }

  // Adds the hazards to the report, and gives the first as an error.
  absl::Status Note(std::span<const hal::Hazard> hazards) {
    for (Json& hazard : api::HazardsReport(hazards)) hazards_.push_back(std::move(hazard));
    return api::ErrorOfHazards(hazards);
  }

  api::Compilation compilation_;
  std::optional<api::Compiled> compiled_;
  api::OpenedDevice device_;
  int passed_ = 0;
  int failed_ = 0;
  Json cases_ = Json::array();
  Json hazards_ = Json::array();
};

absl::StatusOr<ExitStatus> Check(std::span<const std::string> operands) {
  KILN_ASSIGN_OR_RETURN(api::Compilation compilation, CompilationFromFlags());
  tile::Chip& chip = compilation.settings.lowering.chip;
  std::optional<api::Compiled> compiled;
  if (!FLAGS_compiled.empty()) {
    KILN_ASSIGN_OR_RETURN(compiled, ReadCompiled(FLAGS_compiled));
    chip = compiled->executable.chip;
  }
  KILN_ASSIGN_OR_RETURN(api::OpenedDevice device, OpenDeviceToCompileFor(chip));
  Checker checker(std::move(compilation), std::move(compiled), std::move(device));
  for (const std::string& root : operands) checker.CheckAllBelow(root);
  return checker.Finish();
}

void ClaimFiles(std::span<const std::string> operands, FileClaims& claims) {
  std::vector<std::string> models;
  for (const std::string& root : operands) {
    // A root with nothing to check becomes a failed case later.
    for (const fs::path& folder : FindTestFolders(root).value_or(std::vector<fs::path>())) {
      models.push_back(folder / kModelName);
      claims.Read(folder / kTolerancesName);
      for (const fs::path& entry : EntriesOf(folder)) {
        if (!IsDataSet(entry)) continue;
        ClaimTensorFiles(entry, "input", claims);
        ClaimTensorFiles(entry, "output", claims);
      }
    }
  }
  ClaimCompilerFiles(models, claims);
}

}  // namespace

Command CheckCommand() {
  return {
      .name = "check",
      .operand = "DIR...",
      .summary =
          "Run folders in ONNX's test layout and compare the outputs. Such a folder holds "
          "model.onnx and test_data_set_N, and DIR may also be a folder of them. Tolerances "
          "come from data.json, else rtol 1e-3 and atol 1e-5, wider for 16-bit floats.",
      .example = "kiln check models/mnist models/yunet",
      .flags = WithCompileFlags({{"compiled", "FILE.kiln"},
                                 kSanitizeFlag,
                                 kViaFlag,
                                 kWarmL2Flag,
                                 kAutoSyncFlag,
                                 kThreadsFlag,
                                 kMaxCyclesFlag}),
      .run = Check,
      .claim_files = ClaimFiles,
  };
}

}  // namespace kiln::tools
