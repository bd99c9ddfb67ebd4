// Where a caller wants an output, and where it is after the run.
#ifndef KILN_RUNTIME_OUTPUT_BUFFER_H_
#define KILN_RUNTIME_OUTPUT_BUFFER_H_

#include <cstdint>
#include <span>
#include <variant>

#include "absl/status/status.h"
#include "hal/buffer.h"
#include "ir/tensor_type.h"
#include "ir/tile/chip.h"

namespace kiln::runtime {

// Leaves it to the session, whose own device buffer grows to any size.
struct SessionBuffer {};

// Or device memory, or host memory. It must stay valid until the run returns.
using OutputBuffer = std::variant<SessionBuffer, hal::BufferView, std::span<std::byte>>;

struct Delivery {
  ir::TensorType type;
  // Exactly its bytes: the start of the caller's buffer, or if that is too small, of the session's.
  // The session's holds the output until the next run.
  std::variant<hal::BufferView, std::span<std::byte>> place;
};

// Whether a kernel can write this many bytes straight into the buffer. The error says why not.
absl::Status CheckSuits(const OutputBuffer& buffer, int64_t bytes, const tile::Chip& chip);

// Whether it has room for them.
absl::Status CheckRoom(const OutputBuffer& buffer, int64_t bytes);

// Fails if two of them overlap.
absl::Status CheckApart(std::span<const OutputBuffer> buffers);

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_OUTPUT_BUFFER_H_
