#include "runtime/context/image_builder.h"

#include <algorithm>

#include "base/status.h"
#include "ir/attribute_text.h"

namespace kiln::runtime {
namespace {

using tiling::AddressRange;

// Lays the image out once, for its size and for its bytes alike.
class Layout {
 public:
  explicit Layout(uint64_t base) : base_(base) {}

  absl::StatusOr<InstalledImage> Add(const ImageSpec& spec) {
    if (spec.platform == nullptr) return Invalid("a tiling context needs platform info");
    ir::Attributes attributes = spec.attributes;
    const auto info = attributes.extract(ir::kCompileInfo);
    const auto* compiled = info ? std::get_if<std::string>(&info.mapped()) : nullptr;
    std::vector<uint64_t> inputs;
    std::vector<uint64_t> outputs;
    for (int64_t i = 0; const std::optional<TensorSpec>& input : spec.inputs) {
      if (input) {
        KILN_ASSIGN_OR_RETURN(inputs.emplace_back(), Describe(i, *input));
      }
      ++i;
    }
    for (int64_t i = 0; const TensorSpec& output : spec.outputs) {
      KILN_ASSIGN_OR_RETURN(outputs.emplace_back(), Describe(i++, output));
    }
    const tiling::ImageHeader header{
        .name = Put<char>(spec.name),
        .type = Put<char>(spec.type),
        .attributes = Put<char>(ir::PrintAttributes(attributes)),
        .compile_info = Put<char>(compiled ? *compiled : std::string()),
        .platform = Put<char>(tile::ChipToJson(*spec.platform)),
        .inputs = Put<uint64_t>(inputs),
        .outputs = Put<uint64_t>(outputs),
        .deterministic = spec.determinism > 0 ? 1 : 0,
        .determinism_level = spec.determinism,
        .slots = {Slot(1), Slot(1), Slot(1 + spec.most_data_words),
                  Slot(1 + spec.most_workspaces)}};
    const AddressRange context = Put(std::span(&header, 1));
    if (base_ > UINT64_MAX - bytes_.size())
      return Invalid("an image at ", base_, " runs past the last address");
    return InstalledImage{context.address, header.slots};
  }

  const std::vector<std::byte>& bytes() const { return bytes_; }

 private:
  template <typename Element>
  AddressRange Put(std::span<const Element> elements, uint64_t alignment = alignof(Element)) {
    bytes_.resize(bytes_.size() + (0 - base_ - bytes_.size()) % alignment);
    const AddressRange range{base_ + bytes_.size(), elements.size_bytes()};
    const std::span<const std::byte> added = std::as_bytes(elements);
    bytes_.insert(bytes_.end(), added.begin(), added.end());
    return range;
  }

  AddressRange Slot(size_t words) {
    return Put<int64_t>(std::vector<int64_t>(words), tiling::kSlotAlignment);
  }

  // Gives the descriptor's address.
  absl::StatusOr<uint64_t> Describe(int64_t index, const TensorSpec& tensor) {
    if (const auto* outside = std::get_if<OutsideDescriptor>(&tensor)) return outside->address;
    tiling::Descriptor descriptor;
    if (const auto* value = std::get_if<ir::Tensor>(&tensor)) {
      descriptor = DescriptorOf(index, value->type(), tiling::Placement::kImage,
                                Put(value->bytes(), alignof(int64_t)).address);
    } else {
      const auto& [type, data, readable] = std::get<InDeviceMemory>(tensor);
      KILN_RETURN_IF_ERROR(ir::CheckType(type));
      if (!type.is_static()) return Invalid("tiling needs static types, not ", ir::ToString(type));
      descriptor = DescriptorOf(
          index, type, readable ? tiling::Placement::kDeviceReadable : tiling::Placement::kDevice,
          data);
    }
    return Put<tiling::Descriptor>({&descriptor, 1}).address;
  }

  uint64_t base_;
  std::vector<std::byte> bytes_;
};

}  // namespace

absl::StatusOr<size_t> ImageBytes(const ImageSpec& spec, uint64_t address) {
  Layout layout(address);
  KILN_RETURN_IF_ERROR(layout.Add(spec).status());
  return layout.bytes().size();
}

absl::StatusOr<InstalledImage> BuildImage(const ImageSpec& spec, uint64_t address,
                                          std::span<std::byte> buffer) {
  Layout layout(address);
  KILN_ASSIGN_OR_RETURN(const InstalledImage image, layout.Add(spec));
  if (buffer.size() < layout.bytes().size())
    return Invalid("the tiling context needs ", layout.bytes().size(),
                   " bytes, but the buffer has ", buffer.size());
  std::ranges::copy(layout.bytes(), buffer.begin());
  return image;
}

}  // namespace kiln::runtime
