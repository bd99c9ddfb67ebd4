// The simulated device.
#ifndef KILN_SIMULATOR_SIMULATOR_H_
#define KILN_SIMULATOR_SIMULATOR_H_

#include <memory>

#include "absl/status/statusor.h"
#include "hal/device.h"
#include "ir/tile/chip.h"
#include "simulator/options.h"

namespace kiln::simulator {

inline constexpr hal::Capabilities kCapabilities{.tile_programs = true, .simulated = true};

// Applies the variable KILN_SIMD, once, and names the instruction set that values are computed
// with.
absl::StatusOr<const char*> ChooseHostSimd();

// Queued work runs when the host waits for it, so cycle counts never depend on the host's pace.
std::unique_ptr<hal::Device> CreateDevice(tile::Chip chip, const Options& options = {});

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_SIMULATOR_H_
