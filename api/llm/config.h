// A dense decoder, as Hugging Face's config.json describes it.
#ifndef KILN_API_LLM_CONFIG_H_
#define KILN_API_LLM_CONFIG_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/dtype.h"

namespace kiln::api::llm {

struct Config {
  int64_t layers = 0;
  int64_t hidden = 0;
  int64_t intermediate = 0;
  int64_t heads = 0;
  int64_t kv_heads = 0;
  int64_t head_size = 0;
  int64_t vocabulary = 0;
  ir::DType dtype = ir::DType::kF32;
  double epsilon = 0;
  bool tied = false;  // The last product's weights are the embeddings.
  bool qkv_bias = false;
  bool output_bias = false;
  bool mlp_bias = false;
  bool head_norms = false;         // On each head of queries and of keys.
  int64_t window = INT64_MAX;      // The most tokens that a query sees.
  std::vector<float> frequencies;  // The rotary embedding's frequencies for half a head.
};

// Parsing refuses, by name, an architecture or a setting whose arithmetic Kiln lacks.
absl::StatusOr<Config> ParseConfig(absl::string_view json);

}  // namespace kiln::api::llm

#endif  // KILN_API_LLM_CONFIG_H_
