#include "api/runner.h"

#include "base/status.h"

namespace kiln::api {

absl::StatusOr<LoadedModel> LoadedModel::Load(Compiled compiled, const OpenedDevice& device) {
  LoadedModel loaded;
  loaded.plugins_ = compiled.plugins;
  loaded.device_ = &device;
  KILN_ASSIGN_OR_RETURN(loaded.model_,
                        runtime::Model::Load(std::move(compiled.executable), *device.device,
                                             compiled.plugins->tilings()));
  return loaded;
}

absl::StatusOr<Runner> Runner::Create(const LoadedModel& model, runtime::SessionOptions options) {
  const OpenedDevice& device = model.device();
  if (options.timing_only && !device.device->capabilities().simulated)
    return Invalid("timing_only needs the simulator");
  options.timing_only = options.timing_only && !device.options.sanitize;
  if (device.options.warm_l2) options.cache = {.kept = true};
  Runner runner(model);
  KILN_ASSIGN_OR_RETURN(runner.session_, runtime::Session::Create(model.model_, options));
  return runner;
}

absl::StatusOr<std::vector<ir::Tensor>> Runner::Run(std::span<const ir::Tensor> inputs,
                                                    Progress* progress) {
  session_->Watch(progress);
  absl::StatusOr<std::vector<ir::Tensor>> outputs = session_->Run(inputs);
  session_->Watch(nullptr);
  return outputs;
}

absl::StatusOr<std::vector<runtime::LiveTensor>> Runner::RunBound(
    std::span<const runtime::LiveTensor> inputs, std::span<const runtime::OutputBuffer> buffers,
    Progress* progress) {
  session_->Watch(progress);
  absl::StatusOr<std::vector<runtime::LiveTensor>> outputs = session_->RunBound(inputs, buffers);
  session_->Watch(nullptr);
  return outputs;
}

absl::Status ErrorOfHazards(std::span<const hal::Hazard> hazards) {
  if (hazards.empty()) return absl::OkStatus();
  return Invalid("hazard (", hazards[0].kind, "): ", hazards[0].message);
}

}  // namespace kiln::api
