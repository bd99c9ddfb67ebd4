#include "lowering/graph/attention_heads.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "ir/ops/core_ops.h"
#include "ir/ops/evaluate.h"
#include "ir/ops/shape_ops.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::Dims;
using ir::Node;
using ir::ValueId;

ValueId BeforeReshapes(const Rewriter& rewriter, ValueId value) {
  while (const Node* reshape = rewriter.Producer(value, ops::kReshape)) value = reshape->inputs[0];
  return value;
}

ValueId UnwrapStatic(Rewriter& rewriter, ValueId value, int64_t query_heads, Dims& axes) {
  const ir::TensorType type = rewriter.TypeOf(value);
  Dims shape = type.shape;
  ValueId source = BeforeReshapes(rewriter, value);
  if (const Node* swap = rewriter.Producer(source, ops::kTranspose);
      swap != nullptr && axes[3] == 2) {
    Dims perm = SettingsOf<ops::TransposeAttributes>(*swap).perm;
    const Dims swapped = rewriter.TypeOf(source).shape;
    if (perm.size() >= 2) std::swap(perm[perm.size() - 2], perm.back());
    if (perm.size() < 2 || !std::ranges::is_sorted(perm) ||
        !std::equal(shape.end() - 2, shape.end(), swapped.end() - 2))
      return value;
    std::swap(shape[2], shape[3]);
    std::swap(axes[2], axes[3]);
    value = swap->inputs[0];
    source = BeforeReshapes(rewriter, value);
  }
  if (const Node* repeat = rewriter.Producer(source, ops::kExpand)) {
    const Dims from = rewriter.TypeOf(repeat->inputs[0]).shape;
    const int64_t heads = from.size() == 5 ? from[1] : 0;
    if (heads > 0 && shape[1] == query_heads &&
        from == Dims{shape[0], heads, 1, shape[2], shape[3]} &&
        rewriter.TypeOf(source).shape ==
            Dims{shape[0], heads, shape[1] / heads, shape[2], shape[3]}) {
      shape[1] = heads;
      value = repeat->inputs[0];
    }
  }
  return rewriter.Reshape(value, shape);
}

// The sizes of a tensor, with a symbol for each open axis.
Dims SymbolicShape(const Rewriter& rewriter, ValueId tensor) {
  Dims shape = rewriter.TypeOf(tensor).shape;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
    shape[axis] = ir::IsKnown(shape[axis]) ? shape[axis] : ir::Symbol(axis);
  return shape;
}

// The entries of a list in terms of that shape, if it is made of it and of constants alone.
std::optional<ir::Tensor> InTermsOf(const Rewriter& rewriter, ValueId list, ValueId tensor,
                                    int depth = 4) {
  if (std::optional<ir::Tensor> constant = rewriter.ConstantOf(list)) return constant;
  if (const Node* shape = rewriter.Producer(list, ops::kShape);
      shape != nullptr && shape->inputs[0] == tensor) {
    const Dims sizes =
        SettingsOf<ops::ShapeAttributes>(*shape).Select(SymbolicShape(rewriter, tensor));
    return ir::Tensor::FromInts(ir::DType::kI64, {std::ssize(sizes)}, sizes);
  }
  for (const ir::OpSchema* op : {&ops::kConcat, &ops::kGather, &ops::kReshape, &ops::kSlice}) {
    const Node* node = rewriter.Producer(list, *op);
    if (node == nullptr || depth == 0) continue;
    std::vector<ir::Operand> operands = rewriter.graph().OperandsOf(*node);
    std::deque<ir::Tensor> parts;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].type == nullptr || operands[i].value != nullptr) continue;
      const std::optional<ir::Tensor> part =
          i == 0 || op == &ops::kConcat ? InTermsOf(rewriter, node->inputs[i], tensor, depth - 1)
                                        : std::nullopt;
      if (!part) return std::nullopt;
      operands[i].value = &parts.emplace_back(*part);
    }
    const auto results = ops::Evaluate(*op, {node->attributes, operands});
    if (results.ok()) return results->front();
  }
  return std::nullopt;
}

