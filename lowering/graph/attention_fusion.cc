#include "lowering/graph/attention_fusion.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "ir/formula_text.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/definition.h"
#include "ir/ops/fused_ops.h"
#include "ir/ops/shape_ops.h"
#include "lowering/graph/attention_expansion.h"
#include "lowering/graph/attention_heads.h"
#include "lowering/graph/steps.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::Dims;
using ir::Node;
using ir::ScalarOp;
using ir::ValueId;
using Result = std::optional<ValueId>;

// A factor in this range can move to the other side of the product of q and k, as it hardly changes
// where that product leaves float32's range.
bool IsModerate(double factor) { return std::abs(factor) >= 0x1p-12 && std::abs(factor) <= 0x1p12; }

// Strips products with, and divisions by, known numbers.
ValueId Unscaled(const Rewriter& rewriter, ValueId value, double& scale) {
  while (true) {
    const std::optional<Step> product = StepOf(rewriter, value, ScalarOp::kMul);
    auto parts = product ? product->WithNumber() : std::nullopt;
    if (const std::optional<Step> quotient = StepOf(rewriter, value, ScalarOp::kDiv);
        quotient && !quotient->operands[0].number) {
      if (const std::optional<double> divisor = quotient->operands[1].number)
        parts = {quotient->operands[0].value, 1 / *divisor};
    }
    if (!parts || !IsModerate(parts->second) || !IsModerate(scale * parts->second) ||
        rewriter.TypeOf(parts->first).rank() != rewriter.TypeOf(value).rank())
      return value;
    value = parts->first;
    scale *= parts->second;
  }
}

// The softmax along the last axis that gives these weights, and nothing else. `zeroed` tells
// whether its NaNs are replaced on the way.
const Node* SoftmaxBehind(const Rewriter& rewriter, ValueId weights, ops::ZeroedRows& zeroed) {
  zeroed = ops::ZeroedRows::kNone;
  if (rewriter.Uses(weights) != 1) return nullptr;
  weights = BeforeCasts(rewriter, weights);
  int64_t uses = 1;
  if (const std::optional<Step> select = StepOf(rewriter, weights, ScalarOp::kSelect)) {
    const auto [test, fallback, kept] = select->operands;
    const Node* is_nan =
        test.value == ValueId::kAbsent ? nullptr : rewriter.Producer(test.value, ops::kElementwise);
    if (is_nan == nullptr || fallback.number != 0 || is_nan->inputs != std::vector{kept.value} ||
        ir::PrintFormula(SettingsOf<ops::ElementwiseAttributes>(*is_nan).formula, 1) !=
            "not(equal($0, $0))")
      return nullptr;
    weights = kept.value;
    uses = 2;
    zeroed = ops::ZeroedRows::kAll;
  }
  const Node* softmax = rewriter.Producer(weights, ops::kSoftmax);
  if (softmax == nullptr || rewriter.Uses(weights) != uses) return nullptr;
  const auto [axis, log] = SettingsOf<ops::SoftmaxAttributes>(*softmax);
  return axis == rewriter.TypeOf(weights).rank() - 1 && !log ? softmax : nullptr;
}

struct Scores {
  const Node* product = nullptr;
  double scale = 1;
  double softcap = 0;
  std::vector<Step> masks;       // Each with the scores' operand left out.
  bool masks_of_rank_3 = false;  // Whether any applies to scores of that rank.
  Dims heads;  // If scores of rank 3 are seen as of rank 4 on the way: its first two sizes.
};

// cap * tanh(product * factor) is a softcap of the product times factor * cap.
std::optional<Scores> TraceProduct(const Rewriter& rewriter, ValueId value) {
  Scores scores;
  value = BeforeCasts(rewriter, Unscaled(rewriter, value, scores.scale));
  if (const std::optional<Step> bend = StepOf(rewriter, value, ScalarOp::kTanh);
      bend && scores.scale > 0 && rewriter.Uses(value) == 1 &&
      bend->operands[0].value != ValueId::kAbsent && rewriter.Uses(bend->operands[0].value) == 1) {
    scores.softcap = scores.scale;
    value = BeforeCasts(
        rewriter, Unscaled(rewriter, BeforeCasts(rewriter, bend->operands[0].value), scores.scale));
  }
  scores.product = rewriter.SoleProducer(value, ops::kMatMul);
  return scores.product != nullptr ? std::optional(scores) : std::nullopt;
}

