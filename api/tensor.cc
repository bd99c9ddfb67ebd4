// The public Tensor and Device.
#include <cstdint>
#include <memory>
#include <mutex>

#include "api/devices.h"
#include "api/handles.h"
#include "base/status.h"
#include "ir/storage.h"

namespace kiln {

using detail::Access;
using detail::Must;
using runtime::LiveTensor;

static_assert(static_cast<int>(DataType::kF8E8M0) + 1 == kEnumCount<ir::DType>);

ir::TensorType detail::TypeOf(DataType type, const Shape& shape) {
  ir::TensorType result{static_cast<ir::DType>(type), ir::Dims(shape.begin(), shape.end())};
  if (!result.is_static()) throw Error("a tensor cannot have a negative size");
  Must(ir::CheckType(result));
  return result;
}

std::shared_ptr<detail::DeviceState::Copier> detail::DeviceState::GetCopier() {
  return copier.Get([&] {
    auto made = std::make_shared<Copier>();
    made->context = Must(device->CreateContext());
    made->stream = Must(made->context->CreateStream());
    return made;
  });
}

Tensor::Tensor(DataType type, const Shape& shape)
    : Tensor(detail::NewTensor(
          LiveTensor::OnHost(Must(ir::Tensor::Allocate(detail::TypeOf(type, shape)))))) {}

Tensor Tensor::Borrow(DataType type, const Shape& shape, std::span<std::byte> bytes) {
  const ir::TensorType full = detail::TypeOf(type, shape);
  if (std::ssize(bytes) != ir::StorageBytes(full))
    Must(Invalid(ToString(full), " needs ", ir::StorageBytes(full), " bytes, but was given ",
                 bytes.size()));
  if (reinterpret_cast<intptr_t>(bytes.data()) % ir::SizeOf(full.dtype) != 0)
    Must(Invalid("the memory is not aligned for ", NameOf(full.dtype)));
  return detail::NewTensor(
      LiveTensor::OnHost(ir::Tensor::Wrap(full, {std::shared_ptr<void>(), bytes.data()})));
}

DataType Tensor::type() const { return static_cast<DataType>(state_->live.type.dtype); }
Shape Tensor::shape() const {
  return {state_->live.type.shape.begin(), state_->live.type.shape.end()};
}
bool Tensor::on_device() const { return state_->device != nullptr; }

std::span<std::byte> Tensor::bytes() const {
  std::optional<ir::Tensor>& host = state_->live.host;
  if (!host) throw Error("the tensor is on a device; ToHost gives a copy");
  return host->mutable_bytes();
}

std::span<std::byte> Tensor::BytesOfType(DataType wanted) const {
  if (wanted != type())
    Must(Invalid("the tensor is ", ToString(state_->live.type), ", not ",
                 NameOf(static_cast<ir::DType>(wanted))));
  return bytes();
}

Tensor Tensor::ToHost() const {
  if (!on_device()) return *this;
  Tensor copy(type(), shape());
  if (copy.bytes().empty()) return copy;
  const auto copier = state_->device->GetCopier();
  const std::lock_guard lock(copier->mutex);
  Must(copier->stream->Download(state_->live.view(), copy.bytes()));
  Must(copier->stream->Synchronize());
  return copy;
}

ir::Tensor detail::OnHost(const Tensor& tensor) { return *Access::Of(tensor.ToHost())->live.host; }

namespace {

struct ProcessDevices {
  static ProcessDevices& Get() {
    static auto* const own = new ProcessDevices;
    return *own;
  }

  std::mutex mutex;
  api::Devices devices;
};

}  // namespace

api::OpenedDevice detail::OpenDevice(const tile::Chip& chip, const DeviceOptions& options) {
  // A simulator needs neither CANN nor this lock, which a forked child may find taken.
  ProcessDevices& all = ProcessDevices::Get();
  std::unique_lock lock(all.mutex, std::defer_lock);
  if (!api::CapabilitiesOf(Must(api::DeviceName::Parse(options.name)).kind).simulated) lock.lock();
  return Must(all.devices.Open(chip, options));
}

int detail::CountBoards() {
  ProcessDevices& all = ProcessDevices::Get();
  const std::lock_guard lock(all.mutex);
  return all.devices.CountBoards().value_or(0);
}

Device::Device(const CompiledModel& suited_to, const DeviceOptions& options)
    : Handle(std::make_shared<detail::DeviceState>()) {
  static_cast<api::OpenedDevice&>(*state_) =
      detail::OpenDevice(Access::Of(suited_to)->executable.chip, options);
  state_->GetCopier();
}

std::vector<Report::Hazard> Device::FindLeaks() const {
  std::vector<Report::Hazard> leaks;
  for (const hal::Hazard& leak : state_->FindLeaks()) leaks.push_back({leak.kind, leak.message});
  return leaks;
}

Tensor Device::Allocate(DataType type, const Shape& shape) const {
  LiveTensor live{detail::TypeOf(type, shape)};
  int64_t allocations = 0;
  live.device = Must(
      runtime::GrowingBuffer().Reserve(*state_->device, ir::StorageBytes(live.type), allocations));
  return detail::NewTensor(std::move(live), state_);
}

Tensor Device::Upload(const Tensor& tensor) const {
  const Tensor source = tensor.ToHost();
  Tensor copy = Allocate(source.type(), source.shape());
  if (source.bytes().empty()) return copy;
  const auto copier = state_->GetCopier();
  const std::lock_guard lock(copier->mutex);
  Must(copier->stream->Upload(source.bytes(), Access::Of(copy)->live.view()));
  Must(copier->stream->Synchronize());
  return copy;
}

}  // namespace kiln
