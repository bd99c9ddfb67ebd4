#include <cstdint>
#include <filesystem>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "api/advice.h"
#include "api/compare/first_mismatch.h"
#include "api/model_source.h"
#include "api/report/memory_use.h"
#include "api/report/page/page.h"
#include "api/report/report.h"
#include "api/runner.h"
#include "base/file.h"
#include "base/status.h"
#include "base/stopwatch.h"
#include "base/wrong_usage.h"
#include "gflags/gflags.h"
#include "ir/exec/kiln_file.h"
#include "nlohmann/json.hpp"
#include "tools/cli/command.h"
#include "tools/cli/compile_flags.h"
#include "tools/cli/device.h"
#include "tools/cli/expectations.h"
#include "tools/cli/file_claims.h"
#include "tools/cli/flags.h"
#include "tools/cli/json_report.h"
#include "tools/cli/option_flags.h"
#include "tools/cli/random_inputs.h"
#include "tools/cli/repeat.h"
#include "tools/cli/tensor_flags.h"
#include "tools/replay/profile_csv.h"
#include "tools/report/baseline.h"
#include "tools/report/summary.h"
#include "tools/tensor_io/tensor_files.h"

DEFINE_string(csv, "",
              "Write the launches to this file, under the column names of the vendor's profiler.");
DEFINE_bool(compare, false,
            "Name the first node whose result differs from the reference evaluator's.");
DEFINE_bool(
    advice, true,
    "Simulate the model with other options too, and name those that are faster. By default this is "
    "left out for over 1 GiB of weights, and with --json or --expect unless there is --html.");
DEFINE_string(baseline, "", "Show the run beside an earlier one, given as its --json report.");
DEFINE_uint64(seed, 0, "The seed of the model's random operators.");

namespace kiln::tools {
namespace {

// What a run starts from.
struct Job {
  api::OpenedDevice device;
  api::Compiled compiled;
  std::vector<ir::Tensor> inputs;  // Without --inputs, they are made once the model is loaded.

  // These are not set for a file that is compiled already.
  std::optional<api::Compilation> compilation;
  std::optional<double> compile_seconds;
  std::optional<api::ModelSource> source;  // With --compare.

