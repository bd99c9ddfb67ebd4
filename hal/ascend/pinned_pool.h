// Page-locked host memory, which a copy needs in order not to block.
#ifndef KILN_HAL_ASCEND_PINNED_POOL_H_
#define KILN_HAL_ASCEND_PINNED_POOL_H_

#include <map>
#include <memory>

#include "absl/status/statusor.h"
#include "hal/ascend/board.h"

namespace kiln::hal::ascend {

// Keeps its blocks for reuse. Not thread-safe.
class PinnedPool {
 public:
  explicit PinnedPool(const Board& board) : board_(board) {}

  // The block comes back when the last copy of the pointer goes, which must be before the pool
  // does.
  absl::StatusOr<std::shared_ptr<std::byte>> Take(size_t bytes);

 private:
  const Board& board_;
  std::multimap<size_t, Owned> idle_;  // By size, a power of two.
};

}  // namespace kiln::hal::ascend

#endif  // KILN_HAL_ASCEND_PINNED_POOL_H_
