// The chip and the device that the flags choose.
#ifndef KILN_TOOLS_DEVICE_H_
#define KILN_TOOLS_DEVICE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "hal/device.h"
#include "ir/tile/chip.h"
#include "tools/command.h"

namespace kiln::tools {

inline constexpr Flag kTargetFlag{"target", "NAME|FILE"};
inline constexpr Flag kTargetOverridesFlag{"target_overrides", "KEY=VALUE,..."};
inline constexpr Flag kDeviceFlag{"device", "NAME"};
inline constexpr Flag kThreadsFlag{"threads", "N"};

// From --target and --target_overrides.
absl::StatusOr<tile::Chip> ChipFromFlags();

// From --device and --threads.
std::unique_ptr<hal::Device> OpenDevice(const tile::Chip& chip);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_DEVICE_H_
