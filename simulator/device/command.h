// What a simulated stream queues.
#ifndef KILN_SIMULATOR_DEVICE_COMMAND_H_
#define KILN_SIMULATOR_DEVICE_COMMAND_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include "simulator/device/bound_launch.h"
#include "simulator/machine/streams.h"

namespace kiln::simulator {

// One record of an event.
struct Marker {
  StreamClock clock;
  std::optional<int64_t> cycle;  // Once it is reached.
};

struct Record {
  std::shared_ptr<Marker> marker;
};

struct Wait {
  std::shared_ptr<const Marker> marker;
};

struct Command {
  std::variant<BoundLaunch, Transfer, Record, Wait> work;
  StreamPosition position;
  int launch = 0;      // For a launch, its index in the profile.
  int64_t queued = 0;  // The cycle at which the host queues it.
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_DEVICE_COMMAND_H_
