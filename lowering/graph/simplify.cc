#include "lowering/graph/simplify.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/ops/geometry.h"
#include "lowering/graph/attention_fusion.h"
#include "lowering/graph/elementwise_fusion.h"
#include "lowering/graph/magnitudes.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::Dims;
using ir::Node;
using ir::TensorType;
using ir::ValueId;
using Result = std::optional<ValueId>;

// `x` in the shape of the node's result, by way of at most one reshape.
ValueId ViewAsResult(Rewriter& rewriter, const Node& node, ValueId x) {
  const Node* reshape = rewriter.Producer(x, ops::kReshape);
  const Dims shape = rewriter.TypeOf(node.outputs[0]).shape;
  return rewriter.Reshape(
      reshape != nullptr && rewriter.TypeOf(x).shape != shape ? reshape->inputs[0] : x, shape);
}

Result SimplifyReshape(Rewriter& rewriter, const Node& node) {
  const ValueId x = node.inputs[0];
  const TensorType result = rewriter.TypeOf(node.outputs[0]);
  if (!result.is_static() ||
      (rewriter.TypeOf(x) != result && rewriter.Producer(x, ops::kReshape) == nullptr))
    return std::nullopt;
  return ViewAsResult(rewriter, node, x);
}

// For expand and reduce, which move nothing if they keep the number of elements.
Result SimplifyIfSameSize(Rewriter& rewriter, const Node& node) {
  const TensorType x = rewriter.TypeOf(node.inputs[0]);
  const TensorType result = rewriter.TypeOf(node.outputs[0]);
  if (!x.is_static() || !result.is_static() || x.elements() != result.elements())
    return std::nullopt;
  return ViewAsResult(rewriter, node, node.inputs[0]);
}

Result SimplifyTranspose(Rewriter& rewriter, const Node& node) {
  if (const Result attention = FoldTransposedResult(rewriter, node)) return attention;
  ValueId x = node.inputs[0];
  Dims perm = SettingsOf<ops::TransposeAttributes>(node).perm;
  const Node* earlier = rewriter.Producer(x, ops::kTranspose);
  if (earlier != nullptr) {
    const Dims first = SettingsOf<ops::TransposeAttributes>(*earlier).perm;
    for (int64_t& axis : perm) axis = first[axis];
    x = earlier->inputs[0];
  }
  if (std::ranges::is_sorted(perm)) return x;
  if (const TensorType type = rewriter.TypeOf(x); type.is_static()) {
    Dims moved = perm;
    moved.erase(std::remove_if(moved.begin(), moved.end(),
                               [&](int64_t axis) { return type.shape[axis] == 1; }),
                moved.end());
    if (std::ranges::is_sorted(moved)) return ViewAsResult(rewriter, node, x);
  }
  return earlier != nullptr ? Result(rewriter.Transpose(x, perm)) : std::nullopt;
}

// Empty unless the slice is static and goes forwards.
std::vector<ops::SliceAxis> ForwardSlice(const Rewriter& rewriter, const Node* node) {
  if (node == nullptr || !rewriter.TypeOf(node->inputs[0]).is_static() ||
      !rewriter.TypeOf(node->outputs[0]).is_static())
    return {};
  const auto slice = ops::ResolveSlice({node->attributes, rewriter.graph().OperandsOf(*node)});
  if (!slice.ok() ||
      std::ranges::any_of(*slice, [](const ops::SliceAxis& axis) { return axis.step < 0; }))
    return {};
  return *slice;
}

Result SimplifySlice(Rewriter& rewriter, const Node& node) {
  const std::vector<ops::SliceAxis> slice = ForwardSlice(rewriter, &node);
  if (slice.empty()) return std::nullopt;
  if (rewriter.TypeOf(node.inputs[0]) == rewriter.TypeOf(node.outputs[0])) return node.inputs[0];
  const Node* earlier = rewriter.Producer(node.inputs[0], ops::kSlice);
  const std::vector<ops::SliceAxis> first = ForwardSlice(rewriter, earlier);
  if (first.empty()) return std::nullopt;
  Dims starts;
  Dims ends;
  Dims steps;
  for (size_t i = 0; i < slice.size(); ++i) {
    starts.push_back(first[i].start + slice[i].start * first[i].step);
    steps.push_back(first[i].step * slice[i].step);
    ends.push_back(starts[i] + slice[i].count * steps[i]);
  }
  return rewriter.Add(ops::kSlice, {earlier->inputs[0], rewriter.List(starts), rewriter.List(ends),
                                    ValueId::kAbsent, rewriter.List(steps)});
}

bool IsAllZero(const Rewriter& rewriter, ValueId value) {
  const std::optional<ir::Tensor> constant = rewriter.ConstantOf(value);
  return constant &&
         std::ranges::all_of(constant->ToDoubles(), [](double element) { return element == 0; });
}

Result SimplifyPad(Rewriter& rewriter, const Node& node) {
  return IsAllZero(rewriter, node.inputs[1]) ? Result(node.inputs[0]) : std::nullopt;
}

