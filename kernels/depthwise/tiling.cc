#include "kernels/depthwise/tiling.h"

#include "base/status.h"
#include "ir/ops/core_ops.h"

namespace kiln::kernels::depthwise {
namespace {

absl::StatusOr<Tiling> TileDepthwise(const Context& context) {
  KILN_ASSIGN_OR_RETURN(const auto settings,
                        ir::Decode<ir::ops::ConvAttributes>(context.call.attributes));
  return TileWindow(context, settings.window, std::span(context.input(1).shape).subspan(2),
                    ir::DType::kF32);
}

bool IsDepthwise(const ir::OpCall& call) {
  return call.inputs[1].type->format == ir::Format::kDepthwise;
}

}  // namespace

std::span<const Function> Tilings() {
  static constexpr Function kFunctions[] = {
      {.name = "depthwise",
       .tile = TileDepthwise,
       .keys = FirstKeys<1>,
       .op = &ir::ops::kConv,
       .takes = IsDepthwise},
  };
  return kFunctions;
}

}  // namespace kiln::kernels::depthwise
