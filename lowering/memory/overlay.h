// Plans for branches of which only one runs at a time, such as gears. They share the same segments.
//
//              offset ->
//   branch 0   | n | s |  a  | g1 | g2 |            n: never reused, so no other buffer has its
//   bytes branch 1   |   |  s   | g1  |  g2  |  a  |      s: anchored, so at one offset in all
//   branch 2   |   |   s    |      a      |         g: a group, whole in each; a: ordinary
#ifndef KILN_LOWERING_MEMORY_OVERLAY_H_
#define KILN_LOWERING_MEMORY_OVERLAY_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "lowering/memory/problem.h"
#include "lowering/memory/segments.h"

namespace kiln::memory {

struct BranchBuffer {
  int32_t branch = 0;
  BufferId buffer = 0;
};

// Buffers of different branches that start at one spot. None is an alias, a later member of a
// group, caller-supplied, or in two anchors.
struct Anchor {
  std::vector<BranchBuffer> members;
};

struct Overlay {
  std::vector<Problem> branches;  // Each counts time for itself. None has a pinned buffer.
  std::vector<Anchor> anchors;
  int64_t max_segment_bytes = INT64_MAX;
};

struct OverlayPlan {
  std::vector<Segment> segments;
  std::vector<std::vector<Spot>> spots;  // By branch and buffer.
};

// Branches that nothing ties together get the plans that they would get alone.
absl::StatusOr<OverlayPlan> PlanOverlay(const Overlay& overlay);

}  // namespace kiln::memory

#endif  // KILN_LOWERING_MEMORY_OVERLAY_H_
