// What the user may choose about a board.
#ifndef KILN_HAL_ASCEND_OPTIONS_H_
#define KILN_HAL_ASCEND_OPTIONS_H_

namespace kiln::hal::ascend {

struct Options {
  // Times each launch with two events, which costs a few microseconds. Otherwise cycles are 0.
  bool time_launches = false;
  // Waits after each launch, so that a fault on the device names its node.
  bool synchronous = false;
};

}  // namespace kiln::hal::ascend

#endif  // KILN_HAL_ASCEND_OPTIONS_H_
