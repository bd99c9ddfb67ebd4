// The public Model and Session.

#include <algorithm>
#include <functional>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>

#include "api/handles.h"
#include "api/report/page/page.h"
#include "api/report/perfetto.h"
#include "api/report/report.h"
#include "base/fork.h"
#include "base/status.h"
#include "ir/exec/gears.h"
#include "ir/storage.h"

namespace kiln {

using detail::Access;
using detail::Must;
using runtime::LiveTensor;

struct detail::ModelState {
  Device device;
  api::LoadedModel model;
};

struct detail::SessionState {
  // What a run changes.
  struct Current {
    explicit Current(api::Runner made) : runner(std::move(made)) {}

    const api::RunRecord& record() const {
      static const api::RunRecord kNone;
      return started ? runner.record() : kNone;
    }

    std::mutex mutex;
    api::Runner runner;
    bool started = false;  // Whether the last call of Run came as far as the runner.
  };

  std::shared_ptr<Current> GetCurrent() {
    return current.Get([&] {
      return std::make_shared<Current>(Must(api::Runner::Create(
          model->model, {.timing_only = options.timing_only, .seed = options.seed})));
    });
  }

  std::shared_ptr<ModelState> model;
  SessionOptions options;
  PerProcess<Current, Inheritance::kWhenIdle> current;
};

std::vector<const Tensor*> detail::MatchPorts(std::span<const exec::Port> ports,
                                              const Tensors& tensors, const char* side) {
  std::vector<const Tensor*> matched(ports.size());
  for (const auto& [name, tensor] : tensors)
    matched[Must(exec::FindPort(ports, name, side))] = &tensor;
  return matched;
}

Report detail::ReportOf(const hal::Profile& profile, const tile::Chip& chip,
                        const api::Json& json) {
  Report report{.cycles = profile.cycles,
                .time_us = chip.Microseconds(profile.cycles),
                .json = api::JsonText(json)};
  for (const hal::Hazard& hazard : profile.hazards)
    report.hazards.push_back({hazard.kind, hazard.message});
  return report;
}

namespace {

// As MatchPorts, for tensors that are on the host or on this device.
std::vector<const Tensor*> Match(std::span<const exec::Port> ports, const Tensors& tensors,
                                 const char* side, const Device& device) {
  std::vector<const Tensor*> matched = detail::MatchPorts(ports, tensors, side);
  for (const auto& [name, tensor] : tensors) {
    if (tensor.on_device() && Access::Of(tensor)->device != Access::Of(device))
      Must(Invalid(side, " \"", name, "\" is on another device"));
  }
  return matched;
}

bool Overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  const std::less<> before;
  return !a.empty() && !b.empty() && before(a.data(), b.data() + b.size()) &&
         before(b.data(), a.data() + a.size());
}

runtime::OutputBuffer BufferFor(const exec::Port& port, const Tensor* tensor,
                                std::span<const LiveTensor> inputs) {
  if (tensor == nullptr) return runtime::SessionBuffer();
  const LiveTensor& live = Access::Of(*tensor)->live;
  if (live.type.dtype != port.type.dtype)
    Must(Invalid("output \"", port.name, "\" is ", ToString(port.type), ", but is bound to ",
                 ToString(live.type)));
  const auto shares = [&](const LiveTensor& input) {
    if (tensor->on_device())
      return input.view().size > 0 && input.view().buffer == live.view().buffer;
    return input.host && Overlap(input.host->bytes(), tensor->bytes());
  };
  if (std::ranges::any_of(inputs, shares))
    Must(Invalid("output \"", port.name, "\" is bound to an input's memory"));
  if (tensor->on_device()) return live.view();
  return tensor->bytes();
}

// The start of the caller's tensor, under the type that the run gave.
Tensor Delivered(const std::string& name, const Tensor& bound, const ir::TensorType& type) {
  LiveTensor live = Access::Of(bound)->live;
  const int64_t bytes = ir::StorageBytes(type);
  if (bytes > ir::StorageBytes(live.type))
    Must(Invalid("output \"", name, "\" is ", ToString(type), ", which does not fit in ",
                 ToString(live.type)));
  live.type = type;
  if (live.device) live.device->size = bytes;
  if (live.host) live.host = ir::Tensor::Wrap(type, {Access::Of(bound), bound.bytes().data()});
  return detail::NewTensor(std::move(live), Access::Of(bound)->device);
}

}  // namespace

