// Device memory whose sizes only a run decides.
#ifndef KILN_RUNTIME_ALLOCATOR_H_
#define KILN_RUNTIME_ALLOCATOR_H_

#include <cstdint>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "hal/device.h"

namespace kiln::runtime {

// A buffer that is replaced when it is too small, and so is as large as the most ever asked of it.
class GrowingBuffer {
 public:
  // Its first bytes, padded by the chip's rule. Counts each device allocation in `allocations`.
  absl::StatusOr<hal::BufferView> Reserve(hal::Device& device, int64_t bytes, int64_t& allocations);

  int64_t size() const { return buffer_ ? buffer_->size() : 0; }

 private:
  std::shared_ptr<hal::Buffer> buffer_;
};

// A caching allocator that is ordered by one stream: what is given back may be handed out again at
// once, since its new user is queued behind its old one.
//
// It keeps a list of buffers. Which one serves a request depends only on the requests of the run so
// far, so a run that repeats an earlier one finds each buffer large enough, and allocates nothing.
// Not thread-safe.
class CachingAllocator {
 public:
  // The memory is given back when the last copy goes, which must be before the allocator does.
  struct Lease {
    hal::BufferView view;
    std::shared_ptr<void> hold;
  };

  explicit CachingAllocator(hal::Device& device) : device_(device) {}

  // No lease may be left from the run before.
  void BeginRun();

  absl::StatusOr<Lease> Allocate(int64_t bytes, int64_t& allocations);

  // Returns to the device all that no lease holds.
  void Trim();

  int64_t bytes() const;  // Of all its buffers.

 private:
  using Idle = std::set<std::pair<int64_t, size_t>>;  // Each slot's `most`, and its index.

  struct Slot {
    GrowingBuffer buffer;
    int64_t most = 0;       // The largest request that it has served in this run.
    Idle::node_type entry;  // While it is leased, so that giving it back allocates nothing.
  };

  size_t Choose(int64_t bytes);

  hal::Device& device_;
  std::vector<Slot> slots_;
  size_t used_ = 0;  // How many of them this run has used.
  Idle idle_;        // Among those.
};

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_ALLOCATOR_H_
