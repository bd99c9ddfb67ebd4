#include "runtime/model.h"

#include <map>
#include <span>
#include <utility>

#include "base/status.h"
#include "ir/exec/footprint.h"

namespace kiln::runtime {

Model::Model(exec::Gears gears, hal::Device& device)
    : gears_(std::move(gears)), device_(device), loaded_(gears_.size()) {}

absl::StatusOr<std::shared_ptr<const Model>> Model::Load(exec::Gears gears, hal::Device& device) {
  if (const tile::Chip& chip = gears.front().chip; chip != device.chip()) {
    return Invalid("the model was compiled for ", chip.name,
                   ", whose description differs from that of the device, ", device.chip().name);
  }
  KILN_RETURN_IF_ERROR(exec::CheckFits(exec::FootprintOf(gears), device.chip()));
  std::shared_ptr<Model> model(new Model(std::move(gears), device));
  KILN_RETURN_IF_ERROR(model->ImportConstants());
  KILN_RETURN_IF_ERROR(model->PrepareKernels());
  return model;
}

absl::Status Model::ImportConstants() {
  std::map<exec::ConstantKey, std::shared_ptr<hal::Buffer>> imported;
  for (size_t gear = 0; gear < gears_.size(); ++gear) {
    const std::vector<bool> on_device = exec::ConstantsOnDevice(gears_[gear]);
    loaded_[gear].constants.resize(on_device.size());
    for (size_t i = 0; i < on_device.size(); ++i) {
      const ir::Tensor& constant = gears_[gear].constants[i];
      const std::span<const std::byte> bytes = constant.bytes();
      if (!on_device[i] || bytes.empty()) continue;
      std::shared_ptr<hal::Buffer>& buffer = imported[exec::KeyOf(constant)];
      if (buffer == nullptr) {
        const auto owner = std::make_shared<const ir::Tensor>(constant);
        KILN_ASSIGN_OR_RETURN(buffer,
                              device_.ImportConstant({owner, bytes.data()}, std::ssize(bytes)));
      }
      loaded_[gear].constants[i] = buffer;
    }
  }
  return absl::OkStatus();
}

absl::Status Model::PrepareKernels() {
  for (size_t gear = 0; gear < gears_.size(); ++gear) {
    for (const exec::Step& step : gears_[gear].steps) {
      std::shared_ptr<const hal::Kernel>& kernel = loaded_[gear].kernels.emplace_back();
      const auto* launch = std::get_if<exec::Launch>(&step.action);
      if (launch == nullptr) continue;
      hal::KernelSpec spec{launch->op, launch->attributes};
      if (launch->tile_call) spec.program = gears_[gear].programs[launch->tile_call->program];
      KILN_ASSIGN_OR_RETURN(kernel,
                            Annotate(device_.Prepare(std::move(spec)), exec::Describe(*launch)));
    }
  }
  return absl::OkStatus();
}

}  // namespace kiln::runtime
