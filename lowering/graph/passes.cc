#include "lowering/graph/passes.h"

#include "lowering/graph/attention_expansion.h"
#include "lowering/graph/attention_fusion.h"
#include "lowering/graph/batch_slicing.h"
#include "lowering/graph/code_arithmetic.h"
#include "lowering/graph/conv_groups.h"
#include "lowering/graph/cube_fusion.h"
#include "lowering/graph/elementwise_fusion.h"
#include "lowering/graph/epilogue_fusion.h"
#include "lowering/graph/folding.h"
#include "lowering/graph/kept_types.h"
#include "lowering/graph/layout.h"
#include "lowering/graph/legalize.h"
#include "lowering/graph/norm_fusion.h"
#include "lowering/graph/patch_unfolding.h"
#include "lowering/graph/precision.h"
#include "lowering/graph/quantization.h"
#include "lowering/graph/rotary_fusion.h"
#include "lowering/graph/simplify.h"
#include "lowering/graph/split_k.h"
#include "lowering/graph/type_widening.h"
#include "lowering/graph/vendor_ops.h"
#include "lowering/graph/weight_packing.h"
#include "lowering/graph/wide_products.h"

namespace kiln::lowering {

std::span<const GraphPass> GraphPasses() {
  static constexpr GraphPass kPasses[] = {
      {"dead_code", RemoveDeadCode},
      {"keep_dtype", MarkKeptNodes},
      // Before folding, which would turn quantised weights into floats.
      {"pack_weights", PackWeights, PassUse::kMixedKernels},
      {"lower_quantization", LowerQuantization},
      {"fold_constants", FoldConstants},
      {"widen_types", WidenTypes, PassUse::kTileKernels},
      {"simplify", Simplify},
      // While each formula is still one step.
      {"fuse_attention", FuseAttention, PassUse::kMixedKernels},
      {"expand_unfit_attention", ExpandUnfitAttention, PassUse::kMixedKernels},
      {"expand_attention", ExpandAttention, PassUse::kNoMixedKernels},
      {"fuse_rotary", FuseRotary, PassUse::kTileKernels},
      {"fuse_norms", FuseNorms},
      {"fold_scale_shift", FoldScaleAndShift},
      {"fuse_activations", FuseActivations, PassUse::kTileKernels},
      // Before precision, so that nothing is rounded between the steps of a formula.
      {"fuse_elementwise", FuseElementwise},
      {"precision", LowerPrecision},
      {"move_wide_products", MoveWideProducts},
      {"merge_conv_groups", MergeConvGroups, PassUse::kTileKernels},
      {"unfold_patches", UnfoldPatches, PassUse::kTileKernels},
      {"split_reductions", SplitReductions, PassUse::kTileKernels},
      {"split_k", SplitLongSums, PassUse::kTileKernels},
      {"vendor_operands", SuitVendorOperands, PassUse::kVendorOperators},
      // These two take up the reshapes and casts that the passes above add.
      {"simplify", Simplify},
      {"fuse_elementwise", FuseElementwise},
      {"widen_arithmetic", WidenArithmetic, PassUse::kTileKernels},
      {"fuse_epilogues", FuseEpilogues, PassUse::kTileKernels},
      {"simplify_codes", SimplifyCodes, PassUse::kTileKernels},
      {"layout", AssignLayouts, PassUse::kTileKernels},
      {"slice_batches", SliceBatches, PassUse::kTileKernels},
      {"split_formulas", SplitFormulas, PassUse::kVendorOperators},
  };
  return kPasses;
}

std::vector<GraphPass> GraphPassesFor(ir::KernelSource kernels, const tile::Chip& chip) {
  const bool tiles = kernels == ir::KernelSource::kKiln;
  const bool mixed = tiles && chip.split_cores;
  const auto is_wanted = [&](PassUse use) {
    switch (use) {
      case PassUse::kAlways:
        break;
      case PassUse::kTileKernels:
        return tiles;
      case PassUse::kMixedKernels:
        return mixed;
      case PassUse::kNoMixedKernels:
        return !mixed;
      case PassUse::kVendorOperators:
        return !tiles;
    }
    return true;
  };
  std::vector<GraphPass> passes;
  for (const GraphPass& pass : GraphPasses()) {
    if (is_wanted(pass.use)) passes.push_back(pass);
  }
  return passes;
}

std::span<const GraphPass> StandInPasses() {
  static constexpr GraphPass kPasses[] = {
      {"merge_conv_groups", MergeConvGroups},
      {"split_reductions", SplitReductions},
      {"split_k", SplitLongSums},
      {"widen_arithmetic", WidenArithmetic},
      {"layout", AssignLayouts},
  };
  return kPasses;
}

}  // namespace kiln::lowering