  std::optional<Baseline> baseline;
};

absl::StatusOr<Job> LoadCompiled(const std::string& path) {
  Job job;
  KILN_ASSIGN_OR_RETURN(job.compiled, ReadCompiled(path));
  const exec::Executable& executable = job.compiled.executable;
  KILN_ASSIGN_OR_RETURN(job.device, OpenDevice(executable.chip));
  if (!FLAGS_inputs.empty()) {
    KILN_ASSIGN_OR_RETURN(
        job.inputs, ReadInputs(FLAGS_inputs, executable.host.inputs, executable.defaulted_inputs));
  }
  return job;
}

absl::StatusOr<Job> CompileForInputs(const std::string& path) {
  Job job;
  KILN_ASSIGN_OR_RETURN(job.compilation, CompilationFromFlags());
  KILN_ASSIGN_OR_RETURN(job.device,
                        OpenDeviceToCompileFor(job.compilation->settings.lowering.chip));
  const Stopwatch stopwatch;
  KILN_ASSIGN_OR_RETURN(api::ModelSource source, LoadModel(*job.compilation, path));
  if (!FLAGS_inputs.empty()) {
    KILN_ASSIGN_OR_RETURN(job.inputs,
                          ReadInputs(FLAGS_inputs, source.inputs(), source.defaulted_inputs()));
    KILN_RETURN_IF_ERROR(source.SpecialiseFor(job.inputs));
  } else if (!source.serves_many_shapes()) {
    KILN_RETURN_IF_ERROR(Annotate(CheckSizedForRandomInputs(source.inputs()), path));
  }
  if (FLAGS_compare) job.source = source;
  KILN_ASSIGN_OR_RETURN(job.compiled, CompileModel(*job.compilation, std::move(source)));
  job.compile_seconds = stopwatch.Seconds();
  return job;
}

// What is left of a run once its model is off the device.
struct Outcome {
  api::RunRecord record;
  absl::StatusOr<std::vector<ir::Tensor>> outputs;  // An error here comes with a hazard.
  std::vector<ir::Tensor> expected;                 // Empty without --expect.
  double seconds = 0;
  std::optional<Comparison> comparison;
  std::optional<std::vector<api::Advice>> advice;
};

// It leaves the job's executable with the chip that it ran on.
absl::StatusOr<Outcome> RunJob(Job& job, bool timing_only) {
  Outcome outcome;
  KILN_ASSIGN_OR_RETURN(outcome.expected, ExpectedFromFlags(job.compiled.executable.host.outputs));
  KILN_ASSIGN_OR_RETURN(const auto model, api::LoadedModel::Load(job.compiled, job.device));
  job.compiled.executable.chip = model.executable().chip;
  KILN_ASSIGN_OR_RETURN(api::Runner runner, api::Runner::Create(model, {.timing_only = timing_only,
                                                                        .seed = FLAGS_seed}));
  if (FLAGS_inputs.empty()) {
    KILN_ASSIGN_OR_RETURN(job.inputs, RandomInputs(runner));
  }
  outcome.seconds = MedianSeconds(FLAGS_repeat, [&](Progress& progress) {
    outcome.outputs = runner.Run(job.inputs, &progress);
    return outcome.outputs.ok();
  });
  outcome.record = runner.record();
  if (!outcome.outputs.ok() && outcome.record.profile.hazards.empty())
    return outcome.outputs.status();
  if (!outcome.outputs.ok() || !job.source) return outcome;

  KILN_ASSIGN_OR_RETURN(const ir::Graph graph, std::move(*job.source).ToGraph());
  KILN_ASSIGN_OR_RETURN(outcome.comparison, WithProgress("Comparing", [&](Progress& progress) {
                          return api::FindFirstMismatch(graph, model, job.inputs,
                                                        ToleranceFromFlags(), progress);
                        }));
  return outcome;
}

// Advice costs a compilation for each option, so scripts and large models get it only if they ask.
bool WantsAdvice(const Job& job) {
  constexpr int64_t kMostWeightBytes = int64_t{1} << 30;
  const exec::Executable& executable = job.compiled.executable;
  if (!job.compilation || !api::CapabilitiesOf(executable.device).simulated) return false;
  if (IsGiven("advice")) return FLAGS_advice;
  return (!FLAGS_html.empty() || (!IsGiven("json") && !IsGiven("expect"))) &&
         api::MemoryUseOf(executable).footprint.weights <= kMostWeightBytes;
}

std::string Missed(const exec::Executable& executable, const Outcome& outcome) {
  if (!outcome.outputs.ok()) return "";
  const api::RunRecord& run = outcome.record;
  return MissedExpectations({.ports = run.outputs,
                             .outputs = *outcome.outputs,
                             .expected = outcome.expected,
                             .working_type = executable.precision,
                             .cycles = run.profile.cycles,
                             .bytes = api::MemoryUseOf(executable, run).total(),
                             .bytes_of = "device memory"});
}

Json ReportOf(const Job& job, const Outcome& outcome) {
  Json report = api::RunReport(job.compiled.executable, outcome.record);
  if (job.compile_seconds) report["host_seconds"]["compile"] = *job.compile_seconds;
  report["host_seconds"]["run"] = outcome.seconds;
  if (job.baseline) report["baseline"] = job.baseline->Report();
  if (outcome.advice) {
    report["advice"] = Json::array();
    for (const api::Advice& item : *outcome.advice)
      report["advice"].push_back({{"flag", item.flag},
                                  {"time_us", item.time_us},
                                  {"saving", item.saving},
                                  {"price", item.price}});
  }
  if (!outcome.comparison) return report;
  report["compare"] = {{"compared", outcome.comparison->compared}, {"first_stray", nullptr}};
  if (const auto& first = outcome.comparison->first_mismatch)
    report["compare"]["first_stray"] = {
        {"node", first->node}, {"value", first->value}, {"error", first->error}};
  return report;
}

absl::Status WriteFiles(const std::filesystem::path& model, const Job& job,
                        const Outcome& outcome) {
  const exec::Executable& executable = job.compiled.executable;
  const api::RunRecord& run = outcome.record;
  const Json report = ReportOf(job, outcome);
  KILN_RETURN_IF_ERROR(WriteOutputs(FLAGS_outputs, outcome.outputs));
  if (!FLAGS_csv.empty() && outcome.outputs.ok())
    KILN_RETURN_IF_ERROR(WriteFile(FLAGS_csv, LaunchesCsv(run, executable.chip)));
  KILN_RETURN_IF_ERROR(WriteTrace(run.profile, executable.chip));
  if (!FLAGS_html.empty()) {
    KILN_RETURN_IF_ERROR(WriteFile(FLAGS_html, api::ModelPage(model.filename().string(), executable,
                                                              run, report, FLAGS_sanitize)));
  }
  return WriteJsonReport(report);
}

std::string SummaryOf(const Job& job, const Outcome& outcome, bool timing_only) {
  constexpr size_t kShownPorts = 3;  // With these, the summary fits 24 lines.
  const api::RunRecord& run = outcome.record;
  return absl::StrCat(
      PortsSummary(FLAGS_inputs.empty() ? "Inputs (seeded random values)" : "Inputs", run.inputs,
                   {}, kShownPorts),
      PortsSummary(timing_only ? "Outputs (not computed)" : "Outputs", run.outputs,
                   *outcome.outputs, kShownPorts),
      RunSummary(job.compiled.executable, run),
      job.baseline ? job.baseline->Summary(run, job.compiled.executable.chip)
                   : CostliestLaunches(run),
      outcome.advice ? AdviceSummary(*outcome.advice) : "", "Host time: ",
      job.compile_seconds ? absl::StrFormat("%.3f s to compile, ", *job.compile_seconds) : "",
      absl::StrFormat("%.3f s to run\n", outcome.seconds),
      outcome.comparison ? ComparisonSummary(*outcome.comparison) : "");
}

absl::StatusOr<ExitStatus> Run(std::span<const std::string> operands) {
  KILN_ASSIGN_OR_RETURN(const bool timing_only, TimingOnlyFromFlags());
  KILN_RETURN_IF_ERROR(CheckExpectFlag(timing_only));
  const std::string& path = operands[0];
  const bool compiled =
      exec::IsKilnFile(path) || std::filesystem::path(path).extension() == ".kiln";
  if (FLAGS_compare && compiled)
    return AsWrongUsage(Invalid("--compare needs the model that ", path, " was compiled from"));
  if (FLAGS_compare && IsGiven("state"))
    return AsWrongUsage(
        Invalid("--compare needs the model's own inputs, which --state takes away"));
  if (FLAGS_compare && timing_only)
    return AsWrongUsage(Invalid("--compare needs values, which --timing_only does not compute"));
  if (FLAGS_advice && IsGiven("advice") && compiled)
    return AsWrongUsage(Invalid("--advice needs the model that ", path, " was compiled from"));
  std::optional<Baseline> baseline;
  if (!FLAGS_baseline.empty()) {
    KILN_ASSIGN_OR_RETURN(baseline, Baseline::Read(FLAGS_baseline));
  }
  KILN_ASSIGN_OR_RETURN(Job job, compiled ? LoadCompiled(path) : CompileForInputs(path));
  job.baseline = std::move(baseline);
  KILN_ASSIGN_OR_RETURN(Outcome outcome, Annotate(RunJob(job, timing_only), path));
  std::vector<hal::Hazard>& hazards = outcome.record.profile.hazards;
  if (job.compilation) job.compilation->CompleteOverflowAdvice(path, job.inputs, hazards);
  for (hal::Hazard& leak : job.device.FindLeaks()) hazards.push_back(std::move(leak));

  if (job.compilation && outcome.outputs.ok() && WantsAdvice(job)) {
    const double time_us = job.compiled.executable.chip.Microseconds(outcome.record.profile.cycles);
    outcome.advice = WithProgress("Trying other options", [&](Progress& progress) {
      return api::AdviceFor(*job.compilation, path, job.inputs, time_us, job.device.options.threads,
                            job.device.options.warm_l2, progress);
    });
  }

  const std::string missed = Missed(job.compiled.executable, outcome);
  std::cerr << HazardsSummary(outcome.record.profile) << missed;
  KILN_RETURN_IF_ERROR(WriteFiles(path, job, outcome));
  if (outcome.outputs.ok()) std::cout << SummaryOf(job, outcome, timing_only);
  const bool mismatch = outcome.comparison && outcome.comparison->first_mismatch;
  return hazards.empty() && !mismatch && missed.empty() ? ExitStatus::kSuccess
                                                        : ExitStatus::kFailure;
}

void ClaimFiles(std::span<const std::string> operands, FileClaims& claims) {
  ClaimCompilerFiles(operands, claims);
  ClaimTensorFiles(FLAGS_inputs, "input", claims);
  ClaimExpected(claims);
  if (!FLAGS_baseline.empty()) claims.Read(FLAGS_baseline);
  ClaimOutputs(FLAGS_outputs, claims);
}

}  // namespace

Command RunCommand() {
  return {
      .name = "run",
      .operand = "MODEL",
      .summary =
          "Run a .kiln file, or compile a model for its inputs and run it. Prints the "
          "outputs in brief, the time, the memory, what costs most and what would be faster.",
      .example = "kiln run model.onnx --inputs=x=image.npy --outputs=results --precision=fp16",
      .flags = WithExpectationFlags(WithCompileFlags({kInputsFlag,
                                                      kOutputsFlag,
                                                      {"timing_only"},
                                                      {"compare"},
                                                      {"advice"},
                                                      {"baseline", "F"},
                                                      {"seed", "N"},
                                                      kSanitizeFlag,
                                                      kViaFlag,
                                                      kWarmL2Flag,
                                                      kAutoSyncFlag,
                                                      kTraceFlag,
                                                      kHtmlFlag,
                                                      {"csv", "F"},
                                                      kThreadsFlag,
                                                      kMaxCyclesFlag,
                                                      {"repeat", "N"}})),
      .run = Run,
      .claim_files = ClaimFiles,
  };
}

}  // namespace kiln::tools
