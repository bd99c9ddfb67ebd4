#include "lowering/memory/peak.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/arithmetic.h"

namespace kiln::memory {

Peak PeakOf(std::span<const Buffer> buffers) {
  std::vector<std::pair<int64_t, int64_t>> changes;  // A time, and the bytes that come or go.
  for (const Buffer& buffer : buffers) {
    if (buffer.lifetime.empty()) continue;
    changes.emplace_back(buffer.lifetime.lower, buffer.size);
    changes.emplace_back(buffer.lifetime.upper, -buffer.size);
  }
  std::ranges::sort(changes);
  int64_t live = 0;
  Peak peak;
  for (const auto& [time, bytes] : changes) {
    const std::optional<int64_t> sum = CheckedAdd(live, bytes);
    if (!sum) return {INT64_MAX, time};
    live = *sum;
    if (live >= peak.bytes) peak = {live, time};
  }
  return peak;
}

}  // namespace kiln::memory
