#include "hal/ascend/pinned_pool.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/status.h"

namespace kiln::hal::ascend {

absl::StatusOr<std::shared_ptr<std::byte>> PinnedPool::Take(size_t bytes) {
  constexpr size_t kPage = 4096;
  const size_t size = std::bit_ceil(std::max(bytes, kPage));
  Owned block;
  if (const auto idle = idle_.find(size); idle != idle_.end()) {
    block = std::move(idle_.extract(idle).mapped());
  } else {
    const Cann& cann = board_.cann();
    KILN_ASSIGN_OR_RETURN(block, board_.Create(
                                     [&](Handle* memory) {
                                       return cann.Call(cann.runtime.allocate_pinned, memory, size);
                                     },
                                     cann.runtime.release_pinned));
  }
  return std::shared_ptr<std::byte>(
      static_cast<std::byte*>(block.get()),
      [this, size, block](std::byte*) { idle_.emplace(size, block); });
}

}  // namespace kiln::hal::ascend
