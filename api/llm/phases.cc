#include "api/llm/phases.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "api/llm/decoder.h"
#include "api/report/bottleneck.h"
#include "api/report/memory_use.h"
#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/ops/sequential_ops.h"

namespace kiln::api::llm {
namespace {

// The second of these has a neighbour on each side, and stands for all that are left out.
constexpr int64_t kTimedLayers = 3;
constexpr int64_t kTimedSteps = 12;

absl::StatusOr<Runner> Start(exec::Executable executable, const OpenedDevice& device) {
  const bool timing_only = executable.no_weights;
  KILN_ASSIGN_OR_RETURN(Plugins plugins, LoadPlugins({}));
  KILN_ASSIGN_OR_RETURN(const LoadedModel model,
                        LoadedModel::Load({std::move(plugins), std::move(executable)}, device));
  return Runner::Create(model, {.timing_only = timing_only});
}

// Counts the last run `weight` times, with its middle layer repeated for those that are `absent`.
void Count(const Runner& runner, double weight, int64_t absent, Cycles& cycles, Phases& phases) {
  const RunRecord& run = runner.record();
  const std::vector<hal::LaunchProfile>& launches = run.profile.launches;
  int64_t updates = 0;
  for (size_t i = 0; i < launches.size(); ++i) {
    // A layer updates the cache twice, so one layer's work lies between the third update and the
    // fifth. A copy counts with the launch before it.
    updates += run.launches[i].op == &ir::ops::kAppend ? 1 : 0;
    const int64_t end = i + 1 < launches.size() ? launches[i + 1].start_cycle : run.profile.cycles;
    const int64_t own = end - (i == 0 ? 0 : launches[i].start_cycle);
    const std::string cause =
        BottleneckOf(launches[i], run.launches[i].blocks, runner.executable().chip);
    // What follows a comma are details of one launch.
    cycles[cause.substr(0, cause.find(','))] +=
        weight * static_cast<double>(own * (updates == 3 || updates == 4 ? 1 + absent : 1));
  }
  const MemoryUse use = MemoryUseOf(runner.executable(), run);
  phases.activation_bytes =
      std::max(phases.activation_bytes, use.total() - use.footprint.weights - use.footprint.state);
}

// Evenly spread positions among `count`, each in the middle of those that it stands for.
std::vector<int64_t> Samples(int64_t count, int64_t most) {
  std::vector<int64_t> samples(std::min(count, most));
  for (int64_t i = 0; i < std::ssize(samples); ++i)
    samples[i] = (2 * i + 1) * count / (2 * std::ssize(samples));
  return samples;
}

// A long chunk's time is all but linear in its position, so two that mirror each other give the
// mean. A short one's rises in steps with its tiling, and needs more.
std::vector<int64_t> ChunksToTime(int64_t count, int64_t tokens, bool whole) {
  std::vector<int64_t> chunks =
      Samples(count, whole ? count : 2 * std::clamp<int64_t>(2048 / tokens, 1, 16));
  for (int64_t i = 0; i < std::ssize(chunks) / 2; ++i) chunks.rbegin()[i] = count - 1 - chunks[i];
  return chunks;
}

// For each sequence, from the logits as the decoder gives them.
std::vector<int64_t> Likeliest(const ir::Tensor& logits, int64_t vocabulary) {
  const int64_t batch = logits.type().shape[1];
  const int64_t share = logits.type().shape[2];
  const auto* values = reinterpret_cast<const float*>(logits.bytes().data());
  std::vector<int64_t> best(batch);
  for (int64_t i = 0; i < batch; ++i) {
    const auto logit = [&](int64_t token) {
      return values[(token / share * batch + i) * share + token % share];
    };
    for (int64_t token = 1; token < vocabulary; ++token) {
      if (logit(token) > logit(best[i])) best[i] = token;
    }
  }
  return best;
}

// Every chip gets all the logits, and so picks the same tokens.
absl::StatusOr<Phases> GenerateOn(const Deployment& d, exec::Executable executable,
                                  const OpenedDevice& device, std::span<const int64_t> prompt,
                                  Progress& progress) {
  Phases phases{.layers = d.config.layers,
                .chunks = CeilDiv(d.prompt_tokens, d.Chunk()),
                .steps = d.Steps(),
                .executable = executable};
  KILN_ASSIGN_OR_RETURN(Runner runner, Start(std::move(executable), device));
  progress.Expect(phases.chunks + phases.steps);
  std::vector<int64_t> ids;
  const auto run = [&](int64_t cached, double weight, Cycles& cycles) -> absl::Status {
    KILN_RETURN_IF_ERROR(progress.Check());
    const auto outputs = runner.Run(DecoderInputs(d.config, ids, d.batch, cached));
    KILN_RETURN_IF_ERROR(ErrorOfHazards(runner.record().profile.hazards));
    KILN_RETURN_IF_ERROR(outputs.status());
    if (std::ranges::any_of(outputs->front().ToDoubles(),
                            [](double logit) { return !std::isfinite(logit); }))
      return Invalid("the logits are not finite in ", NameOf(d.config.dtype),
                     "; try a wider --precision");
    ids = Likeliest(outputs->front(), d.config.vocabulary);
    Count(runner, weight, 0, cycles, phases);
    progress.Advance();
    return absl::OkStatus();
  };
  for (int64_t done = 0; done < d.prompt_tokens; done += d.Chunk()) {
    ids.clear();
    for (const int64_t id : prompt.subspan(done, std::min(d.Chunk(), d.prompt_tokens - done)))
      ids.insert(ids.end(), d.batch, id);
    KILN_RETURN_IF_ERROR(run(done, 1, phases.prefill));
  }
  phases.tokens = {ids[0]};
  for (int64_t step = 0; step < d.Steps(); ++step) {
    KILN_RETURN_IF_ERROR(
        run(d.prompt_tokens + step, 1 / static_cast<double>(d.Steps()), phases.step));
    phases.tokens.push_back(ids[0]);
  }
  phases.tokens.resize(d.new_tokens);
  phases.last_step = runner.record();
  return phases;
}

}  // namespace

double TotalOf(const Cycles& cycles) {
  return std::accumulate(cycles.begin(), cycles.end(), 0.0,
                         [](double sum, const auto& entry) { return sum + entry.second; });
}

absl::StatusOr<Phases> TimePhases(const Deployment& deployment, bool whole, Progress& progress) {
  Deployment d = deployment;
  if (!whole) d.config.layers = std::min(d.config.layers, kTimedLayers);
  Phases phases{.layers = d.config.layers};
  KILN_ASSIGN_OR_RETURN(phases.executable, CompileDecoder(d, 0, nullptr, progress));
  KILN_ASSIGN_OR_RETURN(const OpenedDevice device, Devices().Open(d.chip, {.threads = 1}));
  KILN_ASSIGN_OR_RETURN(Runner runner, Start(phases.executable, device));
  const auto run = [&](int64_t tokens, int64_t cached, double weight,
                       Cycles& cycles) -> absl::Status {
    // Distinct tokens, so that each row of the embeddings is fetched.
    std::vector<int64_t> ids(tokens * d.batch);
    for (int64_t i = 0; i < std::ssize(ids); ++i) ids[i] = i % d.config.vocabulary;
    runner.ResetState(cached);
    KILN_RETURN_IF_ERROR(
        runner.Run(DecoderInputs(d.config, ids, d.batch, cached), &progress).status());
    Count(runner, weight, deployment.config.layers - d.config.layers, cycles, phases);
    return ErrorOfHazards(runner.record().profile.hazards);
  };
  const int64_t full = d.prompt_tokens / d.Chunk();
  const std::vector<int64_t> chunks = ChunksToTime(full, d.Chunk(), whole);
  // The first and last chunks and the last step count for their memory, even if they are not timed.
  std::map<int64_t, double> weights = {{0, 0}, {full - 1, 0}};
  for (const int64_t chunk : chunks)
    weights[chunk] = static_cast<double>(full) / static_cast<double>(chunks.size());
  for (const auto& [chunk, weight] : weights)
    KILN_RETURN_IF_ERROR(run(d.Chunk(), chunk * d.Chunk(), weight, phases.prefill));
  const int64_t rest = d.prompt_tokens % d.Chunk();
  if (rest > 0) KILN_RETURN_IF_ERROR(run(rest, full * d.Chunk(), 1, phases.prefill));
  phases.chunks = std::ssize(chunks) + (rest > 0 ? 1 : 0);
  const std::vector<int64_t> steps = Samples(d.Steps(), whole ? d.Steps() : kTimedSteps);
  for (const int64_t step : steps)
    KILN_RETURN_IF_ERROR(
        run(1, d.prompt_tokens + step, 1 / static_cast<double>(steps.size()), phases.step));
  if (steps.back() < d.Steps() - 1)
    KILN_RETURN_IF_ERROR(run(1, d.CachedTokens() - 1, 0, phases.step));
  phases.steps = std::ssize(steps);
  phases.last_step = runner.record();
  return phases;
}

absl::StatusOr<Phases> Generate(const Deployment& d, const Checkpoint& checkpoint,
                                std::span<const int64_t> prompt, const DeviceOptions& options,
                                Progress& progress) {
  KILN_ASSIGN_OR_RETURN(const Devices::Linked linked,
                        Devices().OpenLinked(d.chip, static_cast<int>(d.chips), options));
  std::vector<exec::Executable> executables;
  for (int64_t chip = 0; chip < d.chips; ++chip) {
    KILN_ASSIGN_OR_RETURN(executables.emplace_back(),
                          CompileDecoder(d, chip, &checkpoint, progress));
  }
  std::vector<std::future<absl::StatusOr<Phases>>> running;
  running.reserve(d.chips);
  for (int64_t chip = 0; chip < d.chips; ++chip) {
    running.push_back(std::async(std::launch::async, [&, chip] {
      absl::Cleanup release = [&] { linked.links->Break(); };
      absl::StatusOr<Phases> phases =
          GenerateOn(d, std::move(executables[chip]), linked.chips[chip], prompt, progress);
      if (phases.ok()) std::move(release).Cancel();
      return phases;
    }));
  }
  // The first chip's result, or the error of a chip that did not merely follow another's.
  absl::StatusOr<Phases> result = running[0].get();
  for (int64_t chip = 1; chip < d.chips; ++chip) {
    const absl::Status status = running[chip].get().status();
    if (!status.ok() && (result.ok() || absl::IsAborted(result.status())))
      result = Annotate(status, absl::StrCat("chip ", chip));
  }
  return result;
}

}  // namespace kiln::api::llm
