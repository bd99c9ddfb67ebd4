// Plans for a device that cannot give one large range of memory.
#ifndef KILN_LOWERING_MEMORY_SEGMENTS_H_
#define KILN_LOWERING_MEMORY_SEGMENTS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "lowering/memory/problem.h"

namespace kiln::memory {

// One allocation.
struct Segment {
  int memory_kind = 0;
  int64_t height = 0;
};

// Where a buffer starts. One that the caller supplies is in no segment.
struct Spot {
  std::optional<int32_t> segment;
  int64_t offset = 0;

  bool operator==(const Spot&) const = default;
};

struct SegmentedPlan {
  std::vector<Segment> segments;  // By memory kind, and then largest first.
  std::vector<Spot> spots;        // For each buffer.
};

// A family stays within one segment. No segment is larger than `limit`, unless a family is: such a
// segment holds one family at a time. No buffer may be pinned.
absl::StatusOr<SegmentedPlan> PlanSegments(const Problem& problem, int64_t limit);

}  // namespace kiln::memory

#endif  // KILN_LOWERING_MEMORY_SEGMENTS_H_
