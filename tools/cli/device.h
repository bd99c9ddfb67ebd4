// The chip and the device that the flags choose.
#ifndef KILN_TOOLS_CLI_DEVICE_H_
#define KILN_TOOLS_CLI_DEVICE_H_

#include "absl/status/statusor.h"
#include "api/devices.h"
#include "ir/tile/chip.h"
#include "tools/cli/command.h"

namespace kiln::tools {

inline constexpr Flag kThreadsFlag{"threads", "N"};
inline constexpr Flag kMaxCyclesFlag{"max_cycles", "N"};
inline constexpr Flag kSanitizeFlag{"sanitize"};
inline constexpr Flag kTraceFlag{"trace", "F"};
inline constexpr Flag kViaFlag{"via", "ascend_c"};
inline constexpr Flag kAutoSyncFlag{"auto_sync"};
inline constexpr Flag kWarmL2Flag{"warm_l2"};
inline constexpr Flag kHtmlFlag{"html", "F"};

// From --target and --target_overrides.
absl::StatusOr<tile::Chip> ChipFromFlags();

// Whether either of those two flags is given.
bool FlagsChooseChip();

api::DeviceName DeviceFromFlags();

// For the one use of CANN in a run of the command.
api::Devices CommandDevices();

// From --device, --threads, --max_cycles, --sanitize, --trace, --via, --auto_sync and --warm_l2.
// `chip` is that of a simulator.
absl::StatusOr<api::OpenedDevice> OpenDevice(const tile::Chip& chip, bool trace = false);

// Opens the device. On a board, `chip` becomes the board's own unless --target names one.
absl::StatusOr<api::OpenedDevice> OpenDeviceToCompileFor(tile::Chip& chip);

// Whether values can be left out. The sanitizer follows them, so it overrides --timing_only.
absl::StatusOr<bool> TimingOnlyFromFlags();

// Does nothing without --trace.
absl::Status WriteTrace(const hal::Profile& profile, const tile::Chip& chip);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_CLI_DEVICE_H_
