#include "runtime/device_tiling.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "ir/tiling/image.h"
#include "runtime/context/image_builder.h"

namespace kiln::runtime {
namespace {

ir::TensorType TypeOf(const hal::BufferView& bytes) { return {ir::DType::kU8, {bytes.size}}; }

absl::Status Reserve(hal::Device& device, int64_t bytes, hal::BufferView& view, RunRecord& record) {
  if (!view.buffer || view.buffer->size() < bytes) {
    KILN_ASSIGN_OR_RETURN(view.buffer, device.Allocate(bytes, ir::MemoryKind::kLocal));
    ++record.device_allocations;
  }
  view.size = bytes;
  return absl::OkStatus();
}

// `fill` writes the bytes.
absl::Status Upload(const hal::BufferView& target, RunMemory& memory,
                    absl::FunctionRef<absl::Status(std::span<std::byte>)> fill) {
  KILN_ASSIGN_OR_RETURN(ir::Tensor bytes, ir::Tensor::Allocate(TypeOf(target)));
  KILN_RETURN_IF_ERROR(fill(bytes.mutable_bytes()));
  return memory.CopyTo(LiveTensor::OnHost(bytes), target);
}

}  // namespace

absl::Status QueueTiling(const Model& model, int32_t operation, hal::Launch& launch,
                         hal::Stream& stream, RunMemory& memory, RunRecord& record) {
  const exec::Executable& executable = model.executable();
  const exec::Operation& node = executable.host.operations[operation];
  ResidentContext& resident = memory.context(operation);
  std::vector<tiling::Descriptor> descriptors(launch.inputs.size() + launch.outputs.size());
  const std::span<const std::byte> table = std::as_bytes(std::span(descriptors));
  KILN_RETURN_IF_ERROR(Reserve(model.device(), std::ssize(table), resident.descriptors, record));

  hal::Launch tiler{
      .name = absl::StrCat(launch.name, "/tiling"),
      .kernel = model.launcher(operation).tiler,
      .inputs = {hal::TensorBinding{TypeOf(resident.descriptors), resident.descriptors}}};
  ImageSpec spec{.name = node.name,
                 .type = std::string(node.op->name),
                 .attributes = node.attributes,
                 .platform = &executable.chip,
                 .determinism = executable.host.determinism};
  const auto describe = [&](size_t entry, int64_t index, const hal::TensorBinding& tensor,
                            bool readable) {
    descriptors[entry] =
        DescriptorOf(index, tensor.type,
                     readable ? tiling::Placement::kDeviceReadable : tiling::Placement::kDevice,
                     tensor.view.address());
    if (readable) tiler.inputs.emplace_back(tensor);
    return OutsideDescriptor{resident.descriptors.address() + entry * sizeof(tiling::Descriptor)};
  };
  for (int64_t i = 0; const std::optional<hal::TensorBinding>& input : launch.inputs) {
    std::optional<TensorSpec>& entry = spec.inputs.emplace_back();
    if (input && input->host_value) {
      entry = *input->host_value;
      resident.installed.reset();
    } else if (input) {
      entry = describe(i, i, *input, node.op->IsTilingInput(i));
    }
    ++i;
  }
  for (int64_t i = 0; i < std::ssize(launch.outputs); ++i)
    spec.outputs.emplace_back(describe(launch.inputs.size() + i, i, launch.outputs[i], false));
  KILN_RETURN_IF_ERROR(Upload(resident.descriptors, memory, [&](std::span<std::byte> bytes) {
    std::ranges::copy(table, bytes.begin());
    return absl::OkStatus();
  }));

  InstalledImage image = resident.installed.value_or(InstalledImage());
  if (!resident.installed) {
    // Allocations are aligned as the slots are, so the size is that at address 0.
    KILN_ASSIGN_OR_RETURN(const size_t size, ImageBytes(spec, 0));
    KILN_RETURN_IF_ERROR(
        Reserve(model.device(), static_cast<int64_t>(size), resident.image, record));
    KILN_RETURN_IF_ERROR(
        Upload(resident.image, memory, [&](std::span<std::byte> bytes) -> absl::Status {
          KILN_ASSIGN_OR_RETURN(image, BuildImage(spec, resident.image.address(), bytes));
          return absl::OkStatus();
        }));
    resident.installed = image;
  }
  tiler.outputs = {{TypeOf(resident.image), resident.image}};
  tiler.tiling_data = {static_cast<int64_t>(image.context)};
  KILN_RETURN_IF_ERROR(stream.Enqueue(std::move(tiler)));
  record.launches.push_back({node.op});

  const auto slot = [&](tiling::AddressRange range) {
    return resident.image.Part(static_cast<int64_t>(range.address - resident.image.address()),
                               static_cast<int64_t>(range.bytes));
  };
  const auto& [key, blocks, data, workspaces] = image.slots;
  launch.tiled_on_device = std::make_shared<hal::TilingOnDevice>(hal::TilingOnDevice{
      model.launcher(operation).kernels, slot(key), slot(blocks), slot(data), slot(workspaces)});
  return absl::OkStatus();
}

}  // namespace kiln::runtime
