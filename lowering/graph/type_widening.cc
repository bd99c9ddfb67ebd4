#include "lowering/graph/type_widening.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <vector>

#include "ir/ops/core_ops.h"
#include "ir/ops/search_ops.h"
#include "ir/ops/sequential_ops.h"
#include "ir/ops/shape_ops.h"
#include "lowering/graph/carriers.h"
#include "lowering/graph/rewriter.h"

namespace kiln::lowering {
namespace {

namespace ops = ir::ops;
using ir::DType;
using ir::Node;
using ir::ValueId;

constexpr std::array kMovers = {&ops::kConcat,  &ops::kExpand, &ops::kGather,   &ops::kPad,
                                &ops::kReshape, &ops::kSlice,  &ops::kTranspose};
// On integers, these give the same low bits in a wider type.
constexpr std::array kOnValues = {&ops::kReduce, &ops::kRunningSum, &ops::kTopK, &ops::kRange};

ValueId Bitcast(Rewriter& rewriter, ValueId x, DType type) {
  return rewriter.Add(ops::kBitcast, {x}, ops::BitcastAttributes{type});
}

ValueId ReshapedLike(Rewriter& rewriter, ValueId x, ValueId like) {
  return rewriter.Add(ops::kReshape, {x, rewriter.Add(ops::kShape, {like})},
                      ops::ReshapeAttributes{.allow_zero = true});
}

ValueId Widen(Rewriter& rewriter, ValueId x, DType carrier) {
  const DType type = rewriter.TypeOf(x).dtype;
  if (SizeOf(type) == 1) return Bitcast(rewriter, x, carrier);
  if (rewriter.ConstantOf(x)) return rewriter.Cast(x, carrier);
  if (type == DType::kU32)
    return rewriter.Elementwise("bit_and(i64($0), 4294967295)",
                                {Bitcast(rewriter, x, DType::kI32)});
  const ValueId bytes = Bitcast(rewriter, rewriter.Reshape(x, {-1}), DType::kU8);
  const ValueId worth = rewriter.Constant(ir::Tensor::FromInts(DType::kF32, {2}, ir::Dims{1, 256}));
  const ValueId sums = rewriter.Add(
      ops::kReduce, {rewriter.Elementwise("mul(f32($0), $1)", {bytes, worth}), rewriter.List({1})});
  return ReshapedLike(
      rewriter,
      rewriter.Elementwise(
          type == DType::kU16 ? "i32($0)" : "shift_right(shift_left(i32($0), 16), 16)", {sums}),
      x);
}

// The carrier's values must lie in the type's range.
ValueId Narrow(Rewriter& rewriter, ValueId x, DType type) {
  if (SizeOf(type) == 1) return Bitcast(rewriter, x, type);
  if (type == DType::kU32) return Bitcast(rewriter, rewriter.Cast(x, DType::kI32), type);
  const ValueId worth =
      rewriter.Constant(ir::Tensor::FromDoubles(DType::kF32, {2}, std::array{1.0, 1.0 / 256}));
  const ValueId bytes = rewriter.Elementwise("u8(i32(floor(mul(f32($0), $1))))",
                                             {rewriter.Reshape(x, {-1, 1}), worth});
  return ReshapedLike(rewriter, Bitcast(rewriter, bytes, type), x);
}

class Widening {
 public:
  std::optional<ValueId> Visit(Rewriter& rewriter, const Node& node) {
    if (node.op == &ops::kShape) return OfCarrier(rewriter, node);
    if (!UsesNonCoreType(rewriter.graph(), node)) return std::nullopt;
    const DType type = rewriter.TypeOf(node.outputs[0]).dtype;
    const DType first = rewriter.TypeOf(node.inputs[0]).dtype;
    ir::Attributes attributes = node.attributes;
    const bool moves = std::ranges::count(kMovers, node.op) > 0 ||
                       (node.op == &ops::kScatter && !attributes.contains("combination"));
    if (node.op == &ops::kElementwise) {
      const std::optional<ir::Formula> formula =
          InCarriers(SettingsOf<ops::ElementwiseAttributes>(node).formula);
      if (!formula) return std::nullopt;
      attributes["formula"] = *formula;
    } else if (!moves && (IsFloat(first) || (node.op != &ops::kScatter &&
                                             std::ranges::count(kOnValues, node.op) == 0))) {
      return std::nullopt;
    }
    const auto has_carrier = [&](ValueId input) {
      return input == ValueId::kAbsent || CarrierOf(rewriter.TypeOf(input).dtype);
    };
    if (!std::ranges::all_of(node.inputs, has_carrier)) return std::nullopt;

    std::vector<ValueId> inputs = node.inputs;
    for (ValueId& input : inputs) input = Carried(rewriter, input);
    ValueId wide = rewriter.Add(*node.op, inputs, attributes);
    if (IsCoreType(type)) return wide;
    if (!moves && node.op != &ops::kElementwise) {
      ir::FormulaBuilder wrap;
      const int cast = wrap.Cast(wrap.Input(0, rewriter.TypeOf(wide).dtype), type);
      // The identity of a maximum or a minimum of nothing saturates, and all else wraps.
      if (IsExtreme(node))
        wide = rewriter.Elementwise("min(max($0, low), high)", {wide},
                                    {{"low", LowestOf(type)}, {"high", HighestOf(type)}});
      wide = rewriter.Elementwise(InCarriers(wrap.Build(cast)).value_or(ir::Formula()), {wide});
    }
    const ValueId narrow = Narrow(rewriter, wide, type);
    carriers_[narrow] = wide;
    return narrow;
  }

 private:
  static bool IsExtreme(const Node& node) {
    if (node.op != &ops::kReduce) return false;
    const ops::Reduction kind = SettingsOf<ops::ReduceAttributes>(node).kind;
    return kind == ops::Reduction::kMax || kind == ops::Reduction::kMin;
  }

  // Sizes are no reason to keep a narrow tensor.
  std::optional<ValueId> OfCarrier(Rewriter& rewriter, const Node& shape) {
    const auto found = carriers_.find(shape.inputs[0]);
    if (found == carriers_.end() || !rewriter.IsLive(found->second)) return std::nullopt;
    return rewriter.Add(ops::kShape, {found->second}, shape.attributes);
  }

  ValueId Carried(Rewriter& rewriter, ValueId x) {
    if (x == ValueId::kAbsent || IsCoreType(rewriter.TypeOf(x).dtype)) return x;
    const auto [entry, is_new] = carriers_.try_emplace(x);
    if (is_new || !rewriter.IsLive(entry->second))
      entry->second = Widen(rewriter, x, CarrierOf(rewriter.TypeOf(x).dtype).value_or(DType::kU8));
    return entry->second;
  }

  std::map<ValueId, ValueId> carriers_;
};

}  // namespace

absl::StatusOr<bool> WidenTypes(ir::Graph& graph, const GraphOptions& /*options*/) {
  Widening widening;
  return Rewriter::Run(
      graph, [&](Rewriter& rewriter, const Node& node) { return widening.Visit(rewriter, node); });
}

}  // namespace kiln::lowering
