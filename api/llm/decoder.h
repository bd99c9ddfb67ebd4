// The graph of a decoder, for one of the chips that share it.
//
// Each chip has some of the heads, and some columns of the feed-forward layer. An all-reduce after
// each of the two gives every chip the whole sum. The embeddings and the logits are gathered.
#ifndef KILN_API_LLM_DECODER_H_
#define KILN_API_LLM_DECODER_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/llm/config.h"
#include "api/llm/weights.h"
#include "ir/graph.h"

namespace kiln::api::llm {

// Whether the heads can be shared out evenly. With fewer heads of keys than chips, several chips
// hold each.
bool CanCut(const Config& config, int64_t chips);

// The heads of keys on each chip.
int64_t KvHeadsOnChip(const Config& config, int64_t chips);

struct DecoderShape {
  int64_t chips = 1;
  int64_t chip = 0;
  int64_t batch = 1;
  int64_t tokens = 1;  // The new ones of each sequence.
};

// The decoder takes DecoderInputs and then the cache, which kCachePairs makes state. The first
// output has the last token's logits, as f32[chips, batch, vocabulary / chips], rounded up.
absl::StatusOr<ir::Graph> BuildDecoder(const Config& config, const DecoderShape& shape,
                                       Weights& weights);
inline constexpr const char* kCachePairs = "past.*:present.*";
// The weights of a layer, and its nodes, have names that start like this.
std::string LayerPrefix(int64_t layer);

// `ids` is [tokens, batch], and `cached` tokens of each sequence came before them.
std::vector<ir::Tensor> DecoderInputs(const Config& config, std::span<const int64_t> ids,
                                      int64_t batch, int64_t cached);

}  // namespace kiln::api::llm

#endif  // KILN_API_LLM_DECODER_H_
