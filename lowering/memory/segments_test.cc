#include "lowering/memory/segments.h"

#include <algorithm>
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
      const int64_t height = plan.arenas[plan.segments[i]].height;
      ASSERT_LE(plan.offsets[i] + a.size, height);
      ASSERT_EQ(plan.offsets[i] % a.alignment, 0);
      ASSERT_EQ(height > limit, a.size > limit);
      for (size_t j = 0; j < i; ++j) {
        const Buffer& b = problem.buffers[j];
        const bool together = plan.segments[i] == plan.segments[j] &&
                              a.lifetime.lower < b.lifetime.upper &&
                              b.lifetime.lower < a.lifetime.upper;
        const bool apart = plan.offsets[i] + a.size <= plan.offsets[j] ||
                           plan.offsets[j] + b.size <= plan.offsets[i];
        ASSERT_TRUE(!together || (apart && height <= limit));
      }
    }
    int64_t bound = 0;
    for (const Arena& arena : plan.arenas) bound += arena.lower_bound;
    EXPECT_EQ(bound, PlanMemory(problem)->arenas[0].lower_bound);
  }
}

TEST(PlanSegments, GivesTheUsualPlanIfThatIsWithinTheLimit) {
  const Problem problem = RandomProblem(1);
  KILN_ASSERT_OK_AND_ASSIGN(const SegmentedPlan plan, PlanSegments(problem, INT64_MAX));
  EXPECT_EQ(plan.arenas.size(), 1);
  EXPECT_EQ(plan.offsets, PlanMemory(problem)->offsets);
}

TEST(PlanSegments, RefusesOtherConstraints) {
  Problem problem = RandomProblem(1);
  problem.buffers[3].pinned_offset = 0;
  EXPECT_THAT(PlanSegments(problem, 100), FailsWith("no constraint but alignment"));
}

}  // namespace
}  // namespace kiln::memory
