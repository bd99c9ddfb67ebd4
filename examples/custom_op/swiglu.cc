#include "examples/custom_op/swiglu.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/tensor.h"

namespace example {
namespace {

namespace ir = kiln::ir;
namespace tiling = kiln::tiling;

absl::StatusOr<std::vector<ir::TensorType>> Infer(const ir::OpCall& call) {
  if (call.inputs.size() != 2 || !call.inputs[0].type || !call.inputs[1].type)
    return kiln::Invalid("needs a gate and an up projection");
  const ir::TensorType& gate = *call.inputs[0].type;
  const ir::TensorType& up = *call.inputs[1].type;
  // Open shapes are checked again in each run.
  if (gate.dtype != ir::DType::kF32 || up.dtype != gate.dtype ||
      (gate.is_static() && up.is_static() && gate != up))
    return kiln::Invalid("needs two f32 tensors of one shape");
  return std::vector{gate};
}

absl::StatusOr<std::vector<ir::Tensor>> Evaluate(const ir::OpCall& call) {
  std::vector<double> values = call.inputs[0].value->ToDoubles();
  std::ranges::transform(values, call.inputs[1].value->ToDoubles(), values.begin(),
                         [](double gate, double up) { return gate / (1 + std::exp(-gate)) * up; });
  return std::vector{ir::Tensor::FromDoubles(ir::DType::kF32, call.inputs[0].type->shape, values)};
}

absl::StatusOr<tiling::Tiling> Tile(const tiling::Context& context) {
  KILN_ASSIGN_OR_RETURN(const int64_t piece, PieceOf(context));
  const int64_t count = context.output().elements();
  return tiling::Tiling{.blocks = std::min(context.chip.vector_cores, kiln::CeilDiv(count, piece)),
                        .data = {count}};
}

// On a board, an operator of that name in one of the packages in ASCEND_CUSTOM_OPP_PATH does the
// work.
absl::StatusOr<ir::AclnnCall> OnBoard(const ir::OpCall& /*call*/) {
  return ir::AclnnCall{.name = "aclnnGatedSwish", .attributes = {/*beta=*/1.0}};
}

constexpr std::array kOperators = {kiln::api::Operator{
    {.name = kSwiGlu, .infer = Infer, .evaluate = Evaluate, .aclnn = OnBoard}, {.tile = Tile}}};

}  // namespace

absl::StatusOr<int64_t> PieceOf(const tiling::Context& context) {
  int64_t piece = 0;
  if (!absl::SimpleAtoi(context.compile_info(), &piece) || piece < 1)
    return kiln::Invalid("the compile info is not a size");
  return piece;
}

kiln::api::Plugin RunTimeHalf() {
  return {.name = "swiglu", .version = 1, .operators = kOperators};
}

}  // namespace example