Model::Model(const CompiledModel& compiled, const Device& device)
    : Handle(std::make_shared<detail::ModelState>(detail::ModelState{
          device, Must(api::LoadedModel::Load(*Access::Of(compiled), *Access::Of(device)))})) {}

Device Model::device() const { return state_->device; }

Session::Session(const Model& model, const SessionOptions& options)
    : Handle(std::make_shared<detail::SessionState>()) {
  state_->model = Access::Of(model);
  state_->options = options;
  state_->options.timing_only |= state_->model->model.executable().no_weights;
  state_->GetCurrent();
}

Tensors Session::Run(const Tensors& inputs, const Tensors& into,
                     const std::stop_token& stop) const {
  const exec::HostProgram& host = state_->model->model.executable().host;
  const Device& device = state_->model->device;
  const auto current = state_->GetCurrent();
  const std::lock_guard lock(current->mutex);
  current->started = false;
  std::vector<LiveTensor> live;
  for (const Tensor* input : Match(host.inputs, inputs, "input", device)) {
    if (input == nullptr)
      Must(Invalid("input \"", host.inputs[live.size()].name, "\" is missing"));
    else
      live.push_back(Access::Of(*input)->live);
  }
  if (state_->options.timing_only && !into.empty())
    throw Error("timing_only computes no outputs to bind");
  const std::vector<const Tensor*> bound = Match(host.outputs, into, "output", device);
  std::vector<runtime::OutputBuffer> buffers(bound.size());
  for (size_t i = 0; i < bound.size(); ++i) buffers[i] = BufferFor(host.outputs[i], bound[i], live);

  Progress progress;
  const std::stop_callback on_stop(stop, [&] { progress.Stop(); });
  current->started = true;
  absl::StatusOr<std::vector<LiveTensor>> run = current->runner.RunBound(live, buffers, &progress);
  Must(api::ErrorOfHazards(current->record().profile.hazards));
  const std::vector<LiveTensor> results = Must(std::move(run));

  Tensors outputs;
  for (size_t i = 0; i < results.size() && !state_->options.timing_only; ++i) {
    const std::string& name = host.outputs[i].name;
    outputs.insert_or_assign(name, bound[i] != nullptr ? Delivered(name, *bound[i], results[i].type)
                                                       : detail::NewTensor(results[i]));
  }
  return outputs;
}

void Session::ResetState() const {
  const auto current = state_->GetCurrent();
  const std::lock_guard lock(current->mutex);
  current->runner.ResetState();
}

Report Session::report() const {
  const auto current = state_->GetCurrent();
  const std::lock_guard lock(current->mutex);
  const exec::Executable& executable = current->runner.executable();
  const api::RunRecord& run = current->record();
  return detail::ReportOf(run.profile, executable.chip, api::RunReport(executable, run));
}

std::string Session::Trace() const {
  if (!state_->model->model.device().options.trace)
    throw Error("a trace needs a device that was opened with the option trace");
  const auto current = state_->GetCurrent();
  const std::lock_guard lock(current->mutex);
  const hal::Profile& profile = current->record().profile;
  if (!profile.trace) throw Error("there is no trace, as the last run did not start");
  return api::PerfettoJson(profile, current->runner.executable().chip);
}

std::string Session::Page(const std::string& title) const {
  const auto current = state_->GetCurrent();
  const std::lock_guard lock(current->mutex);
  if (!current->started) throw Error("there is no page, as the last run did not start");
  const exec::Executable& executable = current->runner.executable();
  const api::RunRecord& run = current->record();
  return api::ModelPage(title, executable, run, api::RunReport(executable, run),
                        state_->model->model.device().options.sanitize);
}

}  // namespace kiln
