// A tiling context as one flat image in device memory. Every pointer is a device address.
//
//   header -+-> name, type, attributes, compile info, platform info
//           +-> addresses of descriptors -> descriptor, in the image or outside it -> data
//           +-> four output slots, each at a multiple of 128
#ifndef KILN_IR_TILING_IMAGE_H_
#define KILN_IR_TILING_IMAGE_H_

#include <array>
#include <cstdint>
#include <type_traits>

#include "ir/tensor_type.h"

namespace kiln::tiling {

inline constexpr uint64_t kImageMagic = 0x31'58'54'43'4e'4c'49'4b;  // "KILNCTX1"
inline constexpr uint64_t kSlotAlignment = 128;

struct AddressRange {
  uint64_t address = 0;
  uint64_t bytes = 0;
};

// Where a tensor's data lies, and so whether tiling may read it.
enum class Placement : int64_t { kDevice, kDeviceReadable, kImage };

struct ShapeDescriptor {
  int64_t format = 0;  // An ir::Format.
  int64_t rank = 0;
  std::array<int64_t, ir::kMaxRank + 4> sizes = {};
};

struct Descriptor {
  int64_t index = 0;  // As the op declares it, counting absent inputs too.
  int64_t dtype = 0;  // An ir::DType.
  ShapeDescriptor origin;
  ShapeDescriptor storage;
  Placement placement = Placement::kDevice;
  uint64_t data = 0;
};
static_assert(std::has_unique_object_representations_v<Descriptor>);

// The type is static.
Descriptor DescriptorOf(int64_t index, const ir::TensorType& type, Placement placement,
                        uint64_t data);

// All hold 64-bit integers. The last two start with their count.
struct OutputSlots {
  AddressRange key;
  AddressRange blocks;
  AddressRange data;
  AddressRange workspaces;
};

struct ImageHeader {
  uint64_t magic = kImageMagic;
  AddressRange name;
  AddressRange type;
  AddressRange attributes;  // As ir::PrintAttributes writes them.
  AddressRange compile_info;
  AddressRange platform;  // The chip's description.
  AddressRange inputs;    // The addresses of the present inputs' descriptors.
  AddressRange outputs;
  int64_t deterministic = 0;
  int64_t determinism_level = 0;
  OutputSlots slots;
};
static_assert(std::has_unique_object_representations_v<ImageHeader>);

}  // namespace kiln::tiling

#endif  // KILN_IR_TILING_IMAGE_H_
