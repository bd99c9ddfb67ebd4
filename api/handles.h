// What lies behind the public classes, and the step from statuses to their exceptions.
#ifndef KILN_API_HANDLES_H_
#define KILN_API_HANDLES_H_

#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "api/report/report.h"
#include "api/runner.h"
#include "base/fork.h"
#include "kiln/runtime.h"
#include "runtime/run_memory.h"

namespace kiln::detail {

// In each of these, a member outlives those below it.
struct DeviceState : api::OpenedDevice {
  // The stream that copies tensors.
  struct Copier {
    std::mutex mutex;
    std::unique_ptr<hal::Context> context;
    std::unique_ptr<hal::Stream> stream;
  };

  std::shared_ptr<Copier> GetCopier();

  PerProcess<Copier, Inheritance::kWhenIdle> copier;
};

struct TensorState {
  std::shared_ptr<DeviceState> device;  // Null on the host.
  runtime::LiveTensor live;             // On one side only.
};

struct CompiledModelState : api::Compiled {
  // The files that the model was made from, which Save must not replace. They are absolute, as the
  // working folder may change.
  std::vector<std::filesystem::path> sources;
  std::vector<std::pair<std::string, double>> pass_times;
};

struct Access {
  template <typename State>
  static const std::shared_ptr<State>& Of(const Handle<State>& handle) {
    return handle.state_;
  }

  template <typename Public, typename State>
  static Public Wrap(std::shared_ptr<State> state) {
    return Public(std::move(state));
  }
};

inline void Must(const absl::Status& status) {
  if (!status.ok()) throw Error(std::string(status.message()));
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

inline Tensor NewTensor(runtime::LiveTensor live, std::shared_ptr<DeviceState> device = nullptr) {
  return Access::Wrap<Tensor>(
      std::make_shared<TensorState>(TensorState{std::move(device), std::move(live)}));
}

std::vector<TensorInfo> InfoOf(std::span<const exec::Port> ports);
Report ReportOf(const hal::Profile& profile, const tile::Chip& chip, const api::Json& json);

// It shares the memory of a tensor on the host, and copies one that is on a device.
ir::Tensor OnHost(const Tensor& tensor);

// For each port, the tensor with its name, or null. `side` is "input" or "output".
std::vector<const Tensor*> MatchPorts(std::span<const exec::Port> ports, const Tensors& tensors,
                                      const char* side);

// Loads CANN at most once for the process.
api::OpenedDevice OpenDevice(const tile::Chip& chip, const DeviceOptions& options);
// Gives 0 without CANN.
int CountBoards();

// Throws unless it is a valid static type.
ir::TensorType TypeOf(DataType type, const Shape& shape);

}  // namespace kiln::detail

#endif  // KILN_API_HANDLES_H_
