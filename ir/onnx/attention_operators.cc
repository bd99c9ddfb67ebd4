// Attention and RotaryEmbedding.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "ir/onnx/operators.h"
#include "ir/ops/fused_ops.h"

namespace kiln::ir {
namespace {

constexpr double kHidden = -std::numeric_limits<double>::infinity();

// [B,S,H*D] becomes [B,S,H,D].
ValueId SplitHeads(NodeImporter& n, ValueId x, absl::string_view attribute) {
  const int64_t heads = n.RequiredInt(attribute);
  return n.ReshapeTo(x, {n.Sizes(x, 0, 2), n.List({heads}),
                         n.Elementwise("div($0, heads)", {n.Sizes(x, 2)}, {{"heads", heads}})});
}

class AttentionImporter {
 public:
  explicit AttentionImporter(NodeImporter& n)
      : n_(n), packed_(n.Rank(n.Input(0)) == 3), causal_(n.Flag("is_causal")) {
    q_ = Heads(0, "q_num_heads");
    k_ = WithPast(Heads(1, "kv_num_heads"), 4);
    v_ = WithPast(Heads(2, "kv_num_heads"), 5);
    lengths_ = n.OptionalInput(6);
    offsets_ = n.HasInput(4)   ? n.Sizes(n.Input(4), 2, 3)
               : n.HasInput(6) ? n.Elementwise("sub($0, $1)", {lengths_, n.Sizes(q_, 2, 3)})
                               : n.List({0});
    settings_.softcap = n.Float("softcap", 0);
    ChooseScale();
    mask_ = Mask();
  }

  ValueId Import() {
    n_.SetOutput(1, k_);
    n_.SetOutput(2, v_);
    const DType type = n_.TypeOf(q_).dtype;
    if (n_.output_count() > 3) {
      n_.SetOutput(
          3,
          n_.Cast(SpellOut()[std::clamp<int64_t>(n_.Int("qk_matmul_output_mode", 0), 0, 3)], type));
    }
    const ValueId y =
        n_.Add(ops::kAttention,
               {q_, k_, n_.Cast(v_, type), mask_, lengths_, causal_ ? offsets_ : ValueId::kAbsent},
               settings_);
    if (!packed_) return y;
    return n_.ReshapeTo(n_.Transpose(y, {0, 2, 1, 3}),
                        {n_.Sizes(y, 0, 1), n_.Sizes(y, 2, 3),
                         n_.Elementwise("mul($0, $1)", {n_.Sizes(y, 1, 2), n_.Sizes(y, 3)})});
  }

 private:
  ValueId Heads(size_t input, absl::string_view attribute) {
    return packed_ ? n_.Transpose(SplitHeads(n_, n_.Input(input), attribute), {0, 2, 1, 3})
                   : n_.Input(input);
  }

  ValueId WithPast(ValueId x, size_t past) {
    return n_.HasInput(past) ? n_.Add(ops::kConcat, {n_.Input(past), x}, ops::AxisAttributes{2})
                             : x;
  }

  void ChooseScale() {
    const ValueId depth = n_.Sizes(q_, 3, 4);
    if (const std::optional<double> scale = n_.Find<double>("scale")) {
      settings_.scale = *scale;
    } else if (const std::optional<Tensor> known = n_.ConstantOf(depth);
               known && known->type().elements() == 1) {
      settings_.scale = 1 / std::sqrt(std::max(known->ToDoubles()[0], 1.0));
    } else {
      q_ = n_.Cast(n_.InReals("div(real($0), sqrt(real($1)))", {q_, depth}), n_.TypeOf(q_).dtype);
    }
  }

  ValueId PerBatch(ValueId list) { return n_.Reshape(list, {-1, 1, 1, 1}); }
  ValueId Keys() { return n_.CountTo(n_.Sizes(k_, 2, 3)); }

  // How far each key lies after each query.
  ValueId Distances() {
    return n_.Elementwise(
        "sub($0, add($1, $2))",
        {Keys(), n_.Unsqueeze(n_.CountTo(n_.Sizes(q_, 2, 3)), {1}), PerBatch(offsets_)});
  }

  ValueId Hide(ValueId scores, ValueId visible) {
    return n_.InReals("select($1, real($0), hidden)", {scores, visible}, {{"hidden", kHidden}});
  }

  ValueId Apply(ValueId scores, ValueId mask) {
    if (mask == ValueId::kAbsent) return scores;
    return n_.TypeOf(mask).dtype == DType::kBool ? Hide(scores, mask)
                                                 : n_.InReals("add($0, real($1))", {scores, mask});
  }

  // The node's own, with any sliding window.
  ValueId Mask() {
    ValueId mask = n_.OptionalInput(3);
    if (mask != ValueId::kAbsent && IsInteger(n_.TypeOf(mask).dtype))
      mask = n_.Cast(mask, n_.real());
    if (mask != ValueId::kAbsent && n_.opset() >= 24) {
      const DType type = n_.TypeOf(mask).dtype;
      const ValueId missing =
          n_.Elementwise("max(sub($0, $1), 0)", {n_.Sizes(k_, 2, 3), n_.Sizes(mask, -1)});
      mask =
          n_.Add(ops::kPad, {mask, n_.Join({n_.List(Dims(2 * n_.Rank(mask, 1) - 1, 0)), missing}),
                             n_.Number(type, type == DType::kBool ? 0 : kHidden)});
    }
    const int64_t left = n_.Int("left_window_size", -1);
    const int64_t right = n_.Int("right_window_size", -1);
    if (left < 0 && right < 0) return mask;
    const ValueId inside = n_.Elementwise(
        "and(less_equal(neg($0), left), less_equal($0, right))", {Distances()},
        {{"left", left < 0 ? INT64_MAX : left}, {"right", right < 0 ? INT64_MAX : right}});
    return mask == ValueId::kAbsent ? inside : Hide(Apply(n_.Number(n_.real(), 0), mask), inside);
  }

