#include "ir/ops/shape_ops.h"
#include "kernels/testing/random_case.h"

namespace kiln::tests {
namespace {

TEST(Kernels, Range) {
  ForRandomCases(40, [](Case& c) {
    c.Use(c.Pick({DType::kF32, DType::kI32, DType::kI64}));
    const double step = c.Pick({1.0, 3.0, -2.0}) / (ir::IsFloat(c.dtype()) ? 4 : 1);
    const auto start = static_cast<double>(c.Between(-50, 50));
    const auto number = [&](double value) {
      return c.Input(ir::Tensor::FromDoubles(c.dtype(), {}, {&value, 1}));
    };
    const double limit = start + step * static_cast<double>(c.Between(65, 30000));
    return c.builder().Add(ops::kRange, {number(start), number(limit), number(step)});
  });
}

}  // namespace
}  // namespace kiln::tests
