// The public Kernel.
#include "kiln/kernel.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "api/chips.h"
#include "api/handles.h"
#include "api/kernel_errors.h"
#include "api/report/kernel_report.h"
#include "api/report/page/page.h"
#include "api/report/perfetto.h"
#include "api/tile_kernel.h"
#include "base/file.h"
#include "ir/tile/emit/emit.h"
#include "nlohmann/json.hpp"

namespace kiln {

using detail::Must;

struct detail::KernelState {
  api::TileKernel kernel;
};

void detail::CheckKernelRun(const absl::Status& status, const hal::Profile& profile,
                            bool allow_hazards) {
  std::string hazards;
  for (const hal::Hazard& hazard : profile.hazards)
    absl::StrAppend(&hazards, hazards.empty() ? "" : "\n",
                    api::ErrorOfHazards({&hazard, 1}).message());
  if (hazards.empty()) Must(status);
  if (!hazards.empty() && !allow_hazards) throw Error(hazards);
}

namespace {

api::TileKernel CompileKernel(const std::string& text, const KernelOptions& options) {
  std::map<std::string, int64_t> left = options.parameters;
  api::TileKernel kernel = Must(api::TileKernel::Compile(
      WithoutByteOrderMark(text), Must(api::ChipOf(options.target, options.target_overrides)),
      options.in_order, left));
  if (!left.empty())
    throw Error(absl::StrCat("the kernel has no const parameter \"", left.begin()->first, "\""));
  return kernel;
}

api::KernelSizes SizesOf(const KernelRunOptions& options) {
  return {options.fields, options.blocks, options.float_fields};
}

KernelRun Simulate(const api::TileKernel& kernel, const api::KernelCall& call,
                   const KernelRunOptions& options, const std::stop_token& stop) {
  const api::OpenedDevice device =
      detail::OpenDevice(kernel.chip(), {.threads = options.threads,
                                         .sanitize = options.sanitize,
                                         .max_cycles = options.max_cycles,
                                         .trace = options.trace,
                                         .via = options.via,
                                         .warm_l2 = options.warm_l2});
  Progress progress;
  const std::stop_callback on_stop(stop, [&] { progress.Stop(); });
  const api::KernelResult run = api::RunKernel(device, call, &progress);

  detail::CheckKernelRun(run.outputs.status(), run.profile, options.allow_hazards);

  const api::Json report =
      api::KernelReport(run.profile, run.outputs.ok(), call.blocks, kernel.chip());
  KernelRun result{.report = detail::ReportOf(run.profile, kernel.chip(), report)};
  if (run.outputs.ok() && !options.timing_only) {
    for (const ir::Tensor& output : *run.outputs)
      result.outputs.push_back(detail::NewTensor(runtime::LiveTensor::OnHost(output)));
  }
  if (run.profile.trace) {
    result.trace = api::PerfettoJson(run.profile, kernel.chip());
    result.page = api::KernelPage(kernel.name(), run.profile, call.blocks, kernel.chip(), report,
                                  options.sanitize, call.source);
  }
  return result;
}

}  // namespace

Kernel::Kernel(const std::string& text, const KernelOptions& options)
    : Handle(std::make_shared<detail::KernelState>(
          detail::KernelState{CompileKernel(text, options)})) {}

std::vector<TensorInfo> Kernel::inputs() const { return detail::InfoOf(state_->kernel.inputs()); }
std::vector<TensorInfo> Kernel::outputs() const { return detail::InfoOf(state_->kernel.outputs()); }
std::string Kernel::text() const { return state_->kernel.text(); }
std::vector<std::string> Kernel::warnings() const { return state_->kernel.warnings(); }

std::string Kernel::Emit() const {
  return Must(EmitAscendC(state_->kernel.program(), state_->kernel.chip())).source;
}

KernelRun Kernel::Run(const std::vector<Tensor>& inputs, const KernelRunOptions& options,
                      const std::stop_token& stop) const {
  const api::TileKernel& kernel = state_->kernel;
  std::vector<ir::Tensor> values;
  values.reserve(inputs.size());
  for (const Tensor& input : inputs) values.push_back(detail::OnHost(input));
  return Simulate(kernel,
                  Must(kernel.Bind(std::move(values), SizesOf(options),
                                   options.timing_only && !options.sanitize)),
                  options, stop);
}

KernelRun Kernel::Time(const KernelRunOptions& options, const std::stop_token& stop) const {
  KernelRunOptions timed = options;
  timed.timing_only = true;
  timed.sanitize = false;
  const auto zeros = [](const ir::TensorType& type, uint32_t) {
    return ir::Tensor::Allocate(type);
  };
  return Simulate(state_->kernel, Must(state_->kernel.BindMadeUp(zeros, SizesOf(options), true)),
                  timed, stop);
}

}  // namespace kiln
