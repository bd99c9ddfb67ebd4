#include "api/advice.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "api/runner.h"
#include "base/status.h"

namespace kiln::api {
namespace {

constexpr double kLeastSaving = 0.05;
constexpr int kStreams = 4;

absl::StatusOr<double> TimeOf(Compilation compilation, const std::filesystem::path& model,
                              std::span<const ir::Tensor> inputs, int threads, bool warm_l2,
                              Progress& progress) {
  compilation.settings.lowering.dump_directory.clear();
  KILN_ASSIGN_OR_RETURN(ModelSource source, compilation.Load(model));
  KILN_RETURN_IF_ERROR(source.SpecialiseFor(inputs));
  KILN_ASSIGN_OR_RETURN(Compiled compiled,
                        compilation.Compile(std::move(source), &progress, nullptr));
  Devices devices;
  KILN_ASSIGN_OR_RETURN(
      const OpenedDevice device,
      devices.Open(compiled.executable.chip, {.threads = threads, .warm_l2 = warm_l2}));
  KILN_ASSIGN_OR_RETURN(const LoadedModel loaded, LoadedModel::Load(std::move(compiled), device));
  KILN_ASSIGN_OR_RETURN(Runner runner, Runner::Create(loaded, {.timing_only = true}));
  KILN_RETURN_IF_ERROR(runner.Run(inputs, &progress).status());
  KILN_RETURN_IF_ERROR(ErrorOfHazards(runner.record().profile.hazards));
  return loaded.executable().chip.Microseconds(runner.record().profile.cycles);
}

bool LeavesSizesOpen(const InputShapes& shapes) {
  const auto is_open = [](const InputShape& input) {
    return !std::ranges::all_of(input.shape, ir::IsKnown);
  };
  return shapes.gears.groups.empty() &&
         (std::ranges::any_of(shapes.listed, is_open) ||
          !std::ranges::all_of(shapes.dims, ir::IsKnown, &NamedSizes::value_type::second));
}

}  // namespace

std::vector<Advice> AdviceFor(const Compilation& compilation, const std::filesystem::path& model,
                              std::span<const ir::Tensor> inputs, double time_us, int threads,
                              bool warm_l2, Progress& progress) {
  std::vector<Advice> advice;
  const auto consider = [&](std::string flag, std::string price, const auto& change) {
    Compilation changed = compilation;
    change(changed.settings);
    const absl::StatusOr<double> time =
        TimeOf(std::move(changed), model, inputs, threads, warm_l2, progress);
    if (time.ok() && *time < (1 - kLeastSaving) * time_us)
      advice.push_back({std::move(flag), *time, 1 - *time / time_us, std::move(price)});
  };
  const CompileSettings& given = compilation.settings;
  if (given.lowering.streams == 1) {
    consider(absl::StrCat("--streams=", kStreams), "the arena may grow",
             [](CompileSettings& settings) { settings.lowering.streams = kStreams; });
  }
  if (given.lowering.graph.precision == lowering::Precision::kKeep) {
    consider("--precision=fp16", "it rounds more, so check with --compare",
             [](CompileSettings& settings) {
               settings.lowering.graph.precision = lowering::Precision::kFp16;
             });
  }
  if (LeavesSizesOpen(given.shapes)) {
    consider("--input_shape with this run's sizes", "other sizes then need gears",
             [](CompileSettings& settings) { settings.shapes = {}; });
  }
  std::ranges::stable_sort(advice, std::greater(), &Advice::saving);
  return advice;
}

}  // namespace kiln::api
