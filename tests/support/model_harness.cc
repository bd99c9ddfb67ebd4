#include "tests/support/model_harness.h"

#include <string>
#include <utility>

#include "api/compare/compare.h"
#include "base/status.h"
#include "gtest/gtest.h"
#include "ir/exec/gears.h"
#include "ir/exec/kiln_file.h"
#include "ir/interpreter.h"
#include "ir/text.h"
#include "simulator/simulator.h"
#include "tools/tensor_io/random_tensor.h"

namespace kiln::tests {

lowering::CompileOptions OptionsFor(ir::DeviceKind device, lowering::CompileOptions options) {
  options.device = device;
  options.graph.kernels = ir::DefaultKernelsOf(device);
  return options;
}

absl::StatusOr<exec::Executable> CompileText(absl::string_view text,
                                             lowering::CompileOptions options,
                                             const ir::OpRegistry& registry) {
  KILN_ASSIGN_OR_RETURN(ir::Graph graph, ir::ParseGraph(text, registry));
  if (options.chip.name.empty()) options.chip = tile::LoadChip(tile::kDefaultChip).value();
  return lowering::Compile(std::move(graph), options);
}

exec::Executable Stored(const exec::Executable& executable, const ir::OpRegistry& registry) {
  const std::string path = testing::TempDir() + "/stored.kiln";
  EXPECT_EQ(exec::WriteKilnFile(executable, path), absl::OkStatus());
  return exec::ReadKilnFile(path, registry).value();
}

Tensors RandomInputs(const exec::Executable& executable, uint32_t seed) {
  Tensors inputs;
  for (const exec::Port& port : exec::InputsOfGear(executable.host, 0))
    inputs.push_back(tools::RandomTensor(port.type, seed++).value());
  return inputs;
}

ir::Tensor RandomFloats(const ir::Dims& shape, uint32_t seed) {
  return tools::RandomTensor({ir::DType::kF32, shape}, seed).value();
}

ir::Tensor Number(ir::DType dtype, int64_t value) {
  return ir::Tensor::FromInts(dtype, {}, {&value, 1});
}

absl::StatusOr<std::unique_ptr<runtime::Session>> SessionOn(hal::Device& device,
                                                            absl::string_view text,
                                                            lowering::CompileOptions options,
                                                            const ir::OpRegistry& registry) {
  options.chip = device.chip();
  KILN_ASSIGN_OR_RETURN(const exec::Executable executable,
                        CompileText(text, OptionsFor(device.kind(), std::move(options)), registry));
  KILN_ASSIGN_OR_RETURN(auto model, runtime::Model::Load(Stored(executable, registry), device));
  return runtime::Session::Create(std::move(model));
}

std::vector<Tensors> EveryChoice(bool open_rows) {
  using ir::DType;
  std::vector<Tensors> choices;
  for (int i = 0; i < 12; ++i) {
    const ir::Dims shape = {open_rows ? i % 5 : 3, 4};
    choices.push_back({RandomFloats(shape, i), RandomFloats(shape, 99), Number(DType::kBool, i % 2),
                       Number(DType::kBool, i / 2 % 2), Number(DType::kI32, i % 3),
                       Number(DType::kI64, (i + i / 4) % 4)});
  }
  return choices;
}

Loaded::Loaded(const exec::Executable& executable, const simulator::Options& options)
    : device(simulator::CreateDevice(executable.chip, options)),
      model(runtime::Model::Load(executable, *device).value()) {}

absl::Status CompareWithReference(absl::string_view text, runtime::Session& session,
                                  const Tensors& inputs, const ir::OpRegistry& registry) {
  KILN_ASSIGN_OR_RETURN(const ir::Graph graph, ir::ParseGraph(text, registry));
  KILN_ASSIGN_OR_RETURN(const Tensors expected,
                        Annotate(ir::Interpret(graph, inputs), "the reference"));
  KILN_ASSIGN_OR_RETURN(const Tensors actual, session.Run(inputs));
  for (const hal::Hazard& hazard : session.record().profile.hazards) return Invalid(hazard.message);
  if (actual.size() != expected.size()) return Invalid("there are ", actual.size(), " outputs");
  for (size_t i = 0; i < expected.size(); ++i) {
    const api::Tolerance tolerance = api::DefaultTolerance(expected[i].type().dtype);
    KILN_RETURN_IF_ERROR(
        Annotate(api::Compare(actual[i], expected[i], tolerance), graph.output_names[i]));
  }
  return absl::OkStatus();
}

std::vector<std::string> Launched(const std::string& text) {
  const exec::Executable executable = Stored(CompileText(text).value());
  const Loaded loaded(executable);
  const auto session = loaded.NewSession();
  if (const absl::Status status = CompareWithReference(text, *session, RandomInputs(executable));
      !status.ok())
    return {status.ToString()};
  std::vector<std::string> ops;
  for (const auto& launch : session->record().launches) ops.emplace_back(launch.op->name);
  return ops;
}

}  // namespace kiln::tests
