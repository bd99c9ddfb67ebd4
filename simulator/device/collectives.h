// All-reduce and all-gather on the simulator.
#ifndef KILN_SIMULATOR_DEVICE_COLLECTIVES_H_
#define KILN_SIMULATOR_DEVICE_COLLECTIVES_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "simulator/device/bound_launch.h"
#include "simulator/options.h"

namespace kiln::simulator {

// Runs a launch of either op, for which this chip is ready at `cycle`, and gives the cycle at which
// it ends. A chip without links can only time it, as if the others kept pace.
absl::StatusOr<int64_t> RunCollective(const BoundLaunch& bound, const Options& options,
                                      int64_t cycle);

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_DEVICE_COLLECTIVES_H_
