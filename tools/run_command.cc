#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "ir/exec/kiln_file.h"
#include "nlohmann/json.hpp"
#include "runtime/session.h"
#include "tools/command.h"
#include "tools/compile_flags.h"
#include "tools/device.h"
#include "tools/flags.h"
#include "tools/model_source.h"
#include "tools/repeat.h"
#include "tools/report.h"
#include "tools/stopwatch.h"
#include "tools/summary.h"
#include "tools/tensor_files.h"

namespace kiln::tools {
namespace {

struct Job {
  exec::Gears gears;
  std::vector<ir::Tensor> inputs;  // Empty without --inputs.
  std::optional<double> compile_seconds;
};

absl::StatusOr<Job> LoadCompiled(const std::string& path) {
  Job job;
  KILN_ASSIGN_OR_RETURN(job.gears, exec::ReadKilnFile(path, ir::OpRegistry()));
  KILN_RETURN_IF_ERROR(Annotate(CheckFlagsSuitCompiledFile(job.gears[0].chip), path));
  if (!FLAGS_inputs.empty()) {
    KILN_ASSIGN_OR_RETURN(job.inputs, ReadInputs(FLAGS_inputs, job.gears[0].inputs));
  }
  return job;
}

absl::StatusOr<Job> CompileForInputs(const std::string& path) {
  KILN_ASSIGN_OR_RETURN(const InputShapes shapes, InputShapesFromFlags());
  KILN_ASSIGN_OR_RETURN(const lowering::CompileOptions options, CompileOptionsFromFlags());
  const Stopwatch stopwatch;
  KILN_ASSIGN_OR_RETURN(ModelSource source, ModelSource::Load(path, shapes));
  Job job;
  if (!FLAGS_inputs.empty()) {
    KILN_ASSIGN_OR_RETURN(job.inputs, ReadInputs(FLAGS_inputs, source.inputs()));
    KILN_RETURN_IF_ERROR(source.SpecialiseFor(job.inputs));
  }
  KILN_ASSIGN_OR_RETURN(job.gears, std::move(source).Compile(options));
  job.compile_seconds = stopwatch.Seconds();
  return job;
}

absl::StatusOr<std::vector<ir::Tensor>> RandomInputs(std::span<const exec::Port> ports,
                                                     const runtime::Session& session) {
  std::vector<ir::Tensor> inputs;
  for (uint32_t i = 0; i < ports.size(); ++i) {
    KILN_ASSIGN_OR_RETURN(ir::Tensor input, session.ReadsInput(0, i)
                                                ? RandomTensor(ports[i].type, i)
                                                : ir::Tensor::Allocate(ports[i].type));
    inputs.push_back(std::move(input));
  }
  return inputs;
}

// What is left of a run once its model and session are gone.
struct Outcome {
  absl::StatusOr<std::vector<ir::Tensor>> outputs;
  hal::Profile profile;
  Json report;
  std::string summary;
};

absl::StatusOr<Outcome> RunJob(Job job, hal::Device& device, bool timing_only) {
  KILN_ASSIGN_OR_RETURN(const auto model, runtime::Model::Load(std::move(job.gears), device));
  KILN_ASSIGN_OR_RETURN(const auto session,
                        runtime::Session::Create(model, {.timing_only = timing_only}));
  if (FLAGS_inputs.empty()) {
    KILN_ASSIGN_OR_RETURN(job.inputs, RandomInputs(model->gears()[0].inputs, *session));
  }
  Outcome outcome;
  const double seconds = MedianSeconds(FLAGS_repeat, [&] {
    outcome.outputs = session->Run(job.inputs);
    return outcome.outputs.ok();
  });
  outcome.profile = session->profile();
  if (!outcome.outputs.ok() && outcome.profile.hazards.empty()) return outcome.outputs.status();

  outcome.report = RunReport(model->gears(), *session);
  if (job.compile_seconds) outcome.report["host_seconds"]["compile"] = *job.compile_seconds;
  outcome.report["host_seconds"]["run"] = seconds;
  if (!outcome.outputs.ok()) return outcome;
  const exec::Executable& executable = session->executable();
  outcome.summary = absl::StrCat(
      PortsSummary(FLAGS_inputs.empty() ? "Inputs (seeded random values)" : "Inputs",
                   executable.inputs),
      PortsSummary(timing_only ? "Outputs (not computed)" : "Outputs", executable.outputs,
                   *outcome.outputs),
      RunSummary(model->gears(), session->gear(), outcome.profile), "Host time: ",
      job.compile_seconds ? absl::StrFormat("%.3f s to compile, ", *job.compile_seconds) : "",
      absl::StrFormat("%.3f s to run\n", seconds));
  return outcome;
}

absl::StatusOr<ExitStatus> Run(std::span<const std::string> operands) {
  KILN_ASSIGN_OR_RETURN(const bool timing_only, TimingOnlyFromFlags());
  const std::string& path = operands[0];
  const bool compiled =
      exec::IsKilnFile(path) || std::filesystem::path(path).extension() == ".kiln";
  KILN_ASSIGN_OR_RETURN(Job job, compiled ? LoadCompiled(path) : CompileForInputs(path));
  const std::unique_ptr<hal::Device> device = OpenDevice(job.gears[0].chip);
  KILN_ASSIGN_OR_RETURN(Outcome outcome,
                        Annotate(RunJob(std::move(job), *device, timing_only), path));
  AddLeaks(*device, outcome.profile.hazards);
  outcome.report["hazards"] = HazardsReport(outcome.profile.hazards);

  std::cerr << HazardsSummary(outcome.profile);
  if (outcome.outputs.ok() && !FLAGS_outputs.empty()) {
    KILN_RETURN_IF_ERROR(WriteOutputs(FLAGS_outputs, *outcome.outputs));
  }
  KILN_RETURN_IF_ERROR(WriteTrace(outcome.profile, device->chip()));
  KILN_RETURN_IF_ERROR(WriteJsonReport(outcome.report));
  std::cout << outcome.summary;
  return outcome.profile.hazards.empty() ? ExitStatus::kSuccess : ExitStatus::kFailure;
}

}  // namespace

Command RunCommand() {
  return {
      .name = "run",
      .operand = "MODEL",
      .summary =
          "Run a .kiln file, or compile a model for its inputs and run it. Prints the "
          "outputs in brief, the time, the memory and the costliest launches.",
      .example = "kiln run model.onnx --inputs=x=image.npy --outputs=results --precision=fp16",
      .flags = WithCompileFlags({kInputsFlag,
                                 kOutputsFlag,
                                 {"timing_only"},
                                 kSanitizeFlag,
                                 kTraceFlag,
                                 kThreadsFlag,
                                 {"repeat", "N"}}),
      .run = Run,
  };
}

}  // namespace kiln::tools
