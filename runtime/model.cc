#include "runtime/model.h"

#include <span>
#include <variant>

#include "base/status.h"
#include "ir/exec/footprint.h"

namespace kiln::runtime {

absl::StatusOr<std::shared_ptr<const Model>> Model::Load(
    exec::Executable executable, hal::Device& device,
    std::span<const tiling::Function* const> plugin_tilings) {
  if (executable.chip != device.chip()) {
    return Invalid("the model was compiled for ", executable.chip.name,
                   ", whose description differs from that of the device, ", device.chip().name);
  }
  KILN_RETURN_IF_ERROR(exec::CheckFits(exec::FootprintOf(executable), device.chip()));
  std::shared_ptr<Model> model(new Model(std::move(executable), device));
  model->plugin_tilings_.assign(plugin_tilings.begin(), plugin_tilings.end());
  KILN_RETURN_IF_ERROR(model->PrepareSections());
  KILN_RETURN_IF_ERROR(model->PrepareOperations());
  KILN_RETURN_IF_ERROR(model->ImportConstants());
  return model;
}

absl::Status Model::ImportConstants() {
  const std::vector<bool> on_device = exec::ConstantsOnDevice(executable_);
  constants_.resize(on_device.size());
  for (size_t i = 0; i < on_device.size(); ++i) {
    const auto owner = std::make_shared<const ir::Tensor>(executable_.constants[i]);
    const std::span<const std::byte> bytes = owner->bytes();
    if (!on_device[i] || bytes.empty()) continue;
    constants_[i].size = std::ssize(bytes);
    KILN_ASSIGN_OR_RETURN(constants_[i].buffer,
                          device_.ImportConstant({owner, bytes.data()}, std::ssize(bytes)));
  }
  return absl::OkStatus();
}

absl::Status Model::PrepareSections() {
  for (const exec::Section& section : executable_.sections) {
    kernels_.emplace_back();
    for (const exec::Step& step : section.steps) {
      std::shared_ptr<const hal::Kernel>& kernel = kernels_.back().emplace_back();
      const auto* launch = std::get_if<exec::Launch>(&step.action);
      if (launch == nullptr) continue;
      hal::KernelSpec spec{launch->op, launch->attributes};
      if (launch->tile_call) spec.program = executable_.programs[launch->tile_call->program];
      KILN_ASSIGN_OR_RETURN(kernel,
                            Annotate(device_.Prepare(std::move(spec)), exec::Describe(*launch)));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Model::Launcher> Model::Prepare(const exec::Operation& operation) const {
  Launcher launcher;
  if (!operation.kernels) {
    KILN_ASSIGN_OR_RETURN(launcher.kernels[0],
                          device_.Prepare({operation.op, operation.attributes}));
    return launcher;
  }
  const exec::Kernels& kernels = *operation.kernels;
  launcher.tiling = tiling::FindFunction(kernels.tiling);
  for (const tiling::Function* function : plugin_tilings_) {
    if (function->name == kernels.tiling) launcher.tiling = function;
  }
  if (launcher.tiling == nullptr || launcher.tiling->version != kernels.version) {
    return Unsupported("it needs version ", kernels.version, " of the tiling function \"",
                       kernels.tiling, "\", which this Kiln lacks");
  }
  if (kernels.on_device) {
    if (kernels.programs.empty()) return Invalid("it has no tile programs");
    KILN_ASSIGN_OR_RETURN(launcher.tiler, device_.Prepare({.tiling = launcher.tiling->tile}));
  }
  for (const auto& [key, program] : kernels.programs) {
    KILN_ASSIGN_OR_RETURN(
        launcher.kernels[key],
        device_.Prepare({operation.op, operation.attributes, executable_.programs[program]}));
  }
  return launcher;
}

absl::Status Model::PrepareOperations() {
  const exec::HostProgram& host = executable_.host;
  std::vector<bool> launched(host.operations.size());
  exec::ForEachStatement(host.main, [&](const exec::Statement& statement) {
    if (statement.verb == exec::Verb::kTile || statement.verb == exec::Verb::kLaunch)
      launched[statement.index] = true;
  });
  launchers_.resize(launched.size());
  for (size_t i = 0; i < launched.size(); ++i) {
    if (!launched[i]) continue;
    KILN_ASSIGN_OR_RETURN(
        launchers_[i], Annotate(Prepare(host.operations[i]), exec::Describe(host.operations[i])));
  }
  return absl::OkStatus();
}

}  // namespace kiln::runtime
