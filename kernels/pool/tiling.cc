#include "kernels/pool/tiling.h"

#include <vector>

#include "base/status.h"
#include "ir/ops/core_ops.h"

namespace kiln::kernels::pool {
namespace {

absl::StatusOr<Tiling> TilePool(const Context& context) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::PoolAttributes>(context.call.attributes));
  return TileWindow(context, settings.window, settings.kernel,
                    FoldedType(settings.kind, context.input(0).dtype),
                    settings.kind == ir::ops::Pooling::kMax);
}

std::vector<int64_t> PoolKeys(const Context& context) {
  if (ir::Decode<ir::ops::PoolAttributes>(context.call.attributes)->kind != ir::ops::Pooling::kMax)
    return {kByTaps};
  return {kByTaps, kByAxes};
}

}  // namespace

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "pool", .tile = TilePool, .keys = PoolKeys, .op = &ir::ops::kPool},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::pool
