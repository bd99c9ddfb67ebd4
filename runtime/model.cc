#include "runtime/model.h"

#include <span>
#include <utility>

#include "base/status.h"
#include "ir/exec/footprint.h"

namespace kiln::runtime {

Model::Model(exec::Executable executable, hal::Device& device)
    : executable_(std::move(executable)),
      device_(device),
      constants_(executable_.constants.size()),
      kernels_(executable_.steps.size()) {}

absl::StatusOr<std::shared_ptr<const Model>> Model::Load(exec::Executable executable,
                                                         hal::Device& device) {
  if (executable.chip != device.chip()) {
    return Invalid("the model was compiled for ", executable.chip.name,
                   ", whose description differs from that of the device, ", device.chip().name);
  }
  KILN_RETURN_IF_ERROR(exec::CheckFits(exec::FootprintOf(executable), device.chip()));
  std::shared_ptr<Model> model(new Model(std::move(executable), device));
  KILN_RETURN_IF_ERROR(model->ImportConstants());
  KILN_RETURN_IF_ERROR(model->PrepareKernels());
  return model;
}

absl::Status Model::ImportConstants() {
  const std::vector<bool> on_device = exec::ConstantsOnDevice(executable_);
  for (size_t i = 0; i < constants_.size(); ++i) {
    const std::span<const std::byte> bytes = executable_.constants[i].bytes();
    if (!on_device[i] || bytes.empty()) continue;
    const auto owner = std::make_shared<const ir::Tensor>(executable_.constants[i]);
    KILN_ASSIGN_OR_RETURN(constants_[i],
                          device_.ImportConstant({owner, bytes.data()}, std::ssize(bytes)));
  }
  return absl::OkStatus();
}

absl::Status Model::PrepareKernels() {
  for (size_t i = 0; i < kernels_.size(); ++i) {
    const auto* launch = std::get_if<exec::Launch>(&executable_.steps[i].action);
    if (launch == nullptr) continue;
    hal::KernelSpec spec{launch->op, launch->attributes};
    if (launch->tile_call) spec.program = executable_.programs[launch->tile_call->program];
    KILN_ASSIGN_OR_RETURN(kernels_[i],
                          Annotate(device_.Prepare(std::move(spec)), exec::Describe(*launch)));
  }
  return absl::OkStatus();
}

}  // namespace kiln::runtime
