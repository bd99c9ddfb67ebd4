#include "runtime/output_buffer.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/status.h"

namespace kiln::runtime {

absl::Status CheckSuits(const OutputBuffer& buffer, int64_t bytes, const tile::Chip& chip) {
  if (bytes == 0) return absl::OkStatus();
  if (std::holds_alternative<std::span<std::byte>>(buffer))
    return Invalid("its buffer is not on the device");
  const auto* view = std::get_if<hal::BufferView>(&buffer);
  if (view != nullptr && view->offset % chip.buffer_alignment != 0)
    return Invalid("its buffer starts at offset ", view->offset, ", which is not a multiple of ",
                   chip.buffer_alignment);
  return CheckRoom(buffer, bytes);
}

absl::Status CheckRoom(const OutputBuffer& buffer, int64_t bytes) {
  int64_t room = bytes;
  if (const auto* view = std::get_if<hal::BufferView>(&buffer)) room = view->size;
  if (const auto* host = std::get_if<std::span<std::byte>>(&buffer)) room = std::ssize(*host);
  return bytes <= room ? absl::OkStatus()
                       : Invalid("it needs ", bytes, " bytes, but its buffer has ", room);
}

absl::Status CheckApart(std::span<const OutputBuffer> buffers) {
  struct Range {
    const hal::Buffer* buffer;  // Null on the host.
    int64_t begin;
    int64_t size;
    size_t output;
  };
  std::vector<Range> ranges;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (const auto* view = std::get_if<hal::BufferView>(&buffers[i]))
      ranges.push_back({view->buffer.get(), view->offset, view->size, i});
    if (const auto* host = std::get_if<std::span<std::byte>>(&buffers[i]))
      ranges.push_back({nullptr, reinterpret_cast<intptr_t>(host->data()), std::ssize(*host), i});
  }
  std::erase_if(ranges, [](const Range& range) { return range.size == 0; });
  std::ranges::sort(ranges, {},
                    [](const Range& range) { return std::pair(range.buffer, range.begin); });
  const auto clash = std::ranges::adjacent_find(ranges, [](const Range& a, const Range& b) {
    return a.buffer == b.buffer && b.begin - a.begin < a.size;
  });
  if (clash == ranges.end()) return absl::OkStatus();
  return Invalid("the buffers of outputs ", clash[0].output, " and ", clash[1].output, " overlap");
}

}  // namespace kiln::runtime
