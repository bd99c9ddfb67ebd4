#include <algorithm>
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
#include "tools/report.h"
#include "tools/stopwatch.h"
#include "tools/summary.h"
#include "tools/tensor_files.h"

namespace kiln::tools {
namespace {

struct Job {
  exec::Executable executable;
  std::vector<ir::Tensor> inputs;  // Empty without --inputs.
  std::optional<double> compile_seconds;
};

absl::StatusOr<Job> LoadCompiled(const std::string& path) {
  Job job;
  KILN_ASSIGN_OR_RETURN(job.executable, exec::ReadKilnFile(path, ir::OpRegistry()));
  KILN_RETURN_IF_ERROR(Annotate(CheckFlagsSuitCompiledFile(job.executable.chip), path));
  if (!FLAGS_inputs.empty()) {
    KILN_ASSIGN_OR_RETURN(job.inputs, ReadInputs(FLAGS_inputs, job.executable.inputs));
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
  KILN_ASSIGN_OR_RETURN(job.executable, std::move(source).Compile(options));
  job.compile_seconds = stopwatch.Seconds();
  return job;
}

absl::StatusOr<std::vector<ir::Tensor>> RandomInputs(std::span<const exec::Port> ports,
                                                     const runtime::Session& session) {
  std::vector<ir::Tensor> inputs;
  for (uint32_t i = 0; i < ports.size(); ++i) {
    KILN_ASSIGN_OR_RETURN(ir::Tensor input, session.ReadsInput(i)
                                                ? RandomTensor(ports[i].type, i)
                                                : ir::Tensor::Allocate(ports[i].type));
    inputs.push_back(std::move(input));
  }
  return inputs;
}

struct Runs {
  absl::StatusOr<std::vector<ir::Tensor>> outputs;  // Of the last run.
  double median_seconds = 0;
};

// Stops at the first run that fails.
Runs Repeat(runtime::Session& session, std::span<const ir::Tensor> inputs) {
  Runs runs;
  std::vector<double> seconds;
  do {
    const Stopwatch stopwatch;
    runs.outputs = session.Run(inputs);
    seconds.push_back(stopwatch.Seconds());
  } while (runs.outputs.ok() && std::ssize(seconds) < FLAGS_repeat);
  std::ranges::sort(seconds);
  runs.median_seconds = (seconds[(seconds.size() - 1) / 2] + seconds[seconds.size() / 2]) / 2;
  return runs;
}

absl::StatusOr<ExitStatus> RunJob(const std::string& path, Job job) {
  const std::unique_ptr<hal::Device> device = OpenDevice(job.executable.chip);
  KILN_ASSIGN_OR_RETURN(const auto model,
                        Annotate(runtime::Model::Load(std::move(job.executable), *device), path));
  KILN_ASSIGN_OR_RETURN(
      const auto session,
      Annotate(runtime::Session::Create(model, {.timing_only = FLAGS_timing_only}), path));
  const exec::Executable& executable = model->executable();
  if (FLAGS_inputs.empty()) {
    KILN_ASSIGN_OR_RETURN(job.inputs, RandomInputs(executable.inputs, *session));
  }
  const Runs runs = Repeat(*session, job.inputs);
  const hal::Profile& profile = session->profile();
  if (!runs.outputs.ok() && profile.hazards.empty()) return Annotate(runs.outputs.status(), path);

  std::cerr << HazardsSummary(profile);
  if (runs.outputs.ok() && !FLAGS_outputs.empty()) {
    KILN_RETURN_IF_ERROR(WriteOutputs(FLAGS_outputs, *runs.outputs));
  }
  Json report = RunReport(executable, *session);
  if (job.compile_seconds) report["host_seconds"]["compile"] = *job.compile_seconds;
  report["host_seconds"]["run"] = runs.median_seconds;
  KILN_RETURN_IF_ERROR(WriteJsonReport(report));
  if (!runs.outputs.ok()) return ExitStatus::kFailure;

  std::cout << PortsSummary(FLAGS_inputs.empty() ? "Inputs (seeded random values)" : "Inputs",
                            executable.inputs)
            << PortsSummary(FLAGS_timing_only ? "Outputs (not computed)" : "Outputs",
                            executable.outputs, *runs.outputs)
            << RunSummary(executable, profile) << "Host time: "
            << (job.compile_seconds ? absl::StrFormat("%.3f s to compile, ", *job.compile_seconds)
                                    : "")
            << absl::StrFormat("%.3f s to run\n", runs.median_seconds);
  return profile.hazards.empty() ? ExitStatus::kSuccess : ExitStatus::kFailure;
}

absl::StatusOr<ExitStatus> Run(std::span<const std::string> operands) {
  if (FLAGS_timing_only && !FLAGS_outputs.empty()) {
    return AsWrongUsage(Invalid("--timing_only computes no values for --outputs to write"));
  }
  const std::string& path = operands[0];
  const bool compiled =
      exec::IsKilnFile(path) || std::filesystem::path(path).extension() == ".kiln";
  KILN_ASSIGN_OR_RETURN(Job job, compiled ? LoadCompiled(path) : CompileForInputs(path));
  return RunJob(path, std::move(job));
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
      .flags = WithCompileFlags(
          {kInputsFlag, kOutputsFlag, {"timing_only"}, kThreadsFlag, {"repeat", "N"}}),
      .run = Run,
  };
}

}  // namespace kiln::tools
