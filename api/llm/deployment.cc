#include "api/llm/deployment.h"

#include <functional>
#include <set>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/llm/decoder.h"
#include "base/status.h"
#include "lowering/pipeline.h"

namespace kiln::api::llm {
namespace {

std::string InGib(int64_t bytes) {
  return absl::StrFormat("%.2f GiB", static_cast<double>(bytes) / 0x1p30);
}

int64_t CacheBytes(const Deployment& d) {
  return 2 * d.config.layers * d.batch * d.CachedTokens() * KvHeadsOnChip(d.config, d.chips) *
         d.config.head_size * SizeOf(d.config.dtype);
}

// Single changes that make it fit, if the activations stay as they are.
std::vector<std::string> Remedies(const Deployment& given, const Memory& memory) {
  const int64_t room = given.chip.dram_bytes - memory.activations;
  const auto fits = [&](const Deployment& changed) {
    const absl::StatusOr<Memory> needed = MemoryOf(changed);
    return needed.ok() && needed->total() <= room;
  };
  std::vector<std::string> remedies;
  for (Deployment more = given; ++more.chips <= given.chip.links + 1;) {
    if (!CanCut(more.config, more.chips) || !fits(more)) continue;
    remedies.push_back(absl::StrCat("--chips=", more.chips));
    break;
  }
  for (const WeightType type : {WeightType::kInt8, WeightType::kInt4}) {
    Deployment packed = given;
    packed.weights = type;
    if (type <= given.weights || !given.chip.split_cores || !fits(packed)) continue;
    remedies.push_back(absl::StrCat("--weights=", NameOf(type)));
    break;
  }
  if (const int64_t batch = (room - memory.weights) / (memory.cache / given.batch); batch > 0)
    remedies.push_back(absl::StrCat("--batch=", batch));
  if (const int64_t tokens = (room - memory.weights) / (memory.cache / given.CachedTokens());
      tokens > 1)
    remedies.push_back(absl::StrCat("up to ", tokens, " tokens in all"));
  return remedies;
}

}  // namespace

int64_t Deployment::Chunk() const {
  constexpr int64_t kTokensAtOnce = 2048;
  return std::clamp<int64_t>(kTokensAtOnce / batch, 1, prompt_tokens);
}

absl::StatusOr<exec::Executable> CompileDecoder(const Deployment& d, int64_t chip,
                                                const Checkpoint* checkpoint, Progress& progress) {
  std::set<int64_t> lengths = {1, d.Chunk(), d.prompt_tokens % d.Chunk()};
  lengths.erase(0);
  Weights weights(checkpoint, d.config.dtype, d.weights);
  const auto graph_of = [&](size_t gear) {
    return BuildDecoder(
        d.config, {d.chips, chip, d.batch, *std::next(lengths.begin(), static_cast<int64_t>(gear))},
        weights);
  };
  return lowering::CompileGears(lengths.size(), graph_of,
                                {.chip = d.chip,
                                 .progress = &progress,
                                 .state = {kCachePairs},
                                 .state_capacity = d.CachedTokens(),
                                 .no_weights = checkpoint == nullptr});
}

absl::StatusOr<Memory> MemoryOf(const Deployment& d) {
  Config one_layer = d.config;
  one_layer.layers = 1;
  Weights weights(nullptr, d.config.dtype, d.weights);
  KILN_RETURN_IF_ERROR(BuildDecoder(one_layer, {.chips = d.chips}, weights).status());
  return Memory{weights.Bytes() + (d.config.layers - 1) * weights.Bytes(LayerPrefix(0)),
                CacheBytes(d)};
}

absl::Status CheckFits(const Deployment& d, const Memory& memory) {
  if (memory.total() <= d.chip.dram_bytes) return absl::OkStatus();
  const std::vector<std::string> remedies = Remedies(d, memory);
  return Exhausted(
      "the model does not fit on ", d.chips, " x ", d.chip.name, ", by ",
      InGib(memory.total() - d.chip.dram_bytes), " on each chip: it has ", InGib(d.chip.dram_bytes),
      ", but needs ", InGib(memory.weights), " for weights, ", InGib(memory.cache),
      " for the cache and ", InGib(memory.activations), " for activations. ",
      remedies.empty() ? "No single change of --chips, --weights or --batch makes it fit"
                       : "It would fit with " + absl::StrJoin(remedies, ", or with "));
}

}  // namespace kiln::api::llm