Result SimplifyConcat(Rewriter& rewriter, const Node& node) {
  const int64_t axis = SettingsOf<ops::AxisAttributes>(node).axis;
  std::vector<ValueId> inputs = node.inputs;
  std::erase_if(inputs, [&](ValueId input) {
    return rewriter.TypeOf(input).ranked && rewriter.TypeOf(input).shape[axis] == 0;
  });
  if (inputs.size() <= 1) return inputs.empty() ? node.inputs[0] : inputs[0];
  return inputs == node.inputs ? std::nullopt
                               : Result(rewriter.Add(ops::kConcat, inputs, node.attributes));
}

Result SimplifyMatMul(Rewriter& rewriter, const Node& node) {
  auto settings = SettingsOf<ops::MatMulAttributes>(node);
  std::vector<ValueId> inputs = node.inputs;
  for (const size_t i : {0, 1}) {
    const Node* transpose = rewriter.Producer(inputs[i], ops::kTranspose);
    if (transpose == nullptr) continue;
    Dims perm = SettingsOf<ops::TransposeAttributes>(*transpose).perm;
    std::swap(perm[perm.size() - 2], perm.back());
    if (!std::ranges::is_sorted(perm)) continue;
    bool& transposed = i == 0 ? settings.transpose_a : settings.transpose_b;
    transposed = !transposed;
    inputs[i] = transpose->inputs[0];
  }
  return inputs == node.inputs ? std::nullopt
                               : Result(rewriter.Add(ops::kMatMul, inputs, settings));
}

Result SimplifyConv(Rewriter& rewriter, const Node& node) {
  constexpr int64_t kMaxFoldedPad = 16;  // Beyond this the kernel would mostly multiply zeros.
  const Node* pad = rewriter.Producer(node.inputs[0], ops::kPad);
  if (pad == nullptr || !IsFloat(rewriter.TypeOf(node.inputs[0]).dtype) ||
      SettingsOf<ops::PadAttributes>(*pad).mode != ops::PadMode::kConstant)
    return std::nullopt;
  const ValueId value = OptionalInput(*pad, 2);
  const std::optional<ir::Tensor> listed = rewriter.ConstantOf(pad->inputs[1]);
  auto settings = SettingsOf<ops::ConvAttributes>(node);
  if (!listed || listed->type().elements() != 8 ||
      (value != ValueId::kAbsent && !IsAllZero(rewriter, value)) ||
      settings.window.auto_pad != ops::AutoPad::kNone || settings.window.ceil_mode) {
    return std::nullopt;
  }
  // A conv need not multiply its own padding, which matters to a weight that is not finite.
  const std::optional<ir::Tensor> weights = rewriter.ConstantOf(node.inputs[1]);
  if (!weights || UsesNonCoreType(rewriter.graph(), node) || !MagnitudesOf(*weights).all_finite)
    return std::nullopt;
  const std::vector<int64_t> pads = listed->ToInts();
  for (size_t i = 0; i < pads.size(); ++i) {
    const bool spatial = i % 4 >= 2;
    if (pads[i] < 0 || pads[i] > (spatial ? kMaxFoldedPad : 0)) return std::nullopt;
    if (spatial) settings.window.pads[i / 4 * 2 + i % 2] += pads[i];
  }
  return rewriter.Add(ops::kConv, {pad->inputs[0], node.inputs[1], OptionalInput(node, 2)},
                      settings);
}

// Broadcasting does an expand's work. If no other input has the full shape, the expand moves behind
// the node, which then has less to compute.
Result SimplifyElementwise(Rewriter& rewriter, const Node& node) {
  const TensorType result = rewriter.TypeOf(node.outputs[0]);
  Node direct = node;
  for (ValueId& input : direct.inputs) {
    const Node* expand = rewriter.SoleProducer(input, ops::kExpand);
    if (expand != nullptr && result.is_static() && result.format == ir::Format::kND)
      input = expand->inputs[0];
  }
  const Result tidied = TidyElementwise(rewriter, direct);
  if (direct.inputs == node.inputs) return tidied;
  const ValueId y =
      tidied ? *tidied : rewriter.Add(ops::kElementwise, direct.inputs, node.attributes);
  return rewriter.TypeOf(y) == result
             ? y
             : rewriter.Add(ops::kExpand, {y, rewriter.List(result.shape)});
}

struct Simplification {
  const ir::OpSchema* op;
  Result (*rule)(Rewriter& rewriter, const Node& node);
};

constexpr Simplification kSimplifications[] = {
    {&ops::kAttention, FoldTransposedInputs},
    {&ops::kConcat, SimplifyConcat},
    {&ops::kConv, SimplifyConv},
    {&ops::kElementwise, SimplifyElementwise},
    {&ops::kExpand, SimplifyIfSameSize},
    {&ops::kMatMul, SimplifyMatMul},
    {&ops::kPad, SimplifyPad},
    {&ops::kReduce, SimplifyIfSameSize},
    {&ops::kReshape, SimplifyReshape},
    {&ops::kSlice, SimplifySlice},
    {&ops::kTranspose, SimplifyTranspose},
};

}  // namespace

absl::StatusOr<bool> Simplify(ir::Graph& graph, const GraphOptions& /*options*/) {
  return Rewriter::Run(graph, [](Rewriter& rewriter, const Node& node) {
    const auto* found = std::ranges::find(kSimplifications, node.op, &Simplification::op);
    return found == std::end(kSimplifications) ? std::nullopt : found->rule(rewriter, node);
  });
}

}  // namespace kiln::lowering
