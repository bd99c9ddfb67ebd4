#include "lowering/graph/rotary_fusion.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/ops/geometry.h"
#include "lowering/graph/rewriter.h"
#include "lowering/graph/steps.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::Node;
using ir::ScalarOp;
using ir::ValueId;

bool JoinsHalves(const Rewriter& rewriter, const Node* concat) {
  return concat != nullptr && concat->inputs.size() == 2 &&
         SettingsOf<ops::AxisAttributes>(*concat).axis ==
             rewriter.TypeOf(concat->outputs[0]).rank() - 1;
}

// The tensor of whose last axis this is the given half.
ValueId WholeOf(const Rewriter& rewriter, ValueId part, int64_t half) {
  const Node* slice = part == ValueId::kAbsent ? nullptr : rewriter.SoleProducer(part, ops::kSlice);
  if (slice == nullptr) return ValueId::kAbsent;
  std::vector<ir::Operand> operands = rewriter.graph().OperandsOf(*slice);
  ir::TensorType type = *operands[0].type;
  const auto is_open = [](const ir::Operand& list) {
    return list.type != nullptr && list.value == nullptr;
  };
  if (type.rank() == 0 || type.shape.back() <= 0 ||
      std::any_of(operands.begin() + 1, operands.end(), is_open))
    return ValueId::kAbsent;
  // A slice that keeps all of so long an axis keeps all of any that fits a device.
  constexpr int64_t kLong = int64_t{1} << 40;
  std::ranges::replace_if(type.shape, std::not_fn(ir::IsKnown), kLong);
  operands[0].type = &type;
  const auto axes = ops::ResolveSlice({slice->attributes, operands});
  for (int axis = 0; axis < type.rank(); ++axis) {
    const int64_t parts = axis + 1 == type.rank() ? 2 : 1;
    if (!axes.ok() || (*axes)[axis].step != 1 || (*axes)[axis].count * parts != type.shape[axis] ||
        (*axes)[axis].start != (parts - 1) * half * (*axes)[axis].count)
      return ValueId::kAbsent;
  }
  return slice->inputs[0];
}

// x, if the value is concat(-x2, x1).
ValueId Unrotated(const Rewriter& rewriter, ValueId value) {
  const Node* concat =
      value == ValueId::kAbsent ? nullptr : rewriter.SoleProducer(value, ops::kConcat);
  if (!JoinsHalves(rewriter, concat)) return ValueId::kAbsent;
  const std::optional<Step> negation = StepOf(rewriter, concat->inputs[0], ScalarOp::kNeg);
  const ValueId x = WholeOf(rewriter, concat->inputs[1], 0);
  return negation && WholeOf(rewriter, negation->operands[0].value, 1) == x ? x : ValueId::kAbsent;
}

std::optional<ValueId> AddRotary(Rewriter& rewriter, const Node& sum, std::vector<ValueId> inputs) {
  const ir::TensorType x = rewriter.TypeOf(inputs[0]);
  for (ValueId& table : std::span(inputs).subspan(1)) {
    if (table == ValueId::kAbsent || rewriter.TypeOf(table).rank() == 0 ||
        rewriter.TypeOf(table).shape.back() != x.shape.back())
      return std::nullopt;
    const Node* doubled = rewriter.Producer(table, ops::kConcat);
    if (JoinsHalves(rewriter, doubled) && doubled->inputs[0] == doubled->inputs[1])
      table = doubled->inputs[0];
  }
  ops::RotaryAttributes settings{ir::Dims(x.rank())};
  std::iota(settings.perm.begin(), settings.perm.end(), 0);
  if (const Node* transpose = rewriter.Producer(inputs[0], ops::kTranspose)) {
    if (const ir::Dims perm = SettingsOf<ops::TransposeAttributes>(*transpose).perm;
        perm.back() == x.rank() - 1) {
      settings.perm = perm;
      inputs[0] = transpose->inputs[0];
    }
  }
  const Node rotary{.op = &ops::kRotary, .attributes = ir::Encode(settings), .inputs = inputs};
  const auto types = ops::kRotary.infer({rotary.attributes, rewriter.graph().OperandsOf(rotary)});
  if (!types.ok() || types->front().rank() != rewriter.TypeOf(sum.outputs[0]).rank())
    return std::nullopt;
  return rewriter.Add(ops::kRotary, inputs, settings);
}

std::optional<ValueId> Fuse(Rewriter& rewriter, const Node& node) {
  const std::optional<Step> sum = StepOf(rewriter, node);
  if (!sum || sum->op != ScalarOp::kAdd) return std::nullopt;
  for (const int side : {0, 1}) {
    const std::optional<Step> straight =
        StepOf(rewriter, sum->operands[side].value, ScalarOp::kMul);
    const std::optional<Step> across =
        StepOf(rewriter, sum->operands[1 - side].value, ScalarOp::kMul);
    if (!straight || !across) return std::nullopt;
    for (const int i : {0, 1}) {
      const ValueId x = Unrotated(rewriter, across->operands[i].value);
      for (const int j : {0, 1}) {
        if (x != ValueId::kAbsent && straight->operands[j].value == x)
          return AddRotary(rewriter, node,
                           {x, straight->operands[1 - j].value, across->operands[1 - i].value});
      }
    }
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<bool> FuseRotary(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, Fuse);
}

}  // namespace kiln::lowering