// Whether the two are static, of ranks 3 and 4, and stacks of the same matrices.
bool SplitsBatch(const ir::TensorType& merged, const ir::TensorType& split) {
  return merged.is_static() && split.is_static() && merged.rank() == 3 && split.rank() == 4 &&
         merged.shape[1] == split.shape[2] && merged.shape[2] == split.shape[3];
}

std::optional<Scores> TraceScores(const Rewriter& rewriter, ValueId value, int masks_left = 5) {
  if (value == ValueId::kAbsent || rewriter.Uses(value) != 1) return std::nullopt;
  value = BeforeCasts(rewriter, value);
  if (std::optional<Scores> scores = TraceProduct(rewriter, value)) return scores;
  if (const Node* view = rewriter.SoleProducer(value, ops::kReshape)) {
    const ir::TensorType from = rewriter.TypeOf(view->inputs[0]);
    const ir::TensorType to = rewriter.TypeOf(value);
    if ((!SplitsBatch(from, to) && !SplitsBatch(to, from)) || masks_left == 0) return std::nullopt;
    std::optional<Scores> inner = TraceScores(rewriter, view->inputs[0], masks_left - 1);
    const Dims& split = from.rank() == 4 ? from.shape : to.shape;
    const Dims heads = {split[0], split[1]};
    if (!inner || (!inner->heads.empty() && inner->heads != heads)) return std::nullopt;
    inner->heads = heads;
    return inner;
  }
  std::optional<Step> mask = StepOf(rewriter, value, ScalarOp::kAdd);
  if (!mask) mask = StepOf(rewriter, value, ScalarOp::kSelect);
  if (!mask || masks_left == 0) return std::nullopt;
  const int first = mask->op == ScalarOp::kSelect ? 1 : 0;
  for (const int side : {0, 1}) {
    const StepOperand& other = mask->operands[first + 1 - side];
    if (first == 1 ? !other.number || mask->operands[0].value == ValueId::kAbsent
                   : other.value == ValueId::kAbsent)
      continue;
    std::optional<Scores> inner =
        TraceScores(rewriter, mask->operands[first + side].value, masks_left - 1);
    if (!inner) continue;
    mask->operands[first + side] = {};
    inner->masks.push_back(*mask);
    inner->masks_of_rank_3 |= rewriter.TypeOf(value).rank() == 3;
    return inner;
  }
  return std::nullopt;
}

// What a chain of additions and selects does to a score s: (shown ? s : fill) + added.
struct Masks {
  ValueId shown = ValueId::kAbsent;
  double fill = 0;
  ValueId added = ValueId::kAbsent;
};

Masks Combine(Rewriter& rewriter, const std::vector<Step>& steps) {
  Masks masks;
  for (const Step& step : steps) {
    const auto& [a, b, c] = step.operands;
    if (step.op == ScalarOp::kAdd) {
      const ValueId term = a.value != ValueId::kAbsent ? a.value : b.value;
      masks.added = masks.added == ValueId::kAbsent
                        ? term
                        : rewriter.Elementwise("add(f32($0), f32($1))", {masks.added, term});
      continue;
    }
    const double fill = b.number.value_or(c.number.value_or(0));
    const ValueId shown = b.number ? rewriter.Elementwise("not($0)", {a.value}) : a.value;
    if (masks.shown == ValueId::kAbsent && masks.added == ValueId::kAbsent) {
      masks = {shown, fill};
      continue;
    }
    // A select also replaces what earlier steps added, so every fill moves into `added`.
    ValueId added =
        masks.added == ValueId::kAbsent ? rewriter.Number(ir::DType::kF32, 0) : masks.added;
    if (masks.fill != 0) {
      added = rewriter.Elementwise("add(select($0, 0:f32, fill:f32), f32($1))",
                                   {masks.shown, added}, {{"fill", masks.fill}});
    }
    masks = {
        masks.shown == ValueId::kAbsent ? shown
                                        : rewriter.Elementwise("and($0, $1)", {masks.shown, shown}),
        0, rewriter.Elementwise("select($0, f32($1), fill)", {shown, added}, {{"fill", fill}})};
  }
  return masks;
}

