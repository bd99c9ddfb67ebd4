#include "tests/fuzz/targets.h"

#include <string>

#include "base/status_matchers.h"

namespace kiln::fuzz {
namespace {

// Otherwise fuzzing would start from inputs that reach little.
TEST(FuzzTargets, TakeTheirSamples) {
  for (const Target& target : Targets()) {
    for (int i = 0; const std::string& sample : target.samples())
      KILN_EXPECT_OK(Annotate(target.run(sample), absl::StrCat(target.name, " sample ", i++)));
  }
}

TEST(FuzzTargets, RefuseSomeMutantsWithAReasonAndTakeOthers) {
  for (const Target& target : Targets()) {
    if (target.mutate == nullptr) continue;
    int taken = 0;
    int refused = 0;
    for (uint32_t seed = 0; const std::string& sample : target.samples()) {
      for (int i = 0; i < 8; ++i) {
        const absl::Status status = target.run(target.mutate(sample, seed++));
        ++(status.ok() ? taken : refused);
        EXPECT_TRUE(status.ok() || !status.message().empty());
      }
    }
    EXPECT_GT(taken, 0) << target.name;
    EXPECT_GT(refused, 0) << target.name;
  }
}

}  // namespace
}  // namespace kiln::fuzz
