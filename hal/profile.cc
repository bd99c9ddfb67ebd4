#include "hal/profile.h"

#include <algorithm>

#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/ops/packed_matmul.h"
#include "ir/ops/resize_taps.h"
#include "ir/ops/search_ops.h"
#include "ir/ops/sequential_ops.h"
#include "ir/ops/shape_ops.h"

namespace kiln::hal {

Engine BoardEngineOf(const ir::OpSchema& op) {
  namespace ops = ir::ops;
  // No pass makes the first four for the vendor's kernels, but graph text may hold them.
  static constexpr std::array kHostOps = {
      &ops::kRotary,     &ops::kPackedMatMul, &ops::kAppend, &ops::kScatterInto,
      &ops::kNonZero,    &ops::kPoolIndices,  &ops::kRange,  &ops::kResizeTaps,
      &ops::kRunningSum, &ops::kScatter,      &ops::kShape,  &ops::kSuppress,
      &ops::kTopK};
  if (std::ranges::count(kHostOps, &op) > 0) return Engine::kHost;
  return op.traits.multiplies ? Engine::kCube : Engine::kVector;
}

}  // namespace kiln::hal
