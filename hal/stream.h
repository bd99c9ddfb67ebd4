// Queues of device work, and the events that order one against another.
#ifndef KILN_HAL_STREAM_H_
#define KILN_HAL_STREAM_H_

#include <cstddef>
#include <memory>
#include <span>

#include "absl/status/status.h"
#include "hal/buffer.h"
#include "hal/launch.h"

namespace kiln::hal {

// A point in a stream. It may be recorded again; a wait refers to the record queued last before it.
class Event {
 public:
  virtual ~Event() = default;
  // Blocks until the last record is reached. Returns at once if there is none.
  virtual absl::Status Synchronize() = 0;
};

// Work runs in the order in which it was queued, at any time up to the next Synchronize. On a
// board, a call that queues work may wait for earlier work, and report its failure.
class Stream {
 public:
  virtual ~Stream() = default;

  // The sizes must be equal. Host memory must stay valid, and a source unchanged, until the copy
  // is known to be done.
  virtual absl::Status Upload(std::span<const std::byte> source, BufferView target) = 0;
  virtual absl::Status Download(BufferView source, std::span<std::byte> target) = 0;
  virtual absl::Status Copy(BufferView source, BufferView target) = 0;

  virtual absl::Status Enqueue(Launch launch) = 0;

  // The event must come from the same context. Waiting for one never recorded does nothing.
  virtual absl::Status Record(Event& event) = 0;
  virtual absl::Status Wait(Event& event) = 0;

  // Blocks until all queued work is done. If any work of the context failed, the first error is
  // returned once, what later work wrote is undefined, and the context stays usable.
  virtual absl::Status Synchronize() = 0;
};

}  // namespace kiln::hal

#endif  // KILN_HAL_STREAM_H_
