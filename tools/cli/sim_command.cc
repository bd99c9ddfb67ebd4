#include <string>

#include "absl/strings/str_cat.h"
#include "api/kernel_file.h"
#include "api/tile_kernel.h"
#include "base/status.h"
#include "base/stopwatch.h"
#include "base/wrong_usage.h"
#include "gflags/gflags.h"
#include "tools/cli/command.h"
#include "tools/cli/device.h"
#include "tools/cli/expectations.h"
#include "tools/cli/flags.h"
#include "tools/cli/kernel_results.h"
#include "tools/cli/option_flags.h"
#include "tools/cli/repeat.h"
#include "tools/cli/sim_ascend_c.h"
#include "tools/cli/tensor_flags.h"
#include "tools/cli/tile_flags.h"
#include "tools/report/summary.h"
#include "tools/tensor_io/random_tensor.h"
#include "tools/tensor_io/tensor_files.h"

DEFINE_int64(
    blocks, 0,
    "Copies of the kernel to run. The default, 0, is one for each core, or a single one if "
    "a .tile kernel never uses `block`.");
DEFINE_validator(blocks, [](const char*, int64_t count) { return count >= 0; });

namespace kiln::tools {
namespace {

absl::StatusOr<api::KernelCall> CallFromFlags(const api::TileKernel& kernel, api::KernelSizes sizes,
                                              bool timing_only) {
  if (FLAGS_blocks > 0) sizes.blocks = FLAGS_blocks;
  if (FLAGS_inputs.empty()) return kernel.BindMadeUp(RandomTensor, sizes, timing_only);
  KILN_ASSIGN_OR_RETURN(std::vector<ir::Tensor> inputs, ReadInputs(FLAGS_inputs, kernel.inputs()));
  return kernel.Bind(std::move(inputs), sizes, timing_only);
}

absl::StatusOr<ExitStatus> Sim(std::span<const std::string> operands) {
  const std::string& path = operands[0];
  if (!api::CapabilitiesOf(DeviceFromFlags().kind).simulated)
    return AsWrongUsage(Invalid(
        "`sim` needs the simulator; a board runs a kernel as a model's operator, from --plugins"));
  KILN_ASSIGN_OR_RETURN(const bool timing_only, TimingOnlyFromFlags());
  KILN_RETURN_IF_ERROR(CheckExpectFlag(timing_only));
  const bool is_ascend_c = api::IsAscendC(path);
  for (const Flag& flag :
       is_ascend_c ? std::vector<Flag>{kInputsFlag, kFieldsFlag, kInOrderFlag} : AscendCFlags()) {
    if (IsGiven(std::string(flag.name).c_str()))
      return AsWrongUsage(
          Invalid("--", flag.name, " is only for ",
                  is_ascend_c ? "a .tile kernel; Ascend C takes --args" : "Ascend C"));
  }
  if (is_ascend_c)
    return SimulateAscendC(path, FLAGS_blocks > 0 ? std::optional(FLAGS_blocks) : std::nullopt);
  const Stopwatch stopwatch;
  KILN_ASSIGN_OR_RETURN(const CompiledTileFile file, CompileTileFile(path));
  const api::TileKernel& kernel = file.kernel;
  const tile::Chip& chip = kernel.chip();
  const double compile_seconds = stopwatch.Seconds();
  const std::vector<exec::Port> outputs = kernel.outputs();
  KILN_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> expected, ExpectedFromFlags(outputs));
  KILN_ASSIGN_OR_RETURN(const api::KernelCall call,
                        Annotate(CallFromFlags(kernel, file.sizes, timing_only), path));
  KILN_ASSIGN_OR_RETURN(const api::OpenedDevice device,
                        OpenDevice(chip, /*trace=*/!FLAGS_html.empty()));
  api::KernelResult run;
  const double run_seconds = MedianSeconds(FLAGS_repeat, [&](Progress& progress) {
    run = api::RunKernel(device, call, &progress);
    return run.outputs.ok();
  });
  std::vector<exec::Port> inputs = kernel.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i].type = call.inputs[i].type();
  std::string summary =
      PortsSummary(FLAGS_inputs.empty() ? "Inputs (seeded random values)" : "Inputs", inputs, {});
  for (const std::string& name : kernel.summed_outputs())
    absl::StrAppend(&summary, "Note: the kernel adds to \"", name,
                    "\", which starts as zeros here. On a board, its caller must clear it.\n");
  return ReportKernel({path, file.text, chip, call.blocks, run.profile, outputs, run.outputs,
                       expected, summary, compile_seconds, run_seconds});
}

void ClaimFiles(std::span<const std::string> /*operands*/, FileClaims& claims) {
  ClaimTensorFiles(FLAGS_inputs, "input", claims);
  ClaimAscendCFiles(claims);
  ClaimExpected(claims);
  ClaimOutputs(FLAGS_outputs, claims);
}

}  // namespace

Command SimCommand() {
  Command command = {
      .name = "sim",
      .operand = "KERNEL",
      .summary =
          "Simulate a hand-written kernel. It is a .tile program, or Ascend C in a .cpp or .asc "
          "file, whose code then runs on this computer. Prints its outputs in brief, each pipe's "
          "busy share, the bottleneck and the costliest lines.",
      .example = "kiln sim examples/kernels/vector_add.tile --inputs=x=x.npy,y=y.npy --sanitize",
      .flags = WithExpectationFlags({kInputsFlag,
                                     kOutputsFlag,
                                     kFieldsFlag,
                                     {"blocks", "N"},
                                     kInOrderFlag,
                                     {"timing_only"},
                                     kSanitizeFlag,
                                     kViaFlag,
                                     kWarmL2Flag,
                                     kAutoSyncFlag,
                                     kTraceFlag,
                                     kHtmlFlag,
                                     kThreadsFlag,
                                     kMaxCyclesFlag,
                                     {"repeat", "N"},
                                     OptionFlag("device"),
                                     OptionFlag("target"),
                                     OptionFlag("target_overrides")}),
      .run = Sim,
      .claim_files = ClaimFiles,
  };
  for (const Flag& flag : AscendCFlags()) command.flags.push_back(flag);
  return command;
}

}  // namespace kiln::tools
