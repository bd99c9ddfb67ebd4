#include "api/llm/decoder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/builder.h"
#include "ir/ops/collective_ops.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/ops/sequential_ops.h"

namespace kiln::api::llm {
namespace {

namespace ops = ir::ops;
using ir::Dims;
using ir::DType;
using ir::ValueId;
using Values = std::vector<ValueId>;

// Tokens come before sequences in every tensor, so new keys go behind those in the cache, and the
// last token is a view.
class DecoderBuilder {
 public:
  DecoderBuilder(const Config& config, const DecoderShape& shape, Weights& weights)
      : config_(config), shape_(shape), weights_(weights) {}

  absl::StatusOr<ir::Graph> Build() && {
    const ValueId ids = Input("ids", {DType::kI64, {shape_.tokens * shape_.batch}});
    const ir::TensorType table{DType::kF32, {shape_.tokens, 1, 1, config_.head_size / 2}};
    cosines_ = Input("cosines", table);
    sines_ = Input("sines", table);
    cached_ = Input("cached", {DType::kI64, {1}});
    ValueId x = Embed(ids);
    for (int64_t layer = 0; layer < config_.layers; ++layer) {
      prefix_ = LayerPrefix(layer);
      x = AddBranch(x, Attend(Norm("input_layernorm", x)));
      x = AddBranch(x, FeedForward(Norm("post_attention_layernorm", x)));
    }
    prefix_ = "";
    graph_.body.outputs.insert(graph_.body.outputs.begin(), Logits(x));
    graph_.output_names.insert(graph_.output_names.begin(), "logits");
    KILN_RETURN_IF_ERROR(b_.status());
    return std::move(graph_);
  }

 private:
  static constexpr const char* kEmbeddings = "model.embed_tokens.weight";

  ValueId Input(std::string name, ir::TensorType type) {
    return graph_.body.inputs.emplace_back(graph_.AddValue(std::move(name), std::move(type)));
  }

  void Name(absl::string_view node) { b_.set_node_name(absl::StrCat(prefix_, node)); }

  Values Constants(const absl::StatusOr<Weights::Tensors>& tensors) {
    if (!tensors.ok()) return {b_.Fail(tensors.status())};
    Values values;
    for (const ir::Tensor& tensor : *tensors) values.push_back(b_.Constant(tensor));
    return values;
  }

  Share Own(int64_t size) const {
    const int64_t count = CeilDiv(size, shape_.chips);
    return {size, shape_.chip * count, count};
  }

  ValueId Collect(const ir::OpSchema& op, ValueId x) {
    return shape_.chips == 1 ? x : b_.Add(op, {x}, ops::CollectiveAttributes{shape_.chips});
  }

  ValueId Norm(const std::string& name, ValueId x) {
    Name(name);
    const int64_t size = b_.status().ok() ? b_.TypeOf(x).shape.back() : 1;
    return b_.Add(ops::kNorm,
                  {x, Constants(weights_.Vector(prefix_ + name + ".weight", Share::All(size)))[0]},
                  ops::NormAttributes{.epsilon = config_.epsilon, .centred = false});
  }

  ValueId Multiply(ValueId x, const std::string& name, const Share& outputs, const Share& inputs) {
    Values operands = Constants(weights_.Matrix(name, outputs, inputs));
    operands.insert(operands.begin(), x);
    const auto packing = weights_.packing();
    return packing ? b_.Add(ops::kPackedMatMul, operands, *packing)
                   : b_.Add(ops::kMatMul, operands);
  }

  // If the chips share the inputs, their sums are added up before the bias is.
  ValueId Linear(const std::string& name, ValueId x, const Share& outputs, const Share& inputs,
                 bool has_bias) {
    Name(name);
    ValueId y = Multiply(x, prefix_ + name + ".weight", outputs, inputs);
    if (inputs.count < inputs.whole) y = Collect(ops::kAllReduce, y);
    if (!has_bias) return y;
    return b_.Cast(
        b_.Elementwise("add(f32($0), $1)",
                       {y, Constants(weights_.Vector(prefix_ + name + ".bias", outputs))[0]}),
        weights_.dtype());
  }

  ValueId AddBranch(ValueId x, ValueId branch) {
    Name("residual");
    return b_.Elementwise("add($0, $1)", {x, branch});
  }

  ValueId Embed(ValueId ids) {
    Name("model.embed_tokens");
    const ValueId table =
        Constants(weights_.Embeddings(kEmbeddings, config_.vocabulary, Own(config_.hidden)))[0];
    const ValueId part = b_.Add(ops::kGather, {table, ids});
    if (shape_.chips == 1) return part;
    const ValueId rows = b_.Reshape(b_.Transpose(Collect(ops::kAllGather, part), {1, 0, 2}),
                                    {shape_.tokens * shape_.batch, -1});
    return b_.Add(ops::kSlice, {rows, b_.List({0}), b_.List({config_.hidden}), b_.List({1})});
  }

