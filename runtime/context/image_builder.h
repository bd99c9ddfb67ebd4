// Builds a tiling context in a host buffer, so that one copy installs it on the device. The layout
// is in ir/tiling/image.h.
#ifndef KILN_RUNTIME_CONTEXT_IMAGE_BUILDER_H_
#define KILN_RUNTIME_CONTEXT_IMAGE_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/attributes.h"
#include "ir/tensor.h"
#include "ir/tile/chip.h"
#include "ir/tiling/image.h"

namespace kiln::runtime {

struct InDeviceMemory {
  ir::TensorType type;
  uint64_t data = 0;
  bool readable = false;  // For the tiling function.
};

// The address of a tiling::Descriptor that the caller writes, and may refresh without a rebuild.
struct OutsideDescriptor {
  uint64_t address = 0;
};

// A Tensor's values go into the image.
using TensorSpec = std::variant<InDeviceMemory, ir::Tensor, OutsideDescriptor>;

struct ImageSpec {
  std::string name;
  std::string type;
  ir::Attributes attributes;                      // Any compile info is among them.
  std::vector<std::optional<TensorSpec>> inputs;  // nullopt for an absent optional input.
  std::vector<TensorSpec> outputs;
  const tile::Chip* platform = nullptr;  // Required.
  int64_t determinism = 0;               // The level; above 0 it sets the flag.
  size_t most_data_words = 255;
  size_t most_workspaces = 15;
};

// Device addresses.
struct InstalledImage {
  uint64_t context = 0;
  tiling::OutputSlots slots;
};

// The exact size of the image if its first byte is at this device address, which may be any.
absl::StatusOr<size_t> ImageBytes(const ImageSpec& spec, uint64_t address);

// After an error the buffer is unchanged.
absl::StatusOr<InstalledImage> BuildImage(const ImageSpec& spec, uint64_t address,
                                          std::span<std::byte> buffer);

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_CONTEXT_IMAGE_BUILDER_H_
