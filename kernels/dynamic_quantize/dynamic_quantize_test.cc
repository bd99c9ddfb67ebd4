#include "ir/ops/quantization_ops.h"
#include "kernels/testing/random_case.h"

namespace kiln::tests {
namespace {

TEST(Kernels, DynamicQuantize) {
  ForRandomCases(30, [](Case& c) {
    c.Use(DType::kF32);
    ValueId x = c.Input(c.Shape(c.Between(1, 3), 300000));
    if (c.OneIn(3))
      x = c.builder().Elementwise(c.Pick({"abs($0)", "neg(abs($0))", "mul($0, 0)"}), {x});
    const std::vector<ValueId> results =
        c.builder().AddNode({.op = &ops::kDynamicQuantize, .inputs = {x}}, 3);
    return c.builder().Add(ops::kDequantize, results);
  });
}

}  // namespace
}  // namespace kiln::tests
