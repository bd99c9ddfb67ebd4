// Running a loaded model.
#ifndef KILN_RUNTIME_SESSION_H_
#define KILN_RUNTIME_SESSION_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "base/enum_names.h"
#include "hal/device.h"
#include "ir/tensor.h"
#include "runtime/demand.h"
#include "runtime/model.h"

namespace kiln::runtime {

struct SessionOptions {
  // Gives the same cycles but no outputs, and computes only the values that timing depends on.
  bool timing_only = false;
};

// One user's streams, arena, and buffers for inputs and outputs. Not thread-safe.
class Session {
 public:
  static absl::StatusOr<std::unique_ptr<Session>> Create(std::shared_ptr<const Model> model,
                                                         SessionOptions options = {});

  // The inputs have exactly the types of one gear, in its order. Returns when the device is done.
  // The session stays usable after an error.
  absl::StatusOr<std::vector<ir::Tensor>> Run(std::span<const ir::Tensor> inputs);

  // Whether a run of that gear looks at this input's values.
  bool ReadsInput(size_t gear, size_t index) const { return demands_[gear].inputs[index]; }

  // These describe the last run, even if it failed.
  size_t gear() const { return gear_; }
  const exec::Executable& executable() const { return model_->gears()[gear_]; }
  const hal::Profile& profile() const { return profile_; }
  // Times that the host waited for the device before its last wait.
  int host_syncs() const { return host_waits_ > 0 ? host_waits_ - 1 : 0; }

 private:
  using Events = std::vector<std::unique_ptr<hal::Event>>;

  Session(std::shared_ptr<const Model> model, SessionOptions options);

  absl::Status AllocateBuffers();
  absl::Status CreateStreams();

  hal::BufferView ViewOf(const exec::Place& place, const ir::TensorType& type) const;
  hal::BufferView ViewOf(exec::ValueId id) const;
  hal::TensorBinding BindingOf(exec::ValueId id) const;
  hal::Launch Bind(const exec::Launch& launch, size_t step) const;
  absl::Status QueueStep(size_t index);
  absl::Status QueueRun(std::span<const ir::Tensor> inputs, std::span<ir::Tensor> outputs);
  absl::Status WaitFor(hal::Stream& stream);

  std::shared_ptr<const Model> model_;
  SessionOptions options_;
  std::vector<Demand> demands_;  // For each gear.
  size_t gear_ = 0;
  EnumArray<exec::Space, std::vector<std::shared_ptr<hal::Buffer>>> buffers_;  // Not the constants.
  std::unique_ptr<hal::Context> context_;  // Outlives the streams and events below.
  std::vector<std::unique_ptr<hal::Stream>> streams_;
  Events events_;  // As many as any gear has.
  Events marks_;   // One for each stream, to fork from the first and to join it again.
  hal::Profile profile_;
  int host_waits_ = 0;
};

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_SESSION_H_
