#include "runtime/session.h"

#include <utility>

#include "base/status.h"
#include "ir/storage.h"

namespace kiln::runtime {

using exec::Space;

Session::Session(std::shared_ptr<const Model> model, SessionOptions options)
    : model_(std::move(model)), options_(options) {
  for (const exec::Executable& gear : model_->gears()) {
    demands_.push_back(options.timing_only ? TimingDemand(gear) : FullDemand(gear));
  }
}

absl::StatusOr<std::unique_ptr<Session>> Session::Create(std::shared_ptr<const Model> model,
                                                         SessionOptions options) {
  std::unique_ptr<Session> session(new Session(std::move(model), options));
  KILN_RETURN_IF_ERROR(session->AllocateBuffers());
  KILN_RETURN_IF_ERROR(session->CreateStreams());
  return session;
}

absl::Status Session::AllocateBuffers() {
  const EnumArray<Space, std::vector<int64_t>> sizes = exec::SharedBufferSizes(model_->gears());
  hal::Device& device = model_->device();
  for (const Space space : AllOf<Space>()) {
    for (const int64_t size : sizes[space]) {
      std::shared_ptr<hal::Buffer>& buffer = buffers_[space].emplace_back();
      const int64_t bytes = space == Space::kArena ? size : exec::PaddedBytes(device.chip(), size);
      if (bytes == 0) continue;
      KILN_ASSIGN_OR_RETURN(buffer, device.Allocate(bytes));
    }
  }
  return absl::OkStatus();
}

absl::Status Session::CreateStreams() {
  KILN_ASSIGN_OR_RETURN(context_, model_->device().CreateContext());
  for (const exec::Executable& gear : model_->gears()) {
    while (std::ssize(streams_) < gear.streams) {
      KILN_ASSIGN_OR_RETURN(streams_.emplace_back(), context_->CreateStream());
      KILN_ASSIGN_OR_RETURN(marks_.emplace_back(), context_->CreateEvent());
    }
    while (std::ssize(events_) < gear.events) {
      KILN_ASSIGN_OR_RETURN(events_.emplace_back(), context_->CreateEvent());
    }
  }
  return absl::OkStatus();
}

hal::BufferView Session::ViewOf(const exec::Place& place, const ir::TensorType& type) const {
  const int64_t bytes = ir::StorageBytes(type);
  if (bytes == 0) return {};
  const auto& buffers =
      place.space == Space::kConstant ? model_->loaded(gear_).constants : buffers_[place.space];
  return {buffers[place.index], place.offset, bytes};
}

hal::BufferView Session::ViewOf(exec::ValueId id) const {
  const exec::Value& value = executable()[id];
  return ViewOf(value.place, value.type);
}

hal::TensorBinding Session::BindingOf(exec::ValueId id) const {
  const exec::Value& value = executable()[id];
  hal::TensorBinding binding{.type = value.type, .view = ViewOf(id)};
  if (value.place.space == Space::kArena) binding.tenant = value.root;
  return binding;
}

hal::Launch Session::Bind(const exec::Launch& launch, size_t step) const {
  const exec::Executable& executable = this->executable();
  hal::Launch bound{.name = launch.name,
                    .kernel = model_->loaded(gear_).kernels[step],
                    .needs_values = demands_[gear_].steps[step]};
  bound.inputs.resize(launch.inputs.size());
  for (size_t i = 0; i < launch.inputs.size(); ++i) {
    const exec::ValueId id = launch.inputs[i];
    if (id == exec::ValueId::kAbsent) continue;
    bound.inputs[i] = launch.op->IsHostInput(i)
                          ? hal::TensorBinding{.type = executable[id].type,
                                               .host_value = exec::HostValue(executable, id)}
                          : BindingOf(id);
  }
  for (const exec::ValueId id : launch.outputs) bound.outputs.push_back(BindingOf(id));
  if (launch.workspace != exec::ValueId::kAbsent) bound.workspace = ViewOf(launch.workspace);
  if (launch.tile_call) {
    bound.blocks = launch.tile_call->blocks;
    bound.tiling_data = launch.tile_call->tiling_data;
  }
  return bound;
}

absl::Status Session::QueueStep(size_t index) {
  struct Queuer {
    absl::Status operator()(const exec::Launch& launch) const {
      return stream.Enqueue(session.Bind(launch, index));
    }
    absl::Status operator()(const exec::Copy& copy) const {
      return stream.Copy(session.ViewOf(copy.source), session.ViewOf(copy.target));
    }
    absl::Status operator()(const exec::Record& record) const {
      return stream.Record(*session.events_[record.event]);
    }
    absl::Status operator()(const exec::Wait& wait) const {
      return stream.Wait(*session.events_[wait.event]);
    }

    const Session& session;
    hal::Stream& stream;
    size_t index;
  };
  const exec::Step& step = executable().steps[index];
  return std::visit(Queuer{*this, *streams_[step.stream], index}, step.action);
}

absl::Status Session::QueueRun(std::span<const ir::Tensor> inputs, std::span<ir::Tensor> outputs) {
  hal::Stream& first = *streams_[0];
  for (int32_t i = 0; i < std::ssize(inputs); ++i) {
    if (!demands_[gear_].inputs[i] || inputs[i].bytes().empty()) continue;
    KILN_RETURN_IF_ERROR(
        first.Upload(inputs[i].bytes(), ViewOf({Space::kInput, i}, inputs[i].type())));
  }
  if (streams_.size() > 1) KILN_RETURN_IF_ERROR(first.Record(*marks_[0]));
  for (size_t i = 1; i < streams_.size(); ++i) KILN_RETURN_IF_ERROR(streams_[i]->Wait(*marks_[0]));

  for (size_t i = 0; i < executable().steps.size(); ++i) KILN_RETURN_IF_ERROR(QueueStep(i));

  for (size_t i = 1; i < streams_.size(); ++i) {
    KILN_RETURN_IF_ERROR(streams_[i]->Record(*marks_[i]));
    KILN_RETURN_IF_ERROR(first.Wait(*marks_[i]));
  }
  for (int32_t i = 0; i < std::ssize(outputs); ++i) {
    if (outputs[i].bytes().empty()) continue;
    KILN_RETURN_IF_ERROR(
        first.Download(ViewOf({Space::kOutput, i}, outputs[i].type()), outputs[i].mutable_bytes()));
  }
  return absl::OkStatus();
}

absl::Status Session::WaitFor(hal::Stream& stream) {
  ++host_waits_;
  return stream.Synchronize();
}

absl::StatusOr<std::vector<ir::Tensor>> Session::Run(std::span<const ir::Tensor> inputs) {
  profile_ = {};
  host_waits_ = 0;
  KILN_ASSIGN_OR_RETURN(gear_, exec::PickGear(model_->gears(), inputs));
  std::vector<ir::Tensor> outputs;
  if (!options_.timing_only) {
    for (const exec::Port& port : executable().outputs) {
      KILN_ASSIGN_OR_RETURN(ir::Tensor output, ir::Tensor::Allocate(port.type));
      outputs.push_back(std::move(output));
    }
  }

  context_->BeginProfile();
  absl::Status status = QueueRun(inputs, outputs);
  // The first stream ends after all others, unless queueing broke off. Either way nothing may be
  // left that refers to the host's tensors.
  const size_t unjoined = status.ok() ? 1 : streams_.size();
  for (size_t i = 0; i < unjoined; ++i) status.Update(WaitFor(*streams_[i]));
  profile_ = context_->EndProfile();
  KILN_RETURN_IF_ERROR(status);
  return outputs;
}

}  // namespace kiln::runtime
