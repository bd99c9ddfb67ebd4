// The hardware abstraction layer's entry point: a device, and the contexts that use it.
#ifndef KILN_HAL_DEVICE_H_
#define KILN_HAL_DEVICE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "base/progress.h"
#include "hal/buffer.h"
#include "hal/capabilities.h"
#include "hal/launch.h"
#include "hal/profile.h"
#include "hal/stream.h"
#include "ir/device_kind.h"
#include "ir/tile/chip.h"

namespace kiln::hal {

// What a simulated L2 holds when a run starts.
struct CacheContents {
  bool kept = false;  // L2 holds what the last run left, and the other fields count for nothing.
  double dirty_share = 0;  // Other work's lines fill L2, and this share of them is dirty.
  std::vector<BufferView> resident = {};
};

// The streams and events of one user of a device, who calls them from one thread at a time. They
// must not outlive the context. Work that is still queued when it dies may never run.
class Context {
 public:
  virtual ~Context() = default;

  virtual absl::StatusOr<std::unique_ptr<Stream>> CreateStream() = 0;
  virtual absl::StatusOr<std::unique_ptr<Event>> CreateEvent() = 0;

  // These bracket one run, and need idle streams. On a simulator the run starts at cycle 0 with a
  // cold cache. A simulated fault is both Synchronize's error and one of the profile's hazards.
  virtual void BeginProfile() = 0;
  virtual Profile EndProfile() = 0;
  // For a run that has begun and has queued nothing yet. A board has whatever it has.
  virtual void AssumeCache(const CacheContents& /*contents*/) {}

  // Work that is queued from now on counts its blocks there, and fails as cancelled once that is
  // stopped. It may be null, and must outlive the work. A board finishes what it was given.
  virtual void Watch(Progress* /*progress*/) {}
};

// Thread-safe. It must outlive its buffers, kernels and contexts.
class Device {
 public:
  virtual ~Device() = default;

  virtual ir::DeviceKind kind() const = 0;
  virtual Capabilities capabilities() const = 0;
  virtual const tile::Chip& chip() const = 0;
  // Work fails once its run has taken more.
  virtual int64_t max_cycles() const { return INT64_MAX; }

  // Uninitialised memory, aligned as the chip needs. The size must be positive.
  virtual absl::StatusOr<std::shared_ptr<Buffer>> Allocate(int64_t bytes, ir::MemoryKind kind) = 0;

  // Read-only memory that holds these bytes. The device may use them in place, keeping `data`
  // alive, so they must never change.
  virtual absl::StatusOr<std::shared_ptr<Buffer>> ImportConstant(
      std::shared_ptr<const std::byte> data, int64_t bytes) = 0;

  // Fails as unimplemented if the device cannot run the kernel.
  virtual absl::StatusOr<std::shared_ptr<const Kernel>> Prepare(KernelSpec spec) = 0;

  virtual absl::StatusOr<std::unique_ptr<Context>> CreateContext() = 0;

  // For when every buffer should have been dropped: a hazard for each that still exists.
  virtual std::vector<Hazard> FindLeaks() const = 0;
};

}  // namespace kiln::hal

#endif  // KILN_HAL_DEVICE_H_
