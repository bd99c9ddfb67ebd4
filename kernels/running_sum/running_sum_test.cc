#include "ir/ops/sequential_ops.h"
#include "kernels/testing/random_case.h"

namespace kiln::tests {
namespace {

TEST(Kernels, RunningSum) {
  ForRandomCases(120, [](Case& c) {
    c.AlsoIntegers();
    const Dims shape = c.Shape(c.Between(1, 4), c.dtype() == DType::kI64 ? 4000 : 20000);
    const int64_t axis = c.Between(0, std::ssize(shape) - 1);
    c.Sums(shape[axis]);
    const ValueId x = c.Input(shape);
    return c.builder().Add(ops::kRunningSum, {x, c.builder().List({axis})},
                           ops::RunningSumAttributes{c.OneIn(2), c.OneIn(2), c.OneIn(4)});
  });
}

}  // namespace
}  // namespace kiln::tests
