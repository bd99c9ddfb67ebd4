// The attention operators of onnxruntime's transformer optimiser and of its genai builder.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "ir/onnx/operators.h"
#include "ir/ops/fused_ops.h"

namespace kiln::ir {
namespace {

constexpr ValueId kAbsent = ValueId::kAbsent;

int64_t HeadCount(NodeImporter& n, absl::string_view attribute) {
  const int64_t heads = n.RequiredInt(attribute);
  if (heads < 1 || heads > INT32_MAX)
    n.Fail(Invalid(attribute, " must be positive, but is ", heads));
  return std::clamp<int64_t>(heads, 1, INT32_MAX);
}

// [B,S,H*D] becomes [B,H,S,D].
ValueId SplitHeads(NodeImporter& n, ValueId x, int64_t heads) {
  const ValueId depth = n.Elementwise("div($0, heads)", {n.Sizes(x, 2)}, {{"heads", heads}});
  return n.Transpose(n.ReshapeTo(x, {n.Sizes(x, 0, 2), n.List({heads}), depth}), {0, 2, 1, 3});
}

// Takes the inputs of the core op, and gives [B,S,H*D].
ValueId Attend(NodeImporter& n, Values inputs) {
  ops::AttentionAttributes settings{n.Float("scale", 0), n.Float("softcap", 0)};
  if (settings.scale == 0) {
    const std::optional<int64_t> depth = n.KnownNumber(n.Sizes(inputs[0], 3));
    settings.scale = 1 / std::sqrt(std::max<int64_t>(depth.value_or(1), 1));
    if (!depth)
      inputs[0] =
          n.Cast(n.Elementwise("div(f32($0), sqrt(f32($1)))", {inputs[0], n.Sizes(inputs[0], 3)}),
                 n.TypeOf(inputs[0]).dtype);
  }
  const ValueId y = n.Transpose(n.Add(ops::kAttention, std::move(inputs), settings), {0, 2, 1, 3});
  return n.ReshapeTo(y, {n.Sizes(y, 0, 2), n.Volume(y, 2)});
}

// What is added to the scores. The padding is [B,T] or [B,S,T] with 0 for a hidden key, or lists
// where each sequence ends, and perhaps then where each starts.
ValueId AddedMask(NodeImporter& n, ValueId keys, ValueId padding, ValueId bias) {
  if (padding == kAbsent) return bias;
  const int rank = n.Rank(padding, 1);
  const ValueId batch = n.Sizes(keys, 0, 1);
  ValueId shown = kAbsent;
  if (rank == 1) {
    const std::optional<int64_t> listed = n.KnownNumber(n.Sizes(padding));
    if (listed && n.KnownNumber(batch) && listed != n.KnownNumber(batch) &&
        *listed != 2 * n.KnownNumber(batch).value_or(0))
      return n.Fail(Unsupported("a mask of rank 1 must have one or two entries for each sequence"));
    const ValueId twice = n.Elementwise("mul($0, 2)", {batch});
    // The reshape refuses any other length in a run.
    const ValueId lists = n.Elementwise("min(div($0, max($1, 1)), 2)", {n.Sizes(padding), batch});
    const ValueId both = n.Join({n.Reshape(n.ReshapeTo(padding, {lists, batch}), {-1}),
                                 n.Filled(n.TypeOf(padding).dtype, 0, {batch})});
    const auto bound = [&](ValueId list) {
      return n.ReshapeTo(n.Cast(list, DType::kI32), {batch, n.List({1, 1, 1})});
    };
    const ValueId positions = n.CountTo(n.Sizes(keys, 2, 3), DType::kI32);
    shown = listed && listed == n.KnownNumber(batch)
                ? n.Elementwise("less($0, $1)", {positions, bound(padding)})
                : n.Elementwise("and(less($0, $1), less_equal($2, $0))",
                                {positions, bound(n.Part(both, 0, n.List({0}), batch)),
                                 bound(n.Part(both, 0, batch, twice))});
  } else if (rank <= 3) {
    shown = n.Elementwise("less(0, $0)", {n.Unsqueeze(padding, rank == 2 ? Dims{1, 2} : Dims{1})});
  } else {
    return n.Fail(Unsupported("a mask of rank ", rank, " is not supported"));
  }
  const ValueId added = n.Elementwise("select($0, 0:f32, fill:f32)", {shown},
                                      {{"fill", n.Float("mask_filter_value", -10000)}});
  return bias == kAbsent ? added : n.Elementwise("add($0, f32($1))", {added, bias});
}

// The keys and values follow any past ones, and become these outputs.
struct Cache {
  ValueId keys = kAbsent;
  ValueId values = kAbsent;
};

ValueId AttendWithPast(NodeImporter& n, std::array<ValueId, 3> qkv, Cache& cache, ValueId padding,
                       ValueId bias) {
  const ValueId past = cache.keys == kAbsent ? n.List({0}) : n.Sizes(cache.keys, 2, 3);
  cache = cache.keys == kAbsent
              ? Cache{qkv[1], qkv[2]}
              : Cache{n.Concat({cache.keys, qkv[1]}, 2), n.Concat({cache.values, qkv[2]}, 2)};
  // A single query sees every key.
  const ValueId offsets = n.Elementwise("select(less(1, $1), $0, $2)",
                                        {past, n.Sizes(qkv[0], 2, 3), n.Sizes(cache.keys, 2, 3)});
  return Attend(n, {qkv[0], cache.keys, cache.values, AddedMask(n, cache.keys, padding, bias),
                    kAbsent, n.Flag("unidirectional") ? offsets : kAbsent});
}

// Attention and QAttention, which project their input themselves. Each third of the weights is a
// product of its own, which spares copies of the result.
auto ProjectsAndAttends(bool quantized) {
  return [quantized](NodeImporter& n) {
    n.RefuseAttributesBut(
        {"num_heads", "unidirectional", "scale", "mask_filter_value", "qkv_hidden_sizes"});
    n.RefuseInputsFrom(quantized ? 9 : 6);
    const int64_t width = n.KnownNumber(n.Sizes(n.Input(1), 1, 2)).value_or(0);
    const Dims sizes = n.Ints("qkv_hidden_sizes", Dims(3, width / 3));
    if (sizes.size() != 3 || std::ranges::min(sizes) < 1 || std::ranges::max(sizes) > width ||
        sizes[0] + sizes[1] + sizes[2] != width)
      return n.Fail(Invalid("the weights ", ToString(n.TypeOf(n.Input(1))),
                            " do not split into queries, keys and values"));
    std::array qkv = {ValueId::kAbsent, ValueId::kAbsent, ValueId::kAbsent};
    for (int64_t i = 0, first = 0; i < 3; first += sizes[i++]) {
      const auto part = [&](size_t input) {
        const bool is_shared =
            !n.HasInput(input) || n.KnownNumber(n.Volume(n.Input(input), 0)) == 1;
        return is_shared ? n.OptionalInput(input)
                         : n.Part(n.Input(input), -1, first, first + sizes[i]);
      };
      ValueId x =
          quantized
              ? ImportAs(n, "com.microsoft::MatMulIntegerToFloat",
                         {n.Input(0), part(1), n.Input(3), part(4), n.OptionalInput(6), part(7)})
              : n.MatMul(n.Input(0), part(1));
      if (n.HasInput(2)) x = n.Elementwise("add($0, $1)", {x, part(2)});
      qkv[i] = SplitHeads(n, x, HeadCount(n, "num_heads"));
    }
    Cache cache;
    if (const size_t past = quantized ? 8 : 4; n.HasInput(past))
      cache = {n.Pick(n.Input(past), 0), n.Pick(n.Input(past), 1)};
    const ValueId y = AttendWithPast(n, qkv, cache, n.OptionalInput(quantized ? 5 : 3),
                                     quantized ? kAbsent : n.OptionalInput(5));
    if (n.output_count() > 1)
      n.SetOutput(1, n.Join({n.Unsqueeze(cache.keys, {0}), n.Unsqueeze(cache.values, {0})}));
    return y;
  };
}

ValueId ImportMultiHead(NodeImporter& n) {
  n.RefuseAttributesBut({"num_heads", "unidirectional", "scale", "mask_filter_value"});
  n.RefuseInputsFrom(8);
  const int64_t heads = HeadCount(n, "num_heads");
  // Packed inputs are [B,S,H,3,D] or [B,S,H,2,D]. Keys and values of rank 4 have their bias
  // already.
  const size_t packed = n.Rank(n.Input(0), 3) == 5 ? 0 : n.Rank(n.Input(1), 3) == 5 ? 1 : 3;
  std::array qkv = {ValueId::kAbsent, ValueId::kAbsent, ValueId::kAbsent};
  ValueId first = n.List({0});
  for (size_t i = 0; i < qkv.size(); ++i) {
    ValueId x =
        i < packed ? n.Input(i) : n.Pick(n.Input(packed), static_cast<int64_t>(i - packed), 3);
    if (i >= packed) x = n.ReshapeTo(x, {n.Sizes(x, 0, 2), n.Volume(x, 2)});
    if (n.Rank(x, 3) == 3 && n.HasInput(3)) {
      const ValueId end = n.Elementwise("add($0, $1)", {first, n.Sizes(x, 2)});
      x = n.Elementwise("add($0, $1)", {x, n.Part(n.Input(3), 0, std::exchange(first, end), end)});
    }
    qkv[i] = n.Rank(x, 3) == 3 ? SplitHeads(n, x, heads) : x;
  }
  Cache cache;
  if (n.HasInput(6)) cache = {n.Input(6), n.Input(7)};
  const ValueId y = AttendWithPast(n, qkv, cache, n.OptionalInput(4), n.OptionalInput(5));
  n.SetOutput(1, cache.keys);
  n.SetOutput(2, cache.values);
  return y;
}

// `x` is [B,H,S,D], and `positions` broadcasts to [B,S]. The tables say how much of a head turns.
ValueId Rotate(NodeImporter& n, ValueId x, ValueId positions, ValueId cosines, ValueId sines,
               bool interleaved, int64_t size = 0) {
  if (size == 0) size = 2 * n.KnownNumber(n.Sizes(cosines, 1, 2)).value_or(0);
  return ImportAs(n, "RotaryEmbedding", {x, cosines, sines, positions},
                  {{"interleaved", int64_t{interleaved}}, {"rotary_embedding_dim", size}});
}

ValueId ImportRotary(NodeImporter& n) {
  n.RefuseAttributesBut({"interleaved", "num_heads", "rotary_embedding_dim", "scale"});
  if (n.Float("scale", 1) != 1) return n.Fail(Unsupported("a scale other than 1 is not supported"));
  const ValueId given = n.Input(0);
  const bool packed = n.Rank(given, 3) == 3;
  const int64_t size = n.Int("rotary_embedding_dim", 0);
  int64_t heads = n.Int("num_heads", 0);
  if (packed && (heads <= 0 || size == 0)) {
    heads = n.KnownNumber(n.Elementwise("div($0, mul($1, 2))",
                                        {n.Sizes(given, 2), n.Sizes(n.Input(2), 1, 2)}))
                .value_or(heads);
    if (heads <= 0) return n.Fail(Unsupported("the size of a head must be known when compiling"));
  }
  const ValueId x = packed ? SplitHeads(n, given, heads) : given;
  // A single position is that of the first token.
  ValueId positions = n.Input(1);
  if (n.Rank(positions) < 2)
    positions =
        n.Unsqueeze(n.Elementwise("add($0, $1)", {n.CountTo(n.Sizes(x, 2, 3)), positions}), {0});
  const ValueId y = Rotate(n, x, positions, n.Input(2), n.Input(3), n.Flag("interleaved"), size);
  return packed ? n.ReshapeTo(n.Transpose(y, {0, 2, 1, 3}), {n.Sizes(given)}) : y;
}

// Each sequence has its own length, and its new keys go right behind its valid past ones. The cache
// grows only if it is shorter than the total length.
ValueId ImportGroupQuery(NodeImporter& n) {
  n.RefuseAttributesBut({"num_heads", "kv_num_heads", "scale", "softcap", "do_rotary",
                         "rotary_interleaved", "local_window_size", "causal", "smooth_softmax",
                         "qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon"});
  if (n.Int("smooth_softmax", 0) > 0)
    return n.Fail(Unsupported("attribute \"smooth_softmax\" is not supported"));
  n.RefuseInput(11, "head_sink");
  n.RefuseInput(12, "k_scale");
  n.RefuseInput(13, "v_scale");
  n.RefuseInputsFrom(16);
  const int64_t heads = HeadCount(n, "num_heads");
  const int64_t groups = HeadCount(n, "kv_num_heads");
  std::array qkv = {ValueId::kAbsent, ValueId::kAbsent, ValueId::kAbsent};
  for (int64_t i = 0; i < 3; ++i) {
    const int64_t own = i == 0 ? heads : groups;
    const int64_t first = i == 0 ? 0 : heads + (i - 1) * groups;
    const auto column = [&](int64_t head) {
      return n.Elementwise("mul(div($0, all), head)", {n.Sizes(n.Input(0), 2)},
                           {{"all", heads + 2 * groups}, {"head", head}});
    };
    qkv[i] = SplitHeads(
        n, n.HasInput(1) ? n.Input(i) : n.Part(n.Input(0), 2, column(first), column(first + own)),
        own);
  }
  const ValueId tokens = n.Sizes(qkv[0], 2, 3);
  const ValueId total = n.Reshape(n.Cast(n.Input(6), DType::kI64), {1});
  const ValueId lengths = n.Elementwise("add(i64($0), 1)", {n.Reshape(n.Input(5), {-1})});
  // A first prompt starts at 0, and a shorter sequence in it is padded at its end.
  const ValueId past =
      n.Elementwise("select(equal($1, $2), 0, sub($0, $1))", {lengths, tokens, total});
  const ValueId positions =
      n.Elementwise("add($0, $1)", {n.Unsqueeze(past, {1}), n.CountTo(tokens)});
  for (const size_t i : {0, 1}) {
    const double epsilon =
        n.Float(i == 0 ? "q_norm_epsilon" : "k_norm_epsilon", n.Float("qk_norm_epsilon", 1e-6));
    if (n.HasInput(14 + i))
      qkv[i] = ImportAs(n, "RMSNormalization", {qkv[i], n.Input(14 + i)}, {{"epsilon", epsilon}});
    if (n.Flag("do_rotary"))
      qkv[i] = Rotate(n, qkv[i], n.HasInput(9) ? n.Input(9) : positions, n.Input(7), n.Input(8),
                      n.Flag("rotary_interleaved"));
  }
  for (const size_t i : {1, 2}) {
    const ValueId old = n.HasInput(2 + i) ? n.Input(2 + i) : n.Part(qkv[i], 2, 0, 0);
    const ValueId more = n.Elementwise("max(sub($0, $1), 0)", {total, n.Sizes(old, 2, 3)});
    const ValueId grown = n.Add(ops::kPad, {old, n.Join({n.List(Dims(6, 0)), more, n.List({0})})});
    const ValueId shaped =
        n.ReshapeTo(grown, {n.Sizes(qkv[i], 0, 2), n.Sizes(grown, 2, 3), n.Sizes(qkv[i], 3)});
    qkv[i] = ImportAs(n, "TensorScatter", {shaped, qkv[i], past});
    n.SetOutput(i, qkv[i]);
  }
  const ValueId keys = n.Sizes(qkv[1], 2, 3);
  ValueId mask = n.OptionalInput(10);
  if (mask != kAbsent)
    mask =
        n.Add(ops::kPad, {mask, n.Join({n.List(Dims(7, 0)),
                                        n.Elementwise("sub($0, $1)", {keys, n.Sizes(mask, 3)})})});
  if (const int64_t window = n.Int("local_window_size", -1); window >= 0) {
    const ValueId near = n.Elementwise(
        "less(sub($0, window), $1)",
        {n.Cast(n.Unsqueeze(positions, {1, 3}), DType::kI32), n.CountTo(keys, DType::kI32)},
        {{"window", std::min<int64_t>(window, INT32_MAX)}});
    mask = mask == kAbsent ? near : n.Elementwise("select($1, $0, -inf)", {mask, near});
  }
  return Attend(n,
                {qkv[0], qkv[1], qkv[2], mask, lengths, n.Flag("causal", true) ? past : kAbsent});
}

}  // namespace

OperatorTable ContribAttentionOperators() {
  constexpr absl::string_view kPlain =
      "Without `do_rotary`, a shared buffer for the past, or a mask of rank 4.";
  return {
      {"com.microsoft::Attention", {ProjectsAndAttends(false), Runs::kMixed, kPlain}},
      {"com.microsoft::GroupQueryAttention",
       {ImportGroupQuery, Runs::kMixed,
        "Without sinks, a smooth softmax, `query_seqlens`, or a cache that is quantised or "
        "slides."}},
      {"com.microsoft::MultiHeadAttention",
       {ImportMultiHead, Runs::kMixed,
        "Without a shared buffer for the past, beams, or a mask of length 3 * batch + 2."}},
      {"com.microsoft::QAttention", {ProjectsAndAttends(true), Runs::kMixed, kPlain}},
      {"com.microsoft::RotaryEmbedding",
       {ImportRotary, Runs::kVector, "Without `is_packed_batching`."}},
  };
}

}  // namespace kiln::ir
