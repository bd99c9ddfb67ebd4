#include "lowering/graph/passes.h"

#include "lowering/graph/attention_fusion.h"
#include "lowering/graph/cube_fusion.h"
#include "lowering/graph/elementwise_fusion.h"
#include "lowering/graph/folding.h"
#include "lowering/graph/layout.h"
#include "lowering/graph/legalize.h"
#include "lowering/graph/norm_fusion.h"
#include "lowering/graph/precision.h"
#include "lowering/graph/quantization.h"
#include "lowering/graph/simplify.h"

namespace kiln::lowering {

std::span<const GraphPass> GraphPasses() {
  static constexpr GraphPass kPasses[] = {
      {"dead_code", RemoveDeadCode},
      // Before folding, which would turn quantised weights into floats.
      {"lower_quantization", LowerQuantization},
      {"fold_constants", FoldConstants},
      {"simplify", Simplify},
      // While each formula is still one step.
      {"fuse_attention", FuseAttention},
      {"fuse_norms", FuseNorms},
      {"fold_scale_shift", FoldScaleAndShift},
      {"fuse_activations", FuseActivations},
      // Before precision, so that nothing is rounded between the steps of a formula.
      {"fuse_elementwise", FuseElementwise},
      {"precision", LowerPrecision},
      {"merge_conv_groups", MergeConvGroups},
      {"split_reductions", SplitReductions},
      // These two take up the reshapes and casts that the passes above add.
      {"simplify", Simplify},
      {"fuse_elementwise", FuseElementwise},
      {"widen_arithmetic", WidenArithmetic},
      {"layout", AssignLayouts},
  };
  return kPasses;
}

}  // namespace kiln::lowering
