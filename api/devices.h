// Choosing and opening devices by name.
#ifndef KILN_API_DEVICES_H_
#define KILN_API_DEVICES_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hal/ascend/cann.h"
#include "hal/device.h"
#include "kiln/runtime.h"
#include "simulator/device/links.h"

namespace kiln::api {

// "sim", "ascend:N", or "ascend" for the first board.
struct DeviceName {
  ir::DeviceKind kind = ir::DeviceKind::kSim;
  int index = 0;

  static absl::StatusOr<DeviceName> Parse(absl::string_view text);
  std::string ToString() const;
};

inline constexpr int kMostThreads = 1024;

// These are known without opening a device.
hal::Capabilities CapabilitiesOf(ir::DeviceKind kind);

// The instruction set with which the simulator computes values.
absl::StatusOr<const char*> HostSimd();

// An open device, with the options that it was opened with.
struct OpenedDevice {
  // For when every buffer should have been dropped. It finds nothing without `sanitize`.
  std::vector<hal::Hazard> FindLeaks() const {
    return options.sanitize ? device->FindLeaks() : std::vector<hal::Hazard>();
  }

  std::unique_ptr<hal::Device> device;
  DeviceOptions options;
};

// Loads CANN when a board is first asked for. Not thread-safe.
class Devices {
 public:
  explicit Devices(hal::ascend::CannOptions cann = hal::ascend::CannOptions::FromEnvironment())
      : cann_options_(std::move(cann)) {}

  // A simulator is of this chip. A board has its own.
  absl::StatusOr<OpenedDevice> Open(const tile::Chip& chip, const DeviceOptions& options);

  // Simulators of linked chips. Whoever runs one that fails must break the links.
  struct Linked {
    std::shared_ptr<simulator::Links> links;
    std::vector<OpenedDevice> chips;
  };
  absl::StatusOr<Linked> OpenLinked(const tile::Chip& chip, int count,
                                    const DeviceOptions& options);

  // Fails without CANN.
  absl::StatusOr<int> CountBoards();

 private:
  absl::StatusOr<OpenedDevice> Open(const tile::Chip& chip, const DeviceOptions& options,
                                    const std::shared_ptr<simulator::Links>& links, int place);
  absl::Status LoadCann();
  absl::StatusOr<std::unique_ptr<hal::Device>> OpenBoard(int index, const DeviceOptions& options);

  hal::ascend::CannOptions cann_options_;
  std::shared_ptr<const hal::ascend::Cann> cann_;
};

}  // namespace kiln::api

#endif  // KILN_API_DEVICES_H_
