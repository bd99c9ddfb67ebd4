// Tiling from an image, as a device's control CPU does.
#ifndef KILN_IR_TILING_IMAGE_READER_H_
#define KILN_IR_TILING_IMAGE_READER_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "ir/tiling/image.h"
#include "ir/tiling/tiling.h"

namespace kiln::tiling {

// The only way to the device's memory. It fails for a range that is out of bounds.
using MemoryAccess =
    absl::FunctionRef<absl::StatusOr<std::span<std::byte>>(AddressRange range, bool writing)>;

// Calls the function on the context at this address, and fills the output slots.
absl::Status TileFromImage(TilingFunction function, uint64_t context, MemoryAccess memory);

}  // namespace kiln::tiling

#endif  // KILN_IR_TILING_IMAGE_READER_H_
