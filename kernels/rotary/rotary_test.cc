#include "ir/ops/fused_ops.h"
#include "kernels/testing/random_case.h"

namespace kiln::tests {
namespace {

TEST(Kernels, Rotary) {
  ForRandomCases(60, [](Case& c) {
    Dims shape = c.Shape(c.Between(1, 3), 300);
    Dims perm = c.Permutation(std::ssize(shape));
    const int64_t half = c.Size(70);
    const auto table = [&] {
      Dims own;
      for (const int64_t axis : perm) own.push_back(c.OneIn(3) ? 1 : shape[axis]);
      own.push_back(half * c.Between(1, 2));
      return c.Input(own);
    };
    const ValueId cosines = table();
    const ValueId sines = table();
    perm.push_back(std::ssize(shape));
    shape.push_back(2 * half);
    c.roundings = 3;
    c.needs_last_size = true;
    return c.builder().Add(ops::kRotary, {c.Input(shape), cosines, sines},
                           ops::RotaryAttributes{perm});
  });
}

}  // namespace
}  // namespace kiln::tests
