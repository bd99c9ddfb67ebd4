// A compiled model that is loaded on a device.
#ifndef KILN_RUNTIME_MODEL_H_
#define KILN_RUNTIME_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "hal/device.h"
#include "ir/exec/executable.h"

namespace kiln::runtime {

// Holds the weights and the prepared kernels. Immutable, so sessions on any threads may share it.
class Model {
 public:
  // The executable has passed exec::Verify. The device must outlive the model.
  static absl::StatusOr<std::shared_ptr<const Model>> Load(exec::Executable executable,
                                                           hal::Device& device);

  const exec::Executable& executable() const { return executable_; }
  hal::Device& device() const { return device_; }

  // Null for a constant that the device never reads.
  const std::shared_ptr<hal::Buffer>& constant(int32_t index) const { return constants_[index]; }
  // Null for a step that is not a launch.
  const std::shared_ptr<const hal::Kernel>& kernel(size_t step) const { return kernels_[step]; }

 private:
  Model(exec::Executable executable, hal::Device& device);

  absl::Status ImportConstants();
  absl::Status PrepareKernels();

  exec::Executable executable_;
  hal::Device& device_;
  std::vector<std::shared_ptr<hal::Buffer>> constants_;
  std::vector<std::shared_ptr<const hal::Kernel>> kernels_;
};

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_MODEL_H_