  // One head for each of the queries'.
  ValueId Repeated(ValueId x) {
    const ValueId heads = n_.Sizes(q_, 1, 2);
    return n_.Gather(
        x, n_.Elementwise("div($0, div($1, $2))", {n_.CountTo(heads), heads, n_.Sizes(x, 1, 2)}),
        1);
  }

  // The scores in float32: scaled, capped, masked and normalised.
  std::array<ValueId, 4> SpellOut() {
    const ValueId product =
        n_.Add(ops::kMatMul, {q_, Repeated(k_)}, ops::MatMulAttributes{.transpose_b = true});
    const ValueId scaled =
        n_.InReals("mul(real($0), scale)", {product}, {{"scale", settings_.scale}});
    const ValueId capped =
        settings_.softcap > 0
            ? n_.Elementwise("mul(tanh(div($0, cap)), cap)", {scaled}, {{"cap", settings_.softcap}})
            : scaled;
    ValueId masked = Apply(capped, mask_);
    if (causal_) masked = Hide(masked, n_.Elementwise("less_equal($0, 0)", {Distances()}));
    if (lengths_ != ValueId::kAbsent)
      masked = Hide(masked, n_.Elementwise("less($0, $1)", {Keys(), PerBatch(lengths_)}));
    const ValueId weights =
        n_.Elementwise("select(equal($1, hidden), 0, $0)",
                       {n_.Add(ops::kSoftmax, {masked}, ops::SoftmaxAttributes{3}),
                        n_.Reduce(ops::Reduction::kMax, masked, n_.List({3}))},
                       {{"hidden", kHidden}});
    return {scaled, capped, masked, weights};
  }

  NodeImporter& n_;
  bool packed_;  // The heads lie side by side in the last axis.
  bool causal_;
  ValueId q_, k_, v_, lengths_, offsets_, mask_;
  ops::AttentionAttributes settings_;
};

// Halves are spelled as the pass fuse_rotary knows them. Neighbours get an axis of size 2, and then
// x * cos + reversed(x) * sin * [-1, 1].
ValueId ImportRotaryEmbedding(NodeImporter& n) {
  const bool packed = n.Rank(n.Input(0), 3) == 3;
  const ValueId x = packed ? SplitHeads(n, n.Input(0), "num_heads") : n.Input(0);
  const int64_t given = n.Int("rotary_embedding_dim", 0);
  const ValueId size = given > 0 ? n.List({given}) : n.Sizes(x, 3);
  const ValueId half = n.Elementwise("div($0, 2)", {size});
  const ValueId start = n.List({0});
  const bool is_whole = given <= 0 || n.KnownNumber(n.Sizes(x, 3)) == given;
  const ValueId rotated = is_whole ? x : n.Part(x, 3, start, size);
  const bool interleaved = n.Flag("interleaved");
  const auto table = [&](size_t input) {
    ValueId rows = n.HasInput(3) ? n.Gather(n.Input(input), n.Input(3)) : n.Input(input);
    if (!n.KnownNumber(half) || n.KnownNumber(n.Sizes(rows, -1)) != n.KnownNumber(half))
      rows = n.Part(rows, -1, start, half);
    rows = n.Unsqueeze(rows, {packed ? 2 : 1});
    return interleaved ? n.Unsqueeze(rows, {4}) : n.Concat({rows, rows}, 3);
  };
  ValueId y = ValueId::kAbsent;
  if (interleaved) {
    const ValueId pairs = n.ReshapeTo(rotated, {n.Sizes(x, 0, 3), half, n.List({2})});
    const ValueId signs = n.Constant(Tensor::FromInts(n.TypeOf(x).dtype, {2}, Dims{-1, 1}));
    y = n.Elementwise("mul_add($0, $1, mul(mul($2, $3), $4))",
                      {pairs, table(1), n.Reverse(pairs, 4), table(2), signs});
    y = n.ReshapeTo(y, {n.Sizes(x, 0, 3), size});
  } else {
    const ValueId turned = n.Concat({n.Elementwise("neg($0)", {n.Part(rotated, 3, half, size)}),
                                     n.Part(rotated, 3, start, half)},
                                    3);
    y = n.Elementwise("add($0, $1)", {n.Elementwise("mul($0, $1)", {rotated, table(1)}),
                                      n.Elementwise("mul($0, $1)", {turned, table(2)})});
  }
  if (!is_whole) y = n.Concat({y, n.Part(x, 3, size, n.List({INT64_MAX}))}, 3);
  return packed ? n.ReshapeTo(y, {n.Sizes(n.Input(0))}) : y;
}

}  // namespace

OperatorTable AttentionOperators() {
  return {{"Attention",
           {[](NodeImporter& n) { return AttentionImporter(n).Import(); }, Runs::kMixed,
            "The scores are stored only for `qk_matmul_output`, or for heads whose size is "
            "open or above 512. Softmax is at least in float32."}},
          {"RotaryEmbedding", ImportRotaryEmbedding}};
}

}  // namespace kiln::ir
