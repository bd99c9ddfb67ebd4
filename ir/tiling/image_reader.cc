#include "ir/tiling/image_reader.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/enum_names.h"
#include "base/status.h"
#include "ir/attribute_text.h"
#include "ir/storage.h"

namespace kiln::tiling {
namespace {

constexpr int64_t kMostOperands = 1 << 16;

template <typename Record>
absl::StatusOr<Record> Read(uint64_t address, MemoryAccess memory) {
  KILN_ASSIGN_OR_RETURN(const std::span<std::byte> bytes, memory({address, sizeof(Record)}, false));
  Record record;
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(&record, 1)).begin());
  return record;
}

absl::StatusOr<absl::string_view> ReadText(AddressRange range, MemoryAccess memory) {
  if (range.bytes == 0) return absl::string_view();
  KILN_ASSIGN_OR_RETURN(const std::span<std::byte> bytes, memory(range, false));
  return AsText(bytes);
}

struct Described {
  ir::TensorType type;
  std::optional<ir::Tensor> value;
};

absl::StatusOr<Described> Resolve(const Descriptor& descriptor, MemoryAccess memory) {
  const auto below = [](int64_t value, int64_t limit) { return value >= 0 && value < limit; };
  const ShapeDescriptor& origin = descriptor.origin;
  if (!below(descriptor.index, kMostOperands) || !below(descriptor.dtype, kEnumCount<ir::DType>) ||
      !below(descriptor.storage.format, kEnumCount<ir::Format>) ||
      !below(origin.rank, ir::kMaxRank + 1))
    return Invalid("a descriptor is damaged");
  Described result{{static_cast<ir::DType>(descriptor.dtype),
                    ir::Dims(origin.sizes.begin(), origin.sizes.begin() + origin.rank),
                    static_cast<ir::Format>(descriptor.storage.format)}};
  KILN_RETURN_IF_ERROR(ir::CheckType(result.type));
  if (!result.type.is_static()) return Invalid("a descriptor has a negative size");
  if (descriptor.placement == Placement::kDevice) return result;
  KILN_ASSIGN_OR_RETURN(
      const absl::string_view bytes,
      ReadText({descriptor.data, static_cast<uint64_t>(ir::StorageBytes(result.type))}, memory));
  KILN_ASSIGN_OR_RETURN(ir::Tensor value, ir::Tensor::Allocate(result.type));
  std::ranges::copy(std::as_bytes(std::span(bytes)), value.mutable_bytes().begin());
  result.value = std::move(value);
  return result;
}

// By declared index.
absl::StatusOr<std::map<int64_t, Described>> ReadTensors(AddressRange list, MemoryAccess memory) {
  std::map<int64_t, Described> tensors;
  for (uint64_t at = 0; at < list.bytes; at += sizeof(uint64_t)) {
    KILN_ASSIGN_OR_RETURN(const auto address, Read<uint64_t>(list.address + at, memory));
    KILN_ASSIGN_OR_RETURN(const auto descriptor, Read<Descriptor>(address, memory));
    KILN_ASSIGN_OR_RETURN(tensors[descriptor.index], Resolve(descriptor, memory));
  }
  return tensors;
}

absl::Status Fill(absl::string_view what, AddressRange slot, std::vector<int64_t> words,
                  bool counted, MemoryAccess memory) {
  if (counted) words.insert(words.begin(), std::ssize(words));
  const std::span<const std::byte> bytes = std::as_bytes(std::span(words));
  if (bytes.size() > slot.bytes)
    return Invalid("the ", what, " needs ", bytes.size(), " bytes, but its slot has ", slot.bytes);
  KILN_ASSIGN_OR_RETURN(const std::span<std::byte> target,
                        memory({slot.address, bytes.size()}, true));
  std::ranges::copy(bytes, target.begin());
  return absl::OkStatus();
}

absl::Status FillSlots(const OutputSlots& slots, const Tiling& tiling, MemoryAccess memory) {
  KILN_RETURN_IF_ERROR(Fill("key", slots.key, {tiling.key}, false, memory));
  KILN_RETURN_IF_ERROR(Fill("block count", slots.blocks, {tiling.blocks}, false, memory));
  KILN_RETURN_IF_ERROR(Fill("tiling data", slots.data, tiling.data, true, memory));
  return Fill("list of workspaces", slots.workspaces, tiling.workspaces, true, memory);
}

absl::StatusOr<ir::Attributes> ReadAttributes(const ImageHeader& header, MemoryAccess memory) {
  KILN_ASSIGN_OR_RETURN(const absl::string_view text, ReadText(header.attributes, memory));
  KILN_ASSIGN_OR_RETURN(ir::Attributes attributes, ir::ParseAttributes(text));
  KILN_ASSIGN_OR_RETURN(const absl::string_view info, ReadText(header.compile_info, memory));
  if (!info.empty()) attributes[ir::kCompileInfo] = std::string(info);
  return attributes;
}

}  // namespace

absl::Status TileFromImage(TilingFunction function, uint64_t context, MemoryAccess memory) {
  KILN_ASSIGN_OR_RETURN(const auto header, Read<ImageHeader>(context, memory));
  if (header.magic != kImageMagic)
    return Invalid("there is no tiling context at address ", context);
  KILN_ASSIGN_OR_RETURN(const absl::string_view name, ReadText(header.name, memory));
  KILN_ASSIGN_OR_RETURN(const absl::string_view type, ReadText(header.type, memory));
  KILN_ASSIGN_OR_RETURN(const ir::Attributes attributes, ReadAttributes(header, memory));
  KILN_ASSIGN_OR_RETURN(const absl::string_view platform, ReadText(header.platform, memory));
  KILN_ASSIGN_OR_RETURN(const tile::Chip chip, tile::ChipFromJson(platform));
  KILN_ASSIGN_OR_RETURN(const auto inputs, ReadTensors(header.inputs, memory));
  KILN_ASSIGN_OR_RETURN(const auto outputs, ReadTensors(header.outputs, memory));

  std::vector<ir::Operand> operands;
  for (const auto& [index, input] : inputs) {
    operands.resize(index);
    const std::optional<ir::Tensor>& value = input.value;
    operands.push_back({&input.type, value ? &*value : nullptr});
  }
  std::vector<ir::TensorType> results;
  results.reserve(outputs.size());
  for (const auto& [index, output] : outputs) results.push_back(output.type);
  const int64_t determinism = header.deterministic != 0 ? header.determinism_level : 0;
  KILN_ASSIGN_OR_RETURN(const Tiling tiling,
                        function({{attributes, operands}, results, chip, name, type, determinism}));
  return FillSlots(header.slots, tiling, memory);
}

}  // namespace kiln::tiling
