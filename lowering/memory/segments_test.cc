#include "lowering/memory/segments.h"

#include <algorithm>
#include <cstdint>
#include <random>

#include "base/status_matchers.h"
#include "lowering/memory/planner.h"

namespace kiln::memory {
namespace {

Problem RandomProblem(uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](int64_t n) { return static_cast<int64_t>(random() % n); };
  Problem problem;
  for (int i = 0; i < 20; ++i) {
    const int64_t start = below(12);
    problem.buffers.push_back(
        {.lifetime = {start, start + 1 + below(5)}, .size = 4 * (1 + below(30)), .alignment = 4});
  }
  return problem;
}

TEST(PlanSegments, KeepsEachBufferWithinASegmentOfTheLimitOrOfItsOwn) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    const Problem problem = RandomProblem(seed);
    const int64_t limit = 10 + 9 * int64_t{seed};
    KILN_ASSERT_OK_AND_ASSIGN(const SegmentedPlan plan, PlanSegments(problem, limit));
    for (size_t i = 0; i < problem.buffers.size(); ++i) {
      const Buffer& a = problem.buffers[i];
      const auto [segment, offset] = plan.spots[i];
      const int64_t height = plan.segments.at(segment.value_or(-1)).height;
      ASSERT_LE(offset + a.size, height);
      ASSERT_EQ(offset % a.alignment, 0);
      ASSERT_EQ(height > limit, a.size > limit);
      for (size_t j = 0; j < i; ++j) {
        const Buffer& b = problem.buffers[j];
        const bool together = segment == plan.spots[j].segment &&
                              a.lifetime.lower < b.lifetime.upper &&
                              b.lifetime.lower < a.lifetime.upper;
        const bool apart =
            offset + a.size <= plan.spots[j].offset || plan.spots[j].offset + b.size <= offset;
        ASSERT_TRUE(!together || (apart && height <= limit));
      }
    }
  }
}

TEST(PlanSegments, GivesTheUsualPlanIfThatIsWithinTheLimit) {
  const Problem problem = RandomProblem(1);
  KILN_ASSERT_OK_AND_ASSIGN(const SegmentedPlan plan, PlanSegments(problem, INT64_MAX));
  ASSERT_EQ(plan.segments.size(), 1);
  EXPECT_EQ(plan.segments[0].height, PlanMemory(problem)->arenas[0].height);
}

TEST(PlanSegments, RefusesPinnedBuffers) {
  Problem problem = RandomProblem(1);
  problem.buffers[3].pinned_offset = 0;
  EXPECT_THAT(PlanSegments(problem, 100), FailsWith("is pinned"));
}

}  // namespace
}  // namespace kiln::memory
