#include "api/llm/llm.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/chips.h"
#include "api/llm/decoder.h"
#include "api/llm/phases.h"
#include "api/report/page/page.h"
#include "base/arithmetic.h"
#include "base/file.h"
#include "base/status.h"
#include "base/wrong_usage.h"
#include "nlohmann/json.hpp"

namespace kiln::api::llm {
namespace {

namespace fs = std::filesystem;

fs::path ConfigPathOf(const fs::path& model) {
  std::error_code ignored;
  return fs::is_directory(model, ignored) ? model / "config.json" : model;
}

fs::path FolderOf(const fs::path& model) { return fs::absolute(ConfigPathOf(model)).parent_path(); }

absl::Status ApplyChoices(const Request& request, Deployment& d) {
  const std::map<std::string, ir::DType> types = {{"keep", d.config.dtype},
                                                  {"fp32", ir::DType::kF32},
                                                  {"fp16", ir::DType::kF16},
                                                  {"bf16", ir::DType::kBF16}};
  if (!types.contains(request.precision))
    return Invalid("precision is \"", request.precision,
                   "\", but must be keep, fp32, fp16 or bf16");
  d.config.dtype = types.at(request.precision);
  const std::optional<WeightType> weights = EnumNamed<WeightType>(request.weights);
  if (!weights)
    return Invalid("weights is \"", request.weights, "\", but must be keep, int8 or int4");
  d.weights = *weights;
  constexpr int64_t kMostTokens = 1 << 22;
  for (const auto& [name, value, most] :
       {std::tuple<const char*, int64_t, int64_t>{"chips", d.chips, 64},
        {"batch", d.batch, 2048},
        {"prompt_tokens", d.prompt_tokens, kMostTokens},
        {"new_tokens", d.new_tokens, kMostTokens}}) {
    if (value < 1 || value > most)
      return Invalid(name, " must be from 1 to ", most, ", but is ", value);
  }
  if (request.device.sanitize && request.prompt_ids.empty())
    return Invalid("the sanitizer follows values, so it needs weights and prompt_ids");
  return absl::OkStatus();
}

absl::Status CheckSupported(const Deployment& d) {
  if (d.chips > d.chip.links + 1)
    return Unsupported(d.chip.name, " has links to ", d.chip.links,
                       " other chips, so a model can be cut for at most ", d.chip.links + 1);
  if (!CanCut(d.config, d.chips)) {
    std::vector<int64_t> counts;
    for (int64_t chips = 1; chips <= d.chip.links + 1; ++chips) {
      if (CanCut(d.config, chips)) counts.push_back(chips);
    }
    return Invalid(d.chips, " chips cannot share ", d.config.heads, " heads in ", d.config.kv_heads,
                   " groups evenly; these numbers can: ", absl::StrJoin(counts, ", "));
  }
  if (d.CachedTokens() > d.config.window)
    return Unsupported("\"sliding_window\": ", d.config.window,
                       " is not supported for a sequence of ", d.CachedTokens(),
                       " tokens, which is longer");
  if (d.weights != WeightType::kKeep && !d.chip.split_cores)
    return Unsupported("packed weights need the split cores that ", d.chip.name, " lacks");
  return d.chip.CheckCubeType(d.config.dtype);
}

absl::StatusOr<Deployment> DeploymentOf(const Request& request) {
  const fs::path path = ConfigPathOf(request.model);
  Deployment d{.chips = request.chips,
               .batch = request.batch,
               .prompt_tokens = request.prompt_ids.empty() ? request.prompt_tokens
                                                           : std::ssize(request.prompt_ids),
               .new_tokens = request.new_tokens};
  KILN_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  KILN_ASSIGN_OR_RETURN(d.config, Annotate(ParseConfig(text), path.string()));
  KILN_ASSIGN_OR_RETURN(d.chip, ChipOf(request.target, request.target_overrides));
  KILN_RETURN_IF_ERROR(AsWrongUsage(ApplyChoices(request, d)));
  KILN_RETURN_IF_ERROR(CheckSupported(d));
  for (const int64_t id : request.prompt_ids) {
    if (id < 0 || id >= d.config.vocabulary)
      return Invalid("the prompt has the id ", id, ", but the vocabulary has ", d.config.vocabulary,
                     " tokens");
  }
  return d;
}

Json LimitsOf(const Cycles& cycles) {
  std::vector<std::pair<std::string, double>> sorted(cycles.begin(), cycles.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  Json limits = Json::array();
  for (const auto& [cause, own] : sorted)
    limits.push_back({{"cause", cause}, {"share", own / TotalOf(cycles)}});
  return limits;
}

Json ReportOf(const Deployment& d, const Memory& memory, const Phases& phases) {
  const double step_us = TotalOf(phases.step) / d.chip.clock_mhz;
  const int64_t chunks = CeilDiv(d.prompt_tokens, d.Chunk());
  Json report = {
      {"target", d.chip.name},
      {"chips", d.chips},
      {"type", NameOf(d.config.dtype)},
      {"weights", NameOf(d.weights)},
      {"batch", d.batch},
      {"prompt_tokens", d.prompt_tokens},
      {"new_tokens", d.new_tokens},
      {"prefill_us", TotalOf(phases.prefill) / d.chip.clock_mhz},
      {"decode_us", step_us},
      {"tokens_per_second", static_cast<double>(d.batch) * 1e6 / step_us},
      {"memory",
       {{"total_bytes", memory.total()},
        {"weight_bytes", memory.weights},
        {"cache_bytes", memory.cache},
        {"activation_bytes", memory.activations},
        {"capacity_bytes", d.chip.dram_bytes}}},
      {"limits", {{"prefill", LimitsOf(phases.prefill)}, {"decode", LimitsOf(phases.step)}}},
      {"scaled_up",
       phases.layers < d.config.layers || phases.chunks < chunks || phases.steps < d.Steps()},
      {"simulated",
       {{"layers", phases.layers}, {"chunks", phases.chunks}, {"steps", phases.steps}}},
      {"output_copy_bytes", phases.last_step.output_copy_bytes}};
  if (!phases.tokens.empty()) report["token_ids"] = phases.tokens;
  return report;
}

std::string SummaryOf(const Deployment& d, const Json& report) {
  const auto phase = [&](const std::string& name) {
    std::vector<std::string> causes;
    for (const Json& limit : report["limits"][name]) {
      if (causes.empty() || limit["share"] >= 0.1)
        causes.push_back(absl::StrFormat("%s (%.0f%%)", limit["cause"].get<std::string>(),
                                         100 * limit["share"].get<double>()));
    }
    return absl::StrFormat("%.2f ms, limited by %s\n", report[name + "_us"].get<double>() / 1000,
                           absl::StrJoin(causes, ", "));
  };
  const auto gib = [&](const char* key) { return report["memory"][key].get<double>() / 0x1p30; };
  std::string text = absl::StrCat(
      absl::StrFormat("%d layers in %s%s on %d x %s: batch %d, %d prompt tokens, %d new\n",
                      d.config.layers, NameOf(d.config.dtype),
                      d.weights == WeightType::kKeep
                          ? ""
                          : absl::StrCat(" with ", NameOf(d.weights), " weights"),
                      d.chips, d.chip.name, d.batch, d.prompt_tokens, d.new_tokens),
      "First token:       ", phase("prefill"), "Each later token:  ", phase("decode"),
      absl::StrFormat("Tokens a second:   %.1f\n", report["tokens_per_second"].get<double>()),
      absl::StrFormat(
          "Memory of a chip:  %.2f of %.2f GiB: weights %.2f, cache %.2f, activations %.2f\n",
          gib("total_bytes"), gib("capacity_bytes"), gib("weight_bytes"), gib("cache_bytes"),
          gib("activation_bytes")));
  if (report.contains("token_ids"))
    absl::StrAppend(&text, "New tokens:        ",
                    absl::StrJoin(report["token_ids"].get<std::vector<int64_t>>(), ","), "\n");
  if (report["scaled_up"].get<bool>()) {
    const Json& timed = report["simulated"];
    absl::StrAppendFormat(&text,
                          "Scaled up from %d layers, %d of the prompt's chunks and %d steps; "
                          "--whole simulates all.\n",
                          timed["layers"].get<int64_t>(), timed["chunks"].get<int64_t>(),
                          timed["steps"].get<int64_t>());
  }
  return text;
}

}  // namespace

absl::StatusOr<Result> Run(const Request& request, Progress& progress) {
  KILN_ASSIGN_OR_RETURN(const Deployment d, DeploymentOf(request));
  KILN_ASSIGN_OR_RETURN(Memory memory, MemoryOf(d));
  // Until a run shows them, the activations count as a few of a chunk's widest tensors.
  memory.activations = 4 * d.batch * d.Chunk() *
                       std::max(d.config.hidden, d.config.intermediate / d.chips) *
                       SizeOf(d.config.dtype);
  if (memory.weights + memory.cache > d.chip.dram_bytes) return CheckFits(d, memory);
  Phases phases;
  if (request.prompt_ids.empty()) {
    KILN_ASSIGN_OR_RETURN(phases, TimePhases(d, request.whole, progress));
  } else {
    KILN_ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(FolderOf(request.model)));
    KILN_ASSIGN_OR_RETURN(phases,
                          Generate(d, checkpoint, request.prompt_ids, request.device, progress));
  }
  memory.activations = phases.activation_bytes;
  KILN_RETURN_IF_ERROR(CheckFits(d, memory));
  const Json report = ReportOf(d, memory, phases);
  Result result{JsonText(report), SummaryOf(d, report)};
  if (request.wants_page) {
    const std::string title =
        absl::StrCat(FolderOf(request.model).filename().string(), ": a step of ", phases.layers,
                     " of its ", d.config.layers, " layers, on one chip");
    result.page =
        ModelPage(title, phases.executable, phases.last_step,
                  RunReport(phases.executable, phases.last_step), request.device.sanitize);
  }
  return result;
}

std::vector<fs::path> FilesReadFor(const fs::path& model) {
  std::vector<fs::path> files = CheckpointFiles(FolderOf(model)).value_or(std::vector<fs::path>());
  files.push_back(ConfigPathOf(model));
  files.push_back(FolderOf(model) / "model.safetensors.index.json");
  return files;
}

}  // namespace kiln::api::llm