// Whether it is a matmul alone, with at most its second factor transposed.
bool IsPlain(const Node& matmul) {
  const auto settings = SettingsOf<ops::MatMulAttributes>(matmul);
  return matmul.inputs.size() == 2 && !settings.transpose_a && settings.part_depth == 0 &&
         settings.activation == ops::Activation::kNone;
}

bool TransposesB(const Node& matmul) {
  return SettingsOf<ops::MatMulAttributes>(matmul).transpose_b;
}

// The batch and the heads as which to see the first axis of rank 3. Taking those that the queries
// had before lets the transposes around them fold.
Dims HeadsOf(const Rewriter& rewriter, const Scores& scores, ValueId q) {
  if (!scores.heads.empty()) return scores.heads;
  const Node* view = rewriter.Producer(q, ops::kReshape);
  if (view == nullptr || scores.masks_of_rank_3 ||
      !SplitsBatch(rewriter.TypeOf(q), rewriter.TypeOf(view->inputs[0])))
    return {};
  const Dims split = rewriter.TypeOf(view->inputs[0]).shape;
  return {split[0], split[1]};
}

// With no `heads`, the first axis becomes the heads of one batch.
ValueId ToRank4(Rewriter& rewriter, ValueId x, const Dims& heads) {
  const ir::TensorType type = rewriter.TypeOf(x);
  if (type.rank() != 3) return x;
  if (!heads.empty() && type.is_static() && type.shape[0] > 1)
    return rewriter.Reshape(x, {heads[0], heads[1], type.shape[1], type.shape[2]});
  const ValueId shape =
      rewriter.Add(ops::kConcat, {rewriter.List({1}), rewriter.Add(ops::kShape, {x})});
  return rewriter.Add(ops::kReshape, {x, shape}, ops::ReshapeAttributes{.allow_zero = true});
}