// The tensor whose last two axes the value has swapped, by way of rank 3.
ValueId BeforeOpenSwap(const Rewriter& rewriter, ValueId value) {
  const Node* outer = rewriter.Producer(value, ops::kReshape);
  const Node* swap =
      outer != nullptr ? rewriter.Producer(outer->inputs[0], ops::kTranspose) : nullptr;
  const Node* inner = swap != nullptr ? rewriter.Producer(swap->inputs[0], ops::kReshape) : nullptr;
  if (inner == nullptr || SettingsOf<ops::TransposeAttributes>(*swap).perm != Dims{0, 2, 1})
    return ValueId::kAbsent;
  const ValueId source = inner->inputs[0];
  const Dims s = SymbolicShape(rewriter, source);
  const auto lists = [&](const Node* reshape, const std::vector<int64_t>& sizes) {
    const std::optional<ir::Tensor> list = InTermsOf(rewriter, reshape->inputs[1], source);
    return list && list->ToInts() == sizes;
  };
  return s.size() == 4 && lists(inner, {-1, s[2], s[3]}) && lists(outer, {s[0], s[1], s[3], s[2]})
             ? source
             : ValueId::kAbsent;
}

// [B,h,1,T,D] is expanded to [B,h,n,T,D], and reshaped to [B,h*n,T,D]. B and T may be open, and an
// exporter may compute them anew for the last step. The reshape that takes its place uses that T,
// so a run checks it.
ValueId BeforeOpenRepeat(Rewriter& rewriter, ValueId value, int64_t query_heads) {
  const Node* merge = rewriter.Producer(value, ops::kReshape);
  const Node* repeat =
      merge != nullptr ? rewriter.Producer(merge->inputs[0], ops::kExpand) : nullptr;
  if (repeat == nullptr) return value;
  const Dims from = rewriter.TypeOf(repeat->inputs[0]).shape;
  const Dims wide = rewriter.TypeOf(merge->inputs[0]).shape;
  const Dims to = rewriter.TypeOf(value).shape;
  const ir::Value& list = rewriter.graph()[merge->inputs[1]];
  const std::optional<ir::Tensor> entries = list.constant ? list.constant : list.partial;
  if (from.size() != 5 || wide.size() != 5 || from[1] <= 0 || from[2] != 1 || from[3] == 1 ||
      from[4] <= 0 || wide[1] != from[1] || wide[2] <= 0 || wide[4] != from[4] ||
      to[1] != wide[1] * wide[2] || to[3] != from[4] ||
      (ir::IsKnown(query_heads) && query_heads != to[1]) || !entries ||
      entries->ToInts()[2] == -1 || entries->ToInts()[2] == 0)
    return value;
  // With a known batch the number of elements leaves T no choice. Without the reshape, a transpose
  // before it can go into the attention.
  const ValueId source = BeforeReshapes(rewriter, repeat->inputs[0]);
  if (const Dims own = rewriter.TypeOf(source).shape;
      from[0] > 0 && to[0] == from[0] && wide[0] == from[0] && own.size() == 4 &&
      own[0] == from[0] && own[1] == from[1] && own[3] == from[4])
    return source;
  const ValueId batch = rewriter.Add(ops::kShape, {repeat->inputs[0]}, ops::ShapeAttributes{0, 2});
  const ValueId rest = rewriter.Add(ops::kGather, {merge->inputs[1], rewriter.List({2})});
  return rewriter.Add(
      ops::kReshape,
      {repeat->inputs[0], rewriter.Add(ops::kConcat, {batch, rest, rewriter.List({from[4]})})},
      ops::ReshapeAttributes{.allow_zero = true});
}

}  // namespace

ValueId UnwrappedHeads(Rewriter& rewriter, ValueId value, int64_t query_heads, Dims& axes) {
  const ir::TensorType type = rewriter.TypeOf(value);
  if (type.rank() != 4) return value;
  if (type.is_static()) return UnwrapStatic(rewriter, value, query_heads, axes);
  if (const ValueId source = BeforeOpenSwap(rewriter, value);
      source != ValueId::kAbsent && axes[3] == 2) {
    std::swap(axes[2], axes[3]);
    value = source;
  }
  if (const Node* swap = rewriter.Producer(value, ops::kTranspose);
      swap != nullptr && axes[3] == 2 &&
      SettingsOf<ops::TransposeAttributes>(*swap).perm == Dims{0, 1, 3, 2}) {
    std::swap(axes[2], axes[3]);
    value = swap->inputs[0];
  }
  return BeforeOpenRepeat(rewriter, value, query_heads);
}

}  // namespace kiln::lowering
