// Loading a compiled model on a device and running it. The command, C++ and Python all do so here.
#ifndef KILN_API_RUNNER_H_
#define KILN_API_RUNNER_H_

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "api/compiled.h"
#include "api/devices.h"
#include "base/progress.h"
#include "runtime/session.h"

namespace kiln::api {

using runtime::RunRecord;

// The weights and kernels on a device, which must outlive them. Copies share them.
class LoadedModel {
 public:
  static absl::StatusOr<LoadedModel> Load(Compiled compiled, const OpenedDevice& device);

  // Its chip is the device's.
  const exec::Executable& executable() const { return model_->executable(); }
  const OpenedDevice& device() const { return *device_; }

 private:
  friend class Runner;
  LoadedModel() = default;

  Plugins plugins_;  // They outlive the model.
  const OpenedDevice* device_ = nullptr;
  std::shared_ptr<const runtime::Model> model_;
};

// The memory for one run at a time. Not thread-safe.
class Runner {
 public:
  // The sanitizer follows the values, so on a device that has it `timing_only` still computes them.
  static absl::StatusOr<Runner> Create(const LoadedModel& model,
                                       runtime::SessionOptions options = {});

  // As those of runtime::Session. The run reports to `progress`, and ends if that is stopped.
  absl::StatusOr<std::vector<ir::Tensor>> Run(std::span<const ir::Tensor> inputs,
                                              Progress* progress = nullptr);
  absl::StatusOr<std::vector<runtime::LiveTensor>> RunBound(
      std::span<const runtime::LiveTensor> inputs, std::span<const runtime::OutputBuffer> buffers,
      Progress* progress);

  void ResetState(int64_t rows = 0) { session_->ResetState(rows); }

  // Whether a run may look at this input's values.
  bool ReadsInput(size_t index) const { return session_->ReadsInput(index); }

  const exec::Executable& executable() const { return model_.executable(); }
  // Describes the last run, even if it failed.
  const RunRecord& record() const { return session_->record(); }

 private:
  explicit Runner(LoadedModel model) : model_(std::move(model)) {}

  LoadedModel model_;
  std::unique_ptr<runtime::Session> session_;
};

// The first hazard as an error, or OK if there is none.
absl::Status ErrorOfHazards(std::span<const hal::Hazard> hazards);

}  // namespace kiln::api

#endif  // KILN_API_RUNNER_H_
