// Having the device tile a launch, in stream order.
#ifndef KILN_RUNTIME_DEVICE_TILING_H_
#define KILN_RUNTIME_DEVICE_TILING_H_

#include <cstdint>

#include "absl/status/status.h"
#include "hal/launch.h"
#include "hal/stream.h"
#include "runtime/model.h"
#include "runtime/run_memory.h"
#include "runtime/run_record.h"

namespace kiln::runtime {

// Queues the operation's tiling function for the launch's tensors, and makes the launch read the
// result. The context is built once for each session, unless it holds the values of host inputs.
// Its descriptors lie outside it, and are written each time.
absl::Status QueueTiling(const Model& model, int32_t operation, hal::Launch& launch,
                         hal::Stream& stream, RunMemory& memory, RunRecord& record);

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_DEVICE_TILING_H_
