#include "api/llm/config.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <optional>
#include <string>
#include <type_traits>

#include "base/json.h"
#include "base/status.h"
#include "nlohmann/json.hpp"

namespace kiln::api::llm {
namespace {

using Json = nlohmann::json;

// The first mistake sticks.
class Settings {
 public:
  Settings(const Json& object, absl::Status& status) : object_(object), status_(status) {}

  bool Has(const char* key) const { return object_.contains(key) && !object_[key].is_null(); }

  template <typename Value>
  Value Get(const char* key, const std::optional<Value>& fallback = std::nullopt) const {
    if (!Has(key)) {
      if (!fallback) status_.Update(Invalid("it lacks \"", key, "\""));
      return fallback.value_or(Value());
    }
    const Json& value = object_[key];
    const bool suits = std::is_same_v<Value, bool>       ? value.is_boolean()
                       : std::is_integral_v<Value>       ? value.is_number_integer()
                       : std::is_floating_point_v<Value> ? value.is_number()
                                                         : value.is_string();
    if (suits) return value.get<Value>();
    status_.Update(Invalid("\"", key, "\" cannot be ", value.dump().substr(0, 80)));
    return Value();
  }

  int64_t Size(const char* key, int64_t most,
               std::optional<int64_t> fallback = std::nullopt) const {
    const auto size = Get<int64_t>(key, fallback);
    if (size < 1 || size > most)
      status_.Update(Invalid("\"", key, "\" must be from 1 to ", most, ", but is ", size));
    return std::clamp<int64_t>(size, 1, most);
  }

  double Positive(const char* key, std::optional<double> fallback = std::nullopt) const {
    const auto number = Get<double>(key, fallback);
    if (number <= 0) status_.Update(Invalid("\"", key, "\" must be positive"));
    return number;
  }

  // The setting must be absent, or have this value.
  void Expect(const char* key, const Json& usual) const {
    if (Has(key) && object_[key] != usual) Refuse(key);
  }
  void Refuse(const char* key) const {
    status_.Update(
        Unsupported("\"", key, "\": ", object_[key].dump().substr(0, 80), " is not supported"));
  }

  // A nested setting must be an object of plain values, not one for each kind of layer.
  Settings Inside(const char* key) const {
    const Json& inner = object_[key];
    if (!inner.is_object() || std::any_of(inner.begin(), inner.end(),
                                          [](const Json& value) { return value.is_object(); }))
      Refuse(key);
    return {inner, status_};
  }

