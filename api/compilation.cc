#include "api/compilation.h"

#include <string>
#include <utility>

#include "api/chips.h"
#include "api/compiler_extensions.h"
#include "api/devices.h"
#include "api/name_list.h"
#include "base/status.h"
#include "base/wrong_usage.h"
#include "hal/overflow.h"
#include "lowering/overflow_cure.h"

namespace kiln::api {
namespace {

// It reads the model again, so that a run without an overflow need not hold the source's weights.
absl::StatusOr<std::string> OverflowAdvice(const Compilation& compilation,
                                           const std::filesystem::path& model,
                                           std::span<const ir::Tensor> inputs,
                                           const std::string& message) {
  const lowering::CompileOptions& options = compilation.settings.lowering;
  KILN_ASSIGN_OR_RETURN(ModelSource source, compilation.Load(model));
  KILN_RETURN_IF_ERROR(source.SpecialiseFor(inputs));
  KILN_ASSIGN_OR_RETURN(ir::Graph graph, std::move(source).ToGraph());
  KILN_ASSIGN_OR_RETURN(const std::vector<std::string> nodes,
                        lowering::NodesThatOverflow(std::move(graph), inputs, options));
  if (nodes.empty()) return Invalid("no value of the reference is too large");
  std::vector<std::string> kept = options.graph.keep_dtype;
  kept.insert(kept.end(), nodes.begin(), nodes.end());
  return message.starts_with(hal::kInfinityReaches) ? hal::InfinityIn(nodes.front(), kept)
                                                    : hal::OverflowIn(nodes.front(), kept);
}

}  // namespace

absl::StatusOr<Compilation> Compilation::Of(const CompileOptions& options, Plugins plugins) {
  Compilation result{std::move(plugins)};
  for (const Option& option : Options()) {
    if (option.apply != nullptr)
      KILN_RETURN_IF_ERROR(AsWrongUsage(option.apply(options, result.settings)));
  }
  lowering::CompileOptions& lowered = result.settings.lowering;
  KILN_ASSIGN_OR_RETURN(lowered.graph.keep_dtype,
                        Annotate(ReadNameList(options.keep_dtype), "--keep_dtype"));
  KILN_ASSIGN_OR_RETURN(lowered.extensions, CompilerExtensions(*result.plugins));
  KILN_ASSIGN_OR_RETURN(lowered.chip, ChipOf(options.target, options.target_overrides));
  return result;
}

absl::StatusOr<ModelSource> Compilation::Load(const std::filesystem::path& model) const {
  KILN_ASSIGN_OR_RETURN(
      ModelSource source,
      ModelSource::Load(model, settings.shapes, plugins->ops(), settings.lowering.no_weights));
  KILN_RETURN_IF_ERROR(source.HideState(settings.lowering.state));
  KILN_RETURN_IF_ERROR(source.AddOutputs(settings.extra_outputs));
  return source;
}

absl::StatusOr<Compiled> Compilation::Compile(ModelSource source, Progress* progress,
                                              std::vector<lowering::PassTime>* times) const {
  lowering::CompileOptions options = settings.lowering;
  options.progress = progress;
  options.times = times;
  Compiled compiled{plugins};
  KILN_ASSIGN_OR_RETURN(compiled.executable, std::move(source).Compile(options));
  return compiled;
}

void Compilation::CompleteOverflowAdvice(const std::filesystem::path& model,
                                         std::span<const ir::Tensor> inputs,
                                         std::vector<hal::Hazard>& hazards) const {
  for (hal::Hazard& hazard : hazards) {
    if (hazard.kind == "overflow")
      hazard.message =
          OverflowAdvice(*this, model, inputs, hazard.message).value_or(hazard.message);
  }
}

std::vector<std::filesystem::path> FilesReadFor(const std::filesystem::path& model,
                                                const CompileOptions& options) {
  std::vector<std::filesystem::path> files = FilesOfModel(model);
  for (const std::filesystem::path& file : FilesOfNameList(options.keep_dtype))
    files.push_back(file);
  files.insert(files.end(), options.plugins.begin(), options.plugins.end());
  if (tile::FindBuiltinChip(options.target) == nullptr) files.emplace_back(options.target);
  return files;
}

}  // namespace kiln::api
