#include "runtime/session.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "base/status.h"
#include "ir/exec/gears.h"
#include "runtime/host_interpreter.h"

namespace kiln::runtime {

std::vector<LiveTensor> OnHost(std::span<const ir::Tensor> tensors) {
  std::vector<LiveTensor> live(tensors.size());
  std::ranges::transform(tensors, live.begin(), LiveTensor::OnHost);
  return live;
}

Session::Session(std::shared_ptr<const Model> model, SessionOptions options, Queues queues)
    : model_(std::move(model)),
      options_(std::move(options)),
      demand_((options_.timing_only ? TimingDemand : FullDemand)(model_->executable())),
      memory_{CachingAllocator(model_->device()),
              std::vector<GrowingBuffer>(model_->executable().host.inputs.size()),
              std::vector<GrowingBuffer>(model_->executable().host.outputs.size())},
      queues_(std::move(queues)) {}

absl::StatusOr<std::unique_ptr<Session>> Session::Create(std::shared_ptr<const Model> model,
                                                         SessionOptions options) {
  if (model->executable().no_weights && !options.timing_only)
    return Invalid("a model without weights can only be timed, and has no values to check");
  KILN_ASSIGN_OR_RETURN(Queues queues, Queues::Create(*model));
  return std::unique_ptr<Session>(
      new Session(std::move(model), std::move(options), std::move(queues)));
}

absl::Status Session::Execute(
    std::span<const LiveTensor> inputs, std::span<const OutputBuffer> buffers,
    absl::FunctionRef<absl::Status(const std::vector<Delivery>&)> finish) {
  const exec::HostProgram& host = model_->executable().host;
  record_ = {.inputs = host.inputs, .outputs = host.outputs};
  record_.warm_l2 = options_.cache && options_.cache->kept;
  if (options_.keep_results) record_.results.emplace();
  std::vector<ir::TensorType> types(inputs.size());
  std::ranges::transform(inputs, types.begin(), &LiveTensor::type);
  KILN_ASSIGN_OR_RETURN(record_.gear, exec::PickGear(host, types));
  for (size_t i = 0; i < inputs.size(); ++i) record_.inputs[i].type = types[i];
  if (buffers.size() != host.outputs.size())
    return Invalid("the model has ", host.outputs.size(), " outputs, but was given ",
                   buffers.size(), " buffers");
  KILN_RETURN_IF_ERROR(CheckApart(buffers));

  RunMemory memory(*model_, queues_, memory_, buffers, record_);
  queues_.context().BeginProfile();
  if (options_.cache) queues_.context().AssumeCache(*options_.cache);
  absl::Status status =
      RunHostProgram(*model_, demand_, inputs, queues_, memory, keys_, states_, record_);
  if (status.ok()) status = finish(memory.deliveries());
  // Either way nothing may be left that refers to the host's memory.
  status.Update(status.ok() ? queues_.first().Synchronize() : queues_.SynchronizeAll());
  states_.EndRun(status.ok());
  if (status.ok()) fresh_rows_.reset();
  // A failure drops queued work, which may have been to install a context.
  if (!status.ok()) memory_.contexts.clear();
  const std::vector<hal::Hazard> on_host = std::move(record_.profile.hazards);
  record_.profile = queues_.context().EndProfile();
  record_.profile.hazards.insert(record_.profile.hazards.end(), on_host.begin(), on_host.end());
  record_.host_syncs += record_.profile.host_syncs;
  record_.cached_bytes = memory_.allocator.bytes();
  return status;
}

absl::Status Session::WarmUp(std::span<const LiveTensor> inputs) {
  const std::optional<int64_t> rows = fresh_rows_;
  if (!rows && !model_->executable().host.states.empty()) return absl::OkStatus();
  const RandomKeys keys = keys_;
  KILN_RETURN_IF_ERROR(Execute(inputs, std::vector<OutputBuffer>(memory_.outputs.size()),
                               [](const std::vector<Delivery>&) { return absl::OkStatus(); }));
  keys_ = keys;
  ResetState(rows.value_or(0));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<LiveTensor>> Session::RunBound(std::span<const LiveTensor> inputs,
                                                          std::span<const OutputBuffer> buffers) {
  std::vector<LiveTensor> outputs;
  const auto download = [&](const std::vector<Delivery>& deliveries) -> absl::Status {
    for (size_t i = 0; i < deliveries.size(); ++i) {
      LiveTensor& output = outputs.emplace_back(LiveTensor{deliveries[i].type});
      if (options_.timing_only || !std::holds_alternative<SessionBuffer>(buffers[i])) continue;
      KILN_ASSIGN_OR_RETURN(ir::Tensor host, ir::Tensor::Allocate(output.type));
      const std::span<std::byte> target = output.host.emplace(std::move(host)).mutable_bytes();
      if (!target.empty())
        KILN_RETURN_IF_ERROR(
            queues_.first().Download(std::get<hal::BufferView>(deliveries[i].place), target));
    }
    return absl::OkStatus();
  };
  if (options_.cache && options_.cache->kept) KILN_RETURN_IF_ERROR(WarmUp(inputs));
  KILN_RETURN_IF_ERROR(Execute(inputs, buffers, download));
  return outputs;
}

absl::StatusOr<std::vector<ir::Tensor>> Session::Run(std::span<const ir::Tensor> inputs) {
  KILN_ASSIGN_OR_RETURN(
      const std::vector<LiveTensor> live,
      RunBound(OnHost(inputs), std::vector<OutputBuffer>(memory_.outputs.size())));
  std::vector<ir::Tensor> outputs;
  for (const LiveTensor& output : live) {
    if (output.host) outputs.push_back(*output.host);
  }
  return outputs;
}

}  // namespace kiln::runtime
