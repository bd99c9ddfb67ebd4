#include "ir/ops/packed_matmul.h"

#include <cmath>

#include "base/arithmetic.h"
#include "kernels/testing/random_case.h"

namespace kiln::tests {
namespace {

TEST(Kernels, PackedMatMul) {
  ForRandomCases(40, [](Case& c) {
    const ops::PackedMatMulAttributes settings{c.Pick({4, 8}), c.Pick({0, 16, 32, 128, 1024})};
    const int64_t depth = c.Size(1200);
    const int64_t columns = c.Size(300);
    const Dims table = {settings.group == 0 ? 1 : CeilDiv(depth, settings.group), columns};
    const ValueId a = c.Input({c.Size(3), c.OneIn(2) ? 1 : c.Size(40), depth});
    const ValueId words = c.Integers(DType::kI32, {CeilDiv(depth, settings.per_word()), columns},
                                     INT32_MIN, INT32_MAX, true);
    const ValueId scales = c.Weights(table);
    const ValueId zeros = c.OneIn(2) ? c.Integers(c.dtype(), table, -3, 3, true) : ValueId::kAbsent;
    // Each weight may be rounded, and the errors add up as a random walk.
    const double rounding = c.dtype() == DType::kBF16  ? 0x1p-8
                            : c.dtype() == DType::kF16 ? 0x1p-11
                                                       : 0x1p-20;
    c.sum_error =
        rounding * (1 << (settings.bits - 1)) * (1 + std::sqrt(static_cast<double>(depth)));
    c.needs_split_cores = true;
    return c.builder().Add(ops::kPackedMatMul, {a, words, scales, zeros}, settings);
  });
}

}  // namespace
}  // namespace kiln::tests