  ValueId Heads(const std::string& letter, ValueId x, const Share& share) {
    const ValueId flat = Linear("self_attn." + letter + "_proj", x, share,
                                Share::All(config_.hidden), config_.qkv_bias);
    ValueId heads = b_.Reshape(flat, {shape_.tokens, shape_.batch, -1, config_.head_size});
    if (letter == "v") return heads;
    if (config_.head_norms) heads = Norm("self_attn." + letter + "_norm", heads);
    Name("self_attn.rotary");
    return b_.Add(ops::kRotary, {heads, cosines_, sines_}, ops::RotaryAttributes{{0, 1, 2, 3}});
  }

  ValueId Cache(const std::string& name, ValueId heads) {
    const Dims shape = {ir::kUnknownDim, shape_.batch, KvHeadsOnChip(config_, shape_.chips),
                        config_.head_size};
    Name("self_attn.cache");
    const ValueId past = Input("past." + prefix_ + name, {weights_.dtype(), shape});
    graph_.output_names.push_back("present." + prefix_ + name);
    return graph_.body.outputs.emplace_back(b_.Add(ops::kAppend, {past, heads}));
  }

  ValueId Attend(ValueId x) {
    const int64_t size = config_.head_size;
    const Share queries = Own(config_.heads * size);
    const Share keys = {config_.kv_heads * size,
                        shape_.chip * config_.kv_heads / shape_.chips * size,
                        KvHeadsOnChip(config_, shape_.chips) * size};
    const ValueId q = Heads("q", x, queries);
    const ValueId k = Heads("k", x, keys);
    const ValueId v = Heads("v", x, keys);
    const Values inputs = {
        q, Cache("key", k), Cache("value", v), ValueId::kAbsent, ValueId::kAbsent, cached_};
    const Dims axes = {1, 2, 0, 3};
    Name("self_attn.attention");
    const ValueId y =
        b_.Add(ops::kAttention, inputs,
               ops::AttentionAttributes{.scale = 1 / std::sqrt(static_cast<double>(size)),
                                        .axes = {axes, axes, axes, axes}});
    return Linear("self_attn.o_proj", b_.Reshape(y, {shape_.tokens * shape_.batch, queries.count}),
                  Share::All(config_.hidden), queries, config_.output_bias);
  }

  ValueId FeedForward(ValueId x) {
    const Share hidden = Share::All(config_.hidden);
    const Share own = Own(config_.intermediate);
    const ValueId gate = Linear("mlp.gate_proj", x, own, hidden, config_.mlp_bias);
    const ValueId up = Linear("mlp.up_proj", x, own, hidden, config_.mlp_bias);
    Name("mlp.act_fn");
    return Linear("mlp.down_proj", b_.Elementwise("mul(mul($0, sigmoid($0)), $1)", {gate, up}),
                  hidden, own, config_.mlp_bias);
  }

  ValueId Logits(ValueId x) {
    Name("model.norm");
    const ValueId last = Norm(
        "model.norm", b_.Add(ops::kSlice, {x, b_.List({-shape_.batch}), b_.List({INT64_MAX})}));
    Name("lm_head");
    const ValueId logits = Multiply(last, config_.tied ? kEmbeddings : "lm_head.weight",
                                    Own(config_.vocabulary), Share::All(config_.hidden));
    return b_.Reshape(b_.Cast(Collect(ops::kAllGather, logits), DType::kF32),
                      {shape_.chips, shape_.batch, -1});
  }

  const Config& config_;
  const DecoderShape& shape_;
  Weights& weights_;
  ir::Graph graph_;
  ir::GraphBuilder b_{graph_, ir::Folding::kNever};
  std::string prefix_;
  ValueId cosines_ = ValueId::kAbsent;
  ValueId sines_ = ValueId::kAbsent;
  ValueId cached_ = ValueId::kAbsent;
};

}  // namespace

bool CanCut(const Config& config, int64_t chips) {
  return config.heads % chips == 0 &&
         (config.kv_heads % chips == 0 || chips % config.kv_heads == 0);
}

int64_t KvHeadsOnChip(const Config& config, int64_t chips) {
  return CeilDiv(config.kv_heads, chips);
}

std::string LayerPrefix(int64_t layer) { return absl::StrCat("model.layers.", layer, "."); }

absl::StatusOr<ir::Graph> BuildDecoder(const Config& config, const DecoderShape& shape,
                                       Weights& weights) {
  return DecoderBuilder(config, shape, weights).Build();
}

std::vector<ir::Tensor> DecoderInputs(const Config& config, std::span<const int64_t> ids,
                                      int64_t batch, int64_t cached) {
  const int64_t tokens = std::ssize(ids) / batch;
  std::vector<double> cosines;
  std::vector<double> sines;
  for (int64_t position = cached; position < cached + tokens; ++position) {
    for (const float frequency : config.frequencies) {
      const double angle =
          static_cast<float>(position) * frequency;  // Models are trained with this rounding.
      cosines.push_back(std::cos(angle));
      sines.push_back(std::sin(angle));
    }
  }
  const Dims table = {tokens, 1, 1, config.head_size / 2};
  return {ir::Tensor::FromInts(DType::kI64, {std::ssize(ids)}, ids),
          ir::Tensor::FromDoubles(DType::kF32, table, cosines),
          ir::Tensor::FromDoubles(DType::kF32, table, sines),
          ir::Tensor::FromInts(DType::kI64, {1}, {&cached, 1})};
}

}  // namespace kiln::api::llm
