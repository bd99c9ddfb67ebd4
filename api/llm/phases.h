// The runs that make up a generation, and their time.
#ifndef KILN_API_LLM_PHASES_H_
#define KILN_API_LLM_PHASES_H_

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/llm/deployment.h"
#include "api/runner.h"

namespace kiln::api::llm {

// Cycles, by what limits the launches that they are spent in.
using Cycles = std::map<std::string, double>;
double TotalOf(const Cycles& cycles);

struct Phases {
  Cycles prefill;
  Cycles step;  // The mean.
  int64_t activation_bytes = 0;
  std::vector<int64_t> tokens;  // The first sequence's new ones, if there are weights.
  // What was simulated. The rest is scaled up from it.
  int64_t layers = 0;
  int64_t chunks = 0;
  int64_t steps = 0;
  exec::Executable executable;  // The first chip runs this program.
  RunRecord last_step;
};

// Times a model without weights. Unless `whole` is set, it simulates a few layers, chunks and
// steps. It simulates one chip, as all do the same work.
absl::StatusOr<Phases> TimePhases(const Deployment& deployment, bool whole, Progress& progress);

// Simulates every chip with real values. Each sequence has the prompt, and takes the likeliest
// token each time.
absl::StatusOr<Phases> Generate(const Deployment& deployment, const Checkpoint& checkpoint,
                                std::span<const int64_t> prompt, const DeviceOptions& options,
                                Progress& progress);

}  // namespace kiln::api::llm

#endif  // KILN_API_LLM_PHASES_H_
