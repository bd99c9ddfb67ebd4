// A compiled model that is loaded on a device.
#ifndef KILN_RUNTIME_MODEL_H_
#define KILN_RUNTIME_MODEL_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "hal/device.h"
#include "ir/exec/gears.h"

namespace kiln::runtime {

// Holds the weights and the prepared kernels. Immutable, so sessions on any threads may share it.
class Model {
 public:
  // One gear's objects on the device. Gears that share a constant share its buffer.
  struct Loaded {
    std::vector<std::shared_ptr<hal::Buffer>> constants;      // Null if the device never reads it.
    std::vector<std::shared_ptr<const hal::Kernel>> kernels;  // For each step that is a launch.
  };

  // The gears have been verified. The device must outlive the model.
  static absl::StatusOr<std::shared_ptr<const Model>> Load(exec::Gears gears, hal::Device& device);

  const exec::Gears& gears() const { return gears_; }
  const Loaded& loaded(size_t gear) const { return loaded_[gear]; }
  hal::Device& device() const { return device_; }

 private:
  Model(exec::Gears gears, hal::Device& device);

  absl::Status ImportConstants();
  absl::Status PrepareKernels();

  exec::Gears gears_;
  hal::Device& device_;
  std::vector<Loaded> loaded_;
};

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_MODEL_H_
