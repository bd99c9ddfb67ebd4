#include "ir/ops/search_ops.h"
#include "kernels/testing/random_case.h"

namespace kiln::tests {
namespace {

TEST(Kernels, TopK) {
  ForRandomCases(60, [](Case& c) {
    c.AlsoIntegers();
    const Dims shape = c.Shape(c.Between(1, 3), c.dtype() == DType::kI64 ? 2000 : 12000);
    ValueId x = c.Input(shape);
    // Many ties, and a few of each kind of value that is not finite.
    if (ir::IsFloat(c.dtype()) && c.OneIn(2))
      x = c.builder().Elementwise("div(round(mul($0, 8)), round(mul($1, 8)))", {x, c.Input(shape)});
    return c.builder().Add(ops::kTopK, {x, c.builder().List({c.Size(shape.back())})},
                           ops::TopKAttributes{std::ssize(shape) - 1, c.OneIn(2)});
  });
}

}  // namespace
}  // namespace kiln::tests
