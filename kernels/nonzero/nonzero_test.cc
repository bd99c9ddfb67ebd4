#include "ir/ops/search_ops.h"
#include "kernels/testing/random_case.h"

namespace kiln::tests {
namespace {

TEST(Kernels, NonZero) {
  ForRandomCases(40, [](Case& c) {
    const Dims shape = c.Shape(c.Between(1, 4), 20000);
    const int64_t rarity = c.Pick({2, 30, 1000});
    std::vector<int64_t> flags(ir::Product(shape));
    for (int64_t& flag : flags) flag = c.OneIn(rarity) ? 1 : 0;
    flags.back() = 1;
    const ValueId x = c.Input(ir::Tensor::FromInts(DType::kBool, shape, flags));
    return c.builder().Add(ops::kNonZero, {x, c.builder().List({std::ranges::count(flags, 1)})});
  });
}

}  // namespace
}  // namespace kiln::tests
