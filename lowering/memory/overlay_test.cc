#include "lowering/memory/overlay.h"

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_matchers.h"
#include "lowering/memory/overlay_checker.h"
#include "lowering/memory/planner.h"

namespace kiln::memory {
namespace {

constexpr BufferId kAnchored = 0;
constexpr BufferId kGrouped = 1;  // And the next two; the group is anchored too.
constexpr BufferId kNeverReused = 4;
constexpr BufferId kSupplied = 5;
constexpr BufferId kPerKind = 12;

// Three gears, each with every class of buffer in each of two memory kinds.
Overlay EveryClass(uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](int64_t n) { return static_cast<int64_t>(random() % n); };
  Overlay overlay{.anchors = std::vector<Anchor>(4)};
  for (int32_t gear = 0; gear < 3; ++gear) {
    Problem& branch = overlay.branches.emplace_back();
    for (int kind = 0; kind < 2; ++kind) {
      const BufferId first = kind * kPerKind;
      for (int i = 0; i < kPerKind; ++i) {
        const int64_t start = below(8);
        branch.buffers.push_back({absl::StrCat("b", first + i),
                                  {start, start + 1 + below(4)},
                                  8 * (1 + below(10 << gear)),
                                  8,
                                  kind});
      }
      branch.buffers[first + kNeverReused].storage = Storage::kNeverReused;
      branch.buffers[first + kSupplied].storage = Storage::kCallerSupplied;
      branch.groups.push_back({{first + kGrouped, first + kGrouped + 1, first + kGrouped + 2}});
      overlay.anchors[kind].members.push_back({gear, first + kAnchored});
      overlay.anchors[2 + kind].members.push_back({gear, first + kGrouped});
    }
  }
  return overlay;
}

TEST(PlanOverlay, KeepsEveryClassOfBufferInSegmentsOfAnySize) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    Overlay overlay = EveryClass(seed);
    if (seed % 3 > 0) overlay.max_segment_bytes = 40 * int64_t{seed};
    KILN_ASSERT_OK_AND_ASSIGN(const OverlayPlan plan, PlanOverlay(overlay));
    KILN_EXPECT_OK(CheckOverlay(overlay, plan));
    if (seed % 3 == 0) {
      EXPECT_EQ(plan.segments.size(), 2);
    }
    // No family is larger than three of the largest buffers.
    for (const Segment& segment : plan.segments)
      EXPECT_LE(segment.height, std::max<int64_t>(overlay.max_segment_bytes, 960));
  }
}

TEST(PlanOverlay, NeedsOnlyTheLargestOfUntiedBranches) {
  Overlay overlay = EveryClass(1);
  overlay.anchors.clear();
  int64_t largest = 0;
  for (Problem& branch : overlay.branches) {
    for (Buffer& buffer : branch.buffers) buffer = {buffer.name, buffer.lifetime, buffer.size};
    largest = std::max(largest, PlanMemory(branch)->arenas[0].height);
  }
  KILN_ASSERT_OK_AND_ASSIGN(const OverlayPlan plan, PlanOverlay(overlay));
  KILN_EXPECT_OK(CheckOverlay(overlay, plan));
  ASSERT_EQ(plan.segments.size(), 1);
  EXPECT_EQ(plan.segments[0].height, largest);
}

TEST(PlanOverlay, RefusesAnAnchorThatCannotHold) {
  for (const BufferId id : {kGrouped + 1, kSupplied, kAnchored}) {
    Overlay overlay = EveryClass(0);
    overlay.anchors.push_back({{{0, id}}});
    EXPECT_THAT(PlanOverlay(overlay), FailsWith("cannot be anchored"));
  }
}

TEST(CheckOverlay, NamesEachBrokenConstraint) {
  Overlay overlay = EveryClass(2);
  OverlayPlan plan = PlanOverlay(overlay).value();
  const int64_t spare = plan.segments[0].height;
  plan.segments[0].height += 1000;
  const auto moved = [&](BufferId id, Spot spot) {
    OverlayPlan broken = plan;
    broken.spots[1][id] = spot;
    return CheckOverlay(overlay, broken);
  };
  KILN_EXPECT_OK(moved(kPerKind - 1, {0, spare}));
  EXPECT_THAT(moved(kAnchored, {0, spare}), FailsWith("is not at its anchor"));
  EXPECT_THAT(moved(kGrouped + 2, {0, spare}), FailsWith("does not start where"));
  EXPECT_THAT(moved(kSupplied, {0, spare}), FailsWith("is the caller's"));
  EXPECT_THAT(moved(kPerKind - 1, {1, 0}), FailsWith("a segment of its kind"));
  EXPECT_THAT(moved(kPerKind - 1, {0, spare + 1000}), FailsWith("a segment of its kind"));
  overlay.branches[1].buffers[kPerKind - 1].size = 8;
  EXPECT_THAT(moved(kPerKind - 1, plan.spots[0][kNeverReused]), FailsWith("never to be reused"));
}

}  // namespace
}  // namespace kiln::memory