 private:
  const Json& object_;
  absl::Status& status_;
};

// Llama 3 slows the waves that are longer than its first context, and blends those near it.
double AsLlama3(double frequency, const Settings& rope) {
  const double low = rope.Positive("low_freq_factor");
  const double turns =
      rope.Positive("original_max_position_embeddings") * frequency / 2 / std::numbers::pi;
  const double kept =
      turns <= low ? 0 : std::min((turns - low) / (rope.Positive("high_freq_factor") - low), 1.0);
  return frequency * (kept + (1 - kept) / rope.Positive("factor"));
}

std::vector<float> FrequenciesOf(const Settings& top, int64_t head_size) {
  const char* key = top.Has("rope_scaling") ? "rope_scaling" : "rope_parameters";
  const Settings rope = top.Has(key) ? top.Inside(key) : top;
  const double base = rope.Positive("rope_theta", top.Positive("rope_theta", 10000));
  const char* kind_key = rope.Has("rope_type") ? "rope_type" : "type";
  const auto kind = top.Has(key) ? rope.Get<std::string>(kind_key, "default") : "default";
  if (kind != "default" && kind != "linear" && kind != "llama3") rope.Refuse(kind_key);
  top.Expect("partial_rotary_factor", 1);
  rope.Expect("partial_rotary_factor", 1);
  std::vector<float> frequencies;
  for (int64_t i = 0; i < head_size; i += 2) {
    const double plain = std::pow(base, -static_cast<double>(i) / static_cast<double>(head_size));
    frequencies.push_back(static_cast<float>(kind == "llama3"   ? AsLlama3(plain, rope)
                                             : kind == "linear" ? plain / rope.Positive("factor")
                                                                : plain));
  }
  return frequencies;
}

ir::DType TypeOf(const Settings& top) {
  const std::map<std::string, ir::DType> types = {
      {"float32", ir::DType::kF32}, {"float16", ir::DType::kF16}, {"bfloat16", ir::DType::kBF16}};
  const char* key = top.Has("dtype") ? "dtype" : "torch_dtype";
  const auto found = types.find(top.Get<std::string>(key, "float32"));
  if (found != types.end()) return found->second;
  top.Refuse(key);
  return ir::DType::kF32;
}

// The model_type, unless the class is for another task.
absl::StatusOr<std::string> FamilyOf(const Json& root) {
  const std::map<std::string, std::string> families = {{"LlamaForCausalLM", "llama"},
                                                       {"MistralForCausalLM", "mistral"},
                                                       {"Qwen2ForCausalLM", "qwen2"},
                                                       {"Qwen3ForCausalLM", "qwen3"}};
  const Json classes = root.value("architectures", Json());
  const Json name =
      classes.is_array() && !classes.empty() ? classes[0] : root.value("model_type", Json());
  for (const auto& [architecture, family] : families) {
    if (name == architecture || name == family) return family;
  }
  if (name.is_null()) return Invalid("it has neither \"architectures\" nor \"model_type\"");
  return Unsupported("the architecture ", name.dump().substr(0, 80),
                     " is not supported; Kiln has the dense Llama, Mistral, Qwen2 and Qwen3");
}

}  // namespace

absl::StatusOr<Config> ParseConfig(absl::string_view json) {
  constexpr int64_t kMostWidth = 1 << 20;
  constexpr int64_t kMostCount = 1024;
  KILN_ASSIGN_OR_RETURN(const Json root, ParseJsonObject(json));
  KILN_ASSIGN_OR_RETURN(const std::string family, FamilyOf(root));
  absl::Status status;
  const Settings top(root, status);
  const bool is_qwen = family.starts_with("qwen");
  Config config{.layers = top.Size("num_hidden_layers", kMostCount),
                .hidden = top.Size("hidden_size", kMostWidth),
                .intermediate = top.Size("intermediate_size", kMostWidth),
                .heads = top.Size("num_attention_heads", kMostCount)};
  // Where a key is absent, each family has a default of its own.
  const int64_t usual_kv_heads = family == "llama" || root.contains("num_key_value_heads")
                                     ? config.heads
                                 : is_qwen ? 32
                                           : 8;
  config.kv_heads = top.Size("num_key_value_heads", kMostCount, usual_kv_heads);
  config.head_size =
      top.Size("head_dim", 512, family == "qwen3" ? 128 : config.hidden / config.heads);
  config.vocabulary = top.Size("vocab_size", kMostWidth);
  config.dtype = TypeOf(top);
  config.epsilon = top.Positive("rms_norm_eps", 1e-6);
  config.tied = top.Get<bool>("tie_word_embeddings", false);
  config.output_bias =
      (family == "llama" || family == "qwen3") && top.Get<bool>("attention_bias", false);
  config.qkv_bias = family == "qwen2" || config.output_bias;
  config.mlp_bias = family == "llama" && top.Get<bool>("mlp_bias", false);
  config.head_norms = family == "qwen3";
  if (family == "mistral" ||
      (is_qwen && top.Get<bool>("use_sliding_window", false) &&
       (top.Has("layer_types") || top.Get<int64_t>("max_window_layers", 0) < config.layers)))
    config.window =
        top.Size("sliding_window", INT64_MAX, root.contains("sliding_window") ? INT64_MAX : 4096);
  config.frequencies = FrequenciesOf(top, config.head_size);
  if (top.Get<std::string>("hidden_act", "silu") != "swish") top.Expect("hidden_act", "silu");
  top.Expect("num_experts", nullptr);
  top.Expect("num_local_experts", nullptr);
  top.Expect("quantization_config", nullptr);
  top.Expect("quantization", nullptr);
  top.Expect("is_causal", true);
  KILN_RETURN_IF_ERROR(status);
  if (config.heads % config.kv_heads != 0)
    return Invalid("\"num_attention_heads\" must be a multiple of \"num_key_value_heads\"");
  if (config.head_size % 2 != 0)
    return Invalid("the size of a head must be even, but is ", config.head_size);
  return config;
}

}  // namespace kiln::api::llm
