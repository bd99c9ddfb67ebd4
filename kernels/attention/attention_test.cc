#include "ir/ops/fused_ops.h"
#include "kernels/testing/random_case.h"

namespace kiln::tests {
namespace {

TEST(Kernels, Attention) {
  ForRandomCases(160, [](Case& c) {
    // A step of decoding has many heads to a group, and its keys are split over the cores.
    const bool decodes = c.OneIn(4);
    const int64_t batch = c.Size(3);
    const int64_t groups = c.Size(2);
    const int64_t heads = groups * c.Size(decodes ? 20 : 3);
    const int64_t queries = c.Size(decodes ? 2 : 90);
    const int64_t keys = decodes ? 1000 + c.Size(3000) : c.Size(c.OneIn(4) ? 700 : 70);
    const int64_t depth = c.Size(40);
    ops::AttentionAttributes settings{.scale = 0.5, .softcap = c.OneIn(4) ? 2. : 0.};
    const auto stored = [&](size_t tensor, const Dims& shape) {
      const Dims axes = c.Permutation(4);
      if (ops::SuitsAttention(tensor, axes)) settings.axes[tensor] = axes;
      Dims result(4);
      for (size_t i = 0; i < 4; ++i) result[settings.axes[tensor][i]] = shape[i];
      return result;
    };
    std::vector<ValueId> inputs = {c.Input(stored(0, {batch, heads, queries, depth})),
                                   c.Input(stored(1, {batch, groups, keys, depth})),
                                   c.Input(stored(2, {batch, groups, keys, c.Size(40)}))};
    stored(ops::kAttentionResult, {1, 1, 1, 1});
    Dims mask = {batch, heads, queries, keys};
    for (int64_t& size : mask) size = c.OneIn(3) ? 1 : size;
    inputs.push_back(c.OneIn(3) ? ValueId::kAbsent
                                : c.Weights(mask, c.Pick({DType::kBool, c.dtype()})));
    for (const int64_t lowest : {0, -3})
      inputs.push_back(
          c.OneIn(2) ? ValueId::kAbsent
                     : c.Integers(DType::kI64, {c.OneIn(2) ? batch : 1}, lowest, keys, false));
    c.largest_score = std::sqrt(static_cast<double>(depth));
    c.roundings = 3;  // The weights are rounded on their way to the cube.
    c.Sums(depth);
    return c.builder().Add(ops::kAttention, inputs, settings);
  });
}

}  // namespace
}  // namespace kiln::tests
