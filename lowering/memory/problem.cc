#include "lowering/memory/problem.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/status.h"

namespace kiln::memory {
namespace {

std::string ToString(Interval interval) {
  return absl::StrCat("[", interval.lower, ", ", interval.upper, ")");
}

absl::Status ValidateGaps(const Buffer& buffer) {
  Interval rest = buffer.lifetime;
  for (const auto& [time, window] : buffer.gaps) {
    if (time.lower > time.upper) return Invalid("the gap ", ToString(time), " is reversed");
    if (time.lower < rest.lower || time.upper > rest.upper) {
      return Invalid("the gap ", ToString(time), " must lie within the lifetime ",
                     ToString(buffer.lifetime), " and overlap no other gap");
    }
    if (window.lower < 0 || window.lower > window.upper || window.upper > buffer.size) {
      return Invalid("the bytes ", ToString(window), " of the gap ", ToString(time),
                     " must lie within the size ", buffer.size);
    }
    rest.lower = time.upper;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Validate(const Buffer& buffer) {
  if (buffer.size < 0) return Invalid("the size must not be negative, but is ", buffer.size);
  if (buffer.lifetime.lower > buffer.lifetime.upper) {
    return Invalid("the lifetime ", ToString(buffer.lifetime), " is reversed");
  }
  if (buffer.alignment < 1) {
    return Invalid("the alignment must be at least 1, but is ", buffer.alignment);
  }
  if (buffer.memory_kind < 0 || buffer.memory_kind >= kMaxMemoryKinds) {
    return Invalid("the memory kind must be from 0 to ", kMaxMemoryKinds - 1, ", but is ",
                   buffer.memory_kind);
  }
  if (buffer.pinned_offset) {
    const int64_t offset = *buffer.pinned_offset;
    if (offset < 0) return Invalid("the offset must not be negative, but is ", offset);
    if (offset % buffer.alignment != 0) {
      return Invalid("the offset ", offset, " is not a multiple of the alignment ",
                     buffer.alignment);
    }
    if (!CheckedAdd(offset, buffer.size)) {
      return Invalid("the offset ", offset, " plus the size ", buffer.size, " overflows 64 bits");
    }
  }
  if (buffer.storage == Storage::kCallerSupplied && (buffer.alias || buffer.pinned_offset)) {
    return Invalid("a caller-supplied buffer can be neither an alias nor pinned");
  }
  return ValidateGaps(buffer);
}

absl::Status StackHeight::Add(int64_t size, int64_t alignment,
                              std::optional<int64_t> pinned_offset) {
  const int64_t pin_rise = std::max<int64_t>(pinned_offset.value_or(0) - highest_pin_, 0);
  highest_pin_ += pin_rise;
  for (int64_t term : {size, alignment - 1, pin_rise}) {
    if (!CheckedAdd(total_, term))
      return Invalid(
          "the sum of the buffers' sizes, alignments and pinned offsets overflows 64 bits");
    total_ += term;
  }
  return absl::OkStatus();
}

}  // namespace kiln::memory
