#include "ir/ops/core_ops.h"
#include "kernels/testing/random_case.h"

namespace kiln::tests {
namespace {

TEST(Kernels, RelayoutOfFewChannels) {
  ForRandomCases(30, [](Case& c) {
    if (c.OneIn(3)) c.Use(DType::kI8);
    const ValueId x = c.Input(Dims{c.Size(3), c.Size(15), c.Size(70), c.Size(70)});
    return c.builder().Add(ops::kPool, {x}, ops::PoolAttributes{.kernel = {1, 1}});
  });
}

}  // namespace
}  // namespace kiln::tests
