// Device memory.
#ifndef KILN_HAL_BUFFER_H_
#define KILN_HAL_BUFFER_H_

#include <cstdint>
#include <memory>

namespace kiln::hal {

// One allocation. Queued work holds a reference, so dropping yours never frees memory under it.
class Buffer {
 public:
  virtual ~Buffer() = default;
  virtual int64_t size() const = 0;
};

// A range of bytes in a buffer. An empty range needs no buffer.
struct BufferView {
  std::shared_ptr<Buffer> buffer;
  int64_t offset = 0;
  int64_t size = 0;
};

}  // namespace kiln::hal

#endif  // KILN_HAL_BUFFER_H_
