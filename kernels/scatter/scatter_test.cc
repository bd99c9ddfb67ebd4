#include "ir/ops/sequential_ops.h"
#include "kernels/testing/random_case.h"

namespace kiln::tests {
namespace {

TEST(Kernels, Scatter) {
  using ops::Combination;
  ForRandomCases(80, [](Case& c) {
    c.AlsoIntegers();
    const Dims shape = c.Shape(2, 30000);
    const int64_t count = c.Size(std::min<int64_t>(40, 60000 / shape[1]));
    const Combination combination =
        c.Pick({Combination::kNone, Combination::kNone, Combination::kAdd, Combination::kMul,
                Combination::kMax, Combination::kMin});
    c.roundings = static_cast<double>(count * count);
    const ValueId x = c.Input(shape);
    const ValueId rows = c.Integers(DType::kI64, {count}, 0, shape[0] - 1, c.OneIn(2));
    return c.builder().Add(ops::kScatter, {x, rows, c.Input(Dims{count, shape[1]})},
                           ops::ScatterAttributes{combination});
  });
}

TEST(Kernels, Append) {
  ForRandomCases(20, [](Case& c) {
    c.AlsoIntegers();
    Dims shape = c.Shape(c.Between(1, 3), 20000);
    const ValueId x = c.Input(shape);
    shape[0] = c.Size(shape[0]);
    return c.builder().Add(ops::kAppend, {x, c.Input(shape)});
  });
}

}  // namespace
}  // namespace kiln::tests
