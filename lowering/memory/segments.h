// Plans for a device that cannot give one large range of memory.
#ifndef KILN_LOWERING_MEMORY_SEGMENTS_H_
#define KILN_LOWERING_MEMORY_SEGMENTS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "lowering/memory/problem.h"

namespace kiln::memory {

// The plan's arenas are the segments, largest first. Each one's bound is its share of the peak of
// live bytes.
struct SegmentedPlan : Plan {
  std::vector<int32_t> segments;  // For each buffer.
};

// No segment is larger than `limit`, unless a buffer is: such a segment holds one buffer at a time.
// The buffers have one memory kind, and no constraint but their alignment. The result is checked.
absl::StatusOr<SegmentedPlan> PlanSegments(const Problem& problem, int64_t limit);

}  // namespace kiln::memory

#endif  // KILN_LOWERING_MEMORY_SEGMENTS_H_