Result Fuse(Rewriter& rewriter, const Node& node, const tile::Chip* chip) {
  if (node.op != &ops::kMatMul || !IsPlain(node)) return std::nullopt;
  ops::AttentionAttributes settings;
  const Node* softmax = SoftmaxBehind(rewriter, node.inputs[0], settings.zeroed_rows);
  const std::optional<Scores> scores =
      softmax != nullptr ? TraceScores(rewriter, softmax->inputs[0]) : std::nullopt;
  if (!scores || !IsPlain(*scores->product) || (scores->masks_of_rank_3 && !scores->heads.empty()))
    return std::nullopt;

  settings.scale = scores->scale;
  settings.softcap = scores->softcap;
  if (!TransposesB(*scores->product)) settings.axes[1] = {0, 1, 3, 2};
  ValueId q = Unscaled(rewriter, scores->product->inputs[0], settings.scale);
  ValueId k = Unscaled(rewriter, scores->product->inputs[1], settings.scale);
  ValueId v = node.inputs[1];
  const ir::TensorType result = rewriter.TypeOf(node.outputs[0]);
  const int rank = result.rank();
  const auto has_rank = [&](ValueId x) { return rewriter.TypeOf(x).rank() == rank; };
  if ((rank != 3 && rank != 4) ||
      !std::ranges::all_of(std::array{q, k, v, node.inputs[0]}, has_rank))
    return std::nullopt;
  if (rank == 3) {
    const auto is_static = [&](ValueId x) {
      return rewriter.TypeOf(x).is_static() && rewriter.TypeOf(x).shape[0] == result.shape[0];
    };
    const bool splits = std::ranges::all_of(std::array{q, k, v}, is_static);
    if (!splits && !scores->heads.empty()) return std::nullopt;
    const Dims heads = splits ? HeadsOf(rewriter, *scores, q) : Dims();
    for (ValueId* x : {&q, &k, &v}) *x = ToRank4(rewriter, *x, heads);
  } else if (!scores->heads.empty()) {
    return std::nullopt;
  } else {
    const int64_t heads = rewriter.TypeOf(q).shape[1];
    k = UnwrappedHeads(rewriter, k, heads, settings.axes[1]);
    if (!TransposesB(node)) v = UnwrappedHeads(rewriter, v, heads, settings.axes[2]);
  }
  const Masks masks = Combine(rewriter, scores->masks);
  settings.fill = masks.fill;
  const Node attention{.op = &ops::kAttention,
                       .attributes = ir::Encode(settings),
                       .inputs = {q, k, TransposesB(node) ? rewriter.Transpose(v, {0, 1, 3, 2}) : v,
                                  masks.added, ValueId::kAbsent, ValueId::kAbsent, masks.shown}};
  // A mask of a higher rank makes the result more than attention gives.
  const auto types =
      ops::kAttention.infer({attention.attributes, rewriter.graph().OperandsOf(attention)});
  if (!types.ok() ||
      (rank == 4 && !std::ranges::equal(types->front().shape, result.shape, ops::MayEqual)) ||
      !HasAttentionKernel(rewriter.graph(), attention, chip))
    return std::nullopt;
  const ValueId y = rewriter.Add(ops::kAttention, attention.inputs, attention.attributes);
  if (rank == 4) return y;
  if (result.is_static()) return rewriter.Reshape(y, result.shape);
  return rewriter.Add(ops::kReshape, {y, rewriter.Add(ops::kShape, {y}, ops::ShapeAttributes{1})},
                      ops::ReshapeAttributes{.allow_zero = true});
}

}  // namespace

absl::StatusOr<bool> FuseAttention(ir::Graph& graph, const GraphOptions& options) {
  return Rewriter::Run(graph, [&](Rewriter& rewriter, const Node& node) {
    return Fuse(rewriter, node, options.chip);
  });
}

Result FoldTransposedInputs(Rewriter& rewriter, const Node& attention) {
  auto settings = SettingsOf<ops::AttentionAttributes>(attention);
  std::vector<ValueId> inputs = attention.inputs;
  for (size_t i = 0; i < ops::kAttentionResult; ++i) {
    const Node* transpose = rewriter.Producer(inputs[i], ops::kTranspose);
    if (transpose == nullptr) continue;
    const Dims perm = SettingsOf<ops::TransposeAttributes>(*transpose).perm;
    Dims axes = settings.axes[i];
    for (int64_t& axis : axes) axis = perm[axis];
    if (!ops::SuitsAttention(i, axes)) continue;
    settings.axes[i] = axes;
    inputs[i] = transpose->inputs[0];
  }
  return inputs == attention.inputs ? std::nullopt
                                    : Result(rewriter.Add(ops::kAttention, inputs, settings));
}

Result FoldTransposedResult(Rewriter& rewriter, const Node& transpose) {
  const Node* attention = rewriter.SoleProducer(transpose.inputs[0], ops::kAttention);
  if (attention == nullptr) return std::nullopt;
  auto settings = SettingsOf<ops::AttentionAttributes>(*attention);
  const Dims perm = SettingsOf<ops::TransposeAttributes>(transpose).perm;
  Dims& axes = settings.axes[ops::kAttentionResult];
  for (int64_t& axis : axes) axis = std::ranges::find(perm, axis) - perm.begin();
  if (!ops::SuitsAttention(ops::kAttentionResult, axes)) return std::nullopt;
  rewriter.set_node_name(attention->name);
  return rewriter.Add(ops::kAttention, attention->inputs, settings);
}

}  // namespace kiln::lowering
