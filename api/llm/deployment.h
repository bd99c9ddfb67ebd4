// A language model on some chips, and the work that it is to do.
#ifndef KILN_API_LLM_DEPLOYMENT_H_
#define KILN_API_LLM_DEPLOYMENT_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "api/llm/config.h"
#include "api/llm/weights.h"
#include "base/progress.h"
#include "ir/exec/executable.h"
#include "ir/tile/chip.h"

namespace kiln::api::llm {

struct Deployment {
  Config config;  // With the type that it computes in.
  tile::Chip chip;
  int64_t chips = 1;
  WeightType weights = WeightType::kKeep;
  int64_t batch = 1;
  int64_t prompt_tokens = 1;
  int64_t new_tokens = 1;

  // The prompt gives the first new token, and a step each later one. At least one step is timed.
  int64_t Steps() const { return std::max<int64_t>(new_tokens - 1, 1); }
  int64_t CachedTokens() const { return prompt_tokens + Steps(); }
  // A long prompt is taken in chunks of this many tokens, which bounds the activations.
  int64_t Chunk() const;
};

// One chip's program, with a gear for a step, for a chunk and for the prompt's last chunk. Without
// a checkpoint it has no weights.
absl::StatusOr<exec::Executable> CompileDecoder(const Deployment& deployment, int64_t chip,
                                                const Checkpoint* checkpoint, Progress& progress);

// In bytes, on one chip.
struct Memory {
  int64_t weights = 0;
  int64_t cache = 0;
  int64_t activations = 0;

  int64_t total() const { return weights + cache + activations; }
};

// Without the activations, which only a run shows.
absl::StatusOr<Memory> MemoryOf(const Deployment& deployment);

// If it is too large, the error says by how much, and what would fit.
absl::Status CheckFits(const Deployment& deployment, const Memory& memory);

}  // namespace kiln::api::llm

#endif  // KILN_API_LLM_DEPLOYMENT_H_
