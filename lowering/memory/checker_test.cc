#include "lowering/memory/checker.h"

#include "base/status_matchers.h"

namespace kiln::memory {
namespace {

// The example in problem.h.
class CheckPlanTest : public testing::Test {
 protected:
  absl::Status Check() const { return CheckPlan(problem_, plan_); }

  Problem problem_ = {{{"a", {0, 2}, 4}, {"b", {0, 4}, 2}, {"c", {2, 5}, 3}, {"d", {4, 6}, 3}}};
  Plan plan_ = {{0, 4, 0, 3}, {{.height = 6}}};
};

TEST_F(CheckPlanTest, AcceptsBuffersThatOnlyTouch) { KILN_EXPECT_OK(Check()); }

TEST_F(CheckPlanTest, RefusesEveryMoveOfOneBuffer) {
  for (int id : {0, 1, 3}) {
    for (int step : {-1, 1}) {
      plan_.offsets[id] += step;
      EXPECT_FALSE(Check().ok()) << "buffer " << id << " moved by " << step;
      plan_.offsets[id] -= step;
    }
  }
  plan_.offsets[2] = 1;
  EXPECT_THAT(Check(), FailsWith("\"d\" and \"c\" overlap at time 4"));
}

TEST_F(CheckPlanTest, HeedsAlignmentsAndPins) {
  problem_.buffers[3].alignment = 2;
  EXPECT_THAT(Check(), FailsWith("\"d\" at offset 3 is not aligned"));
  problem_.buffers[1].pinned_offset = 0;
  EXPECT_THAT(Check(), FailsWith("\"b\" at offset 4 is pinned elsewhere"));
}

TEST_F(CheckPlanTest, HeedsGapsAndWindows) {
  plan_.offsets[2] = 1;
  problem_.buffers[3].gaps = {{{4, 5}, {1, 3}}};
  KILN_EXPECT_OK(Check());
  problem_.buffers[3].gaps[0].window.lower = 0;
  EXPECT_THAT(Check(), FailsWith("overlap"));
}

TEST_F(CheckPlanTest, LetsAnAliasOverlapOnlyItsFamily) {
  problem_.buffers.push_back({.name = "view", .lifetime = {1, 2}, .size = 2, .alias = Alias{0, 1}});
  plan_.offsets.push_back(1);
  KILN_EXPECT_OK(Check());
  problem_.buffers[4].lifetime.upper = 3;
  EXPECT_THAT(Check(), FailsWith("overlap at time 2"));
  plan_.offsets[4] = 2;
  EXPECT_THAT(Check(), FailsWith("not at its place in its parent"));
}

TEST_F(CheckPlanTest, HeedsGroups) {
  problem_.groups = {{{2, 3}}};
  KILN_EXPECT_OK(Check());
  problem_.groups = {{{3, 2}}};
  EXPECT_THAT(Check(), FailsWith("\"c\" does not start where \"d\" ends"));
}

TEST_F(CheckPlanTest, HeedsStorageAndKinds) {
  problem_.buffers[0].storage = Storage::kNeverReused;
  EXPECT_THAT(Check(), FailsWith("overlap"));
  problem_.buffers[0].memory_kind = 1;
  EXPECT_THAT(Check(), FailsWith("ends above its arena"));
  plan_.arenas.push_back({.height = 4});
  KILN_EXPECT_OK(Check());
}

}  // namespace
}  // namespace kiln::memory
