#include "tests/fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "glog/logging.h"
#include "ir/exec/encoding.h"
#include "ir/exec/gears.h"
#include "ir/exec/kiln_file.h"
#include "ir/exec/text.h"
#include "ir/exec/verifier.h"
#include "ir/onnx/model.h"
#include "ir/onnx/tensor_file.h"
#include "ir/storage.h"
#include "ir/text.h"
#include "ir/tile/text.h"
#include "lowering/exec/rebuild_kernels.h"
#include "lowering/memory/io/csv.h"
#include "lowering/memory/planner.h"
#include "lowering/pipeline.h"
#include "lowering/tile/schedule/schedule.h"
#include "runtime/kernel_run.h"
#include "runtime/session.h"
#include "simulator/simulator.h"
#include "tests/fuzz/mutators.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/text_targets.h"
#include "tools/replay/profile_csv.h"
#include "tools/tensor_io/npy.h"
#include "tools/tensor_io/npz.h"
#include "tools/tensor_io/random_tensor.h"

namespace kiln::fuzz {
namespace {

// A small device keeps valid inputs quick.
constexpr int64_t kDeviceBytes = 4 << 20;
constexpr int64_t kMaxCycles = 200'000;

// For the readers that take a path. It is valid until the next call.
std::string AsFile(absl::string_view bytes) {
  static const int kFile = memfd_create("input", MFD_CLOEXEC);
  PCHECK(ftruncate(kFile, 0) == 0 &&
         pwrite(kFile, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  return absl::StrCat("/dev/fd/", kFile);
}

tile::Chip Small(tile::Chip chip) {
  chip.dram_bytes = std::min(chip.dram_bytes, kDeviceBytes);
  return chip;
}

// An input's length picks among the options, so that a finding needs nothing but its input.
tile::Chip ChipFor(size_t choice) {
  return Small(tile::LoadChip(choice % 6 == 3 ? "Ascend310P3" : tile::kDefaultChip).value());
}

std::unique_ptr<hal::Device> DeviceFor(const tile::Chip& chip, size_t choice) {
  return simulator::CreateDevice(
      chip, {.threads = 1, .sanitize = choice % 2 == 1, .max_cycles = kMaxCycles});
}

absl::StatusOr<ir::Tensor> InputOf(ir::TensorType type) {
  if (!type.ranked) type = {type.dtype, {2}};
  std::ranges::replace_if(type.shape, std::not_fn(ir::IsKnown), 2);
  KILN_RETURN_IF_ERROR(ir::CheckType(type));
  if (ir::StorageBytes(type) > kDeviceBytes) return Exhausted("the input is too large");
  return tools::RandomTensor(type, 0);
}

absl::Status Run(exec::Executable executable, size_t choice) {
  executable.chip = Small(executable.chip);
  std::vector<ir::Tensor> inputs;
  for (const exec::Port& port : exec::InputsOfGear(executable.host, 0)) {
    KILN_ASSIGN_OR_RETURN(ir::Tensor input, InputOf(port.type));
    inputs.push_back(std::move(input));
  }
  const auto device = DeviceFor(executable.chip, choice);
  KILN_ASSIGN_OR_RETURN(auto model, runtime::Model::Load(std::move(executable), *device));
  KILN_ASSIGN_OR_RETURN(const auto session, runtime::Session::Create(std::move(model)));
  return session->Run(inputs).status();
}

absl::Status CompileAndRun(ir::Graph graph, size_t choice) {
  const auto precision = choice % 3 == 0 ? lowering::Precision::kFp16 : lowering::Precision::kKeep;
  KILN_ASSIGN_OR_RETURN(
      exec::Executable executable,
      lowering::Compile(std::move(graph),
                        {.chip = ChipFor(choice), .graph = {precision}, .threads = 1}));
  return Run(std::move(executable), choice);
}

absl::Status Onnx(absl::string_view input) {
  KILN_ASSIGN_OR_RETURN(const ir::OnnxModel model, ir::OnnxModel::Load(AsFile(input)));
  KILN_ASSIGN_OR_RETURN(ir::Graph graph, model.Import());
  return CompileAndRun(std::move(graph), input.size());
}

absl::Status Tensor(absl::string_view input) {
  if (absl::StartsWith(input, "\x93")) return tools::ParseNpy(input).status();
  if (!absl::StartsWith(input, "PK")) return ir::ReadOnnxTensor(AsFile(input)).status();
  KILN_ASSIGN_OR_RETURN(tools::NpzFile file, tools::NpzFile::Open(AsFile(input)));
  for (const std::string& name : file.names()) KILN_RETURN_IF_ERROR(file.Read(name).status());
  return absl::OkStatus();
}

// Checksums stop nearly every change to a whole file, so an input may also be its bare parts.
absl::Status KilnFile(absl::string_view input) {
  const size_t mark = input.find(kWeightsMark);
  if (mark == absl::string_view::npos) {
    KILN_ASSIGN_OR_RETURN(exec::Executable executable, exec::ReadKilnFile(AsFile(input), {}));
    if (executable.outdated) KILN_RETURN_IF_ERROR(lowering::RebuildKernels(executable));
    return Run(std::move(executable), input.size());
  }
  const auto stored = std::as_bytes(std::span(input.substr(mark + kWeightsMark.size())));
  const auto weights = std::make_shared<const std::vector<std::byte>>(stored.begin(), stored.end());
  KILN_ASSIGN_OR_RETURN(exec::Executable executable,
                        exec::DecodeProgram(input.substr(0, mark), {weights, weights->data()},
                                            std::ssize(stored), {}));
  KILN_RETURN_IF_ERROR(exec::Verify(executable));
  return Run(std::move(executable), input.size());
}

absl::Status IrText(absl::string_view input) {
  if (absl::StartsWith(input, exec::kFirstWord)) {
    KILN_ASSIGN_OR_RETURN(exec::Executable executable, exec::Parse(input, {}));
    return Run(std::move(executable), input.size());
  }
  KILN_ASSIGN_OR_RETURN(ir::Graph graph, ir::ParseGraph(input, {}));
  return CompileAndRun(std::move(graph), input.size());
}

absl::Status TileText(absl::string_view input) {
  const tile::Chip chip = ChipFor(0);
  KILN_ASSIGN_OR_RETURN(const tile::Program written, tile::Parse(input));
  CHECK(tile::Parse(tile::Print(written)).ok()) << tile::Print(written);
  KILN_ASSIGN_OR_RETURN(tile::Program scheduled, lowering::Schedule(written, chip));
  runtime::KernelCall call{.program = std::make_shared<tile::Program>(std::move(scheduled)),
                           .blocks = 2};
  KILN_ASSIGN_OR_RETURN(call.fields, runtime::ChooseFields(*call.program, {}, {}));
  for (const tile::Argument& argument : call.program->arguments) {
    if (argument.role != tile::Argument::Role::kIn) continue;
    KILN_ASSIGN_OR_RETURN(const ir::TensorType type, ArgumentType(argument, call.fields));
    KILN_ASSIGN_OR_RETURN(ir::Tensor tensor, InputOf(type));
    call.inputs.push_back(std::move(tensor));
  }
  return runtime::RunKernel(*DeviceFor(chip, input.size()), call).outputs.status();
}

absl::Status Csv(absl::string_view input) {
  if (tools::ParseProfile(input).ok()) return absl::OkStatus();
  KILN_ASSIGN_OR_RETURN(const memory::CsvProblem table, memory::ParseCsv(input));
  return memory::PlanMemory(table.problem, {.work = 100'000}).status();
}

}  // namespace

std::span<const Target> Targets() {
  static constexpr Target kTargets[] = {
      {"onnx", Onnx, OnnxSamples, MutateOnnx},
      {"tensor", Tensor, TensorSamples, nullptr},
      {"kiln", KilnFile, KilnSamples, MutateDigit},
      {"ir", IrText, IrSamples, MutateText},
      {"tile", TileText, TileSamples, MutateText},
      {"csv", Csv, CsvSamples, MutateText},
      {"chip", ChipText, ChipSamples, MutateText},
      {"llm", LlmText, LlmSamples, MutateText},
      {"ascend_c", AscendCText, AscendCSamples, MutateText},
      {"flags", FlagText, FlagSamples, MutateText},
  };
  return kTargets;
}

}  // namespace kiln::fuzz
