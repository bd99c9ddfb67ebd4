#include "runtime/allocator.h"

#include <algorithm>

#include "base/status.h"
#include "ir/exec/section.h"

namespace kiln::runtime {

absl::StatusOr<hal::BufferView> GrowingBuffer::Reserve(hal::Device& device, int64_t bytes,
                                                       int64_t& allocations) {
  if (bytes == 0) return hal::BufferView();
  if (const int64_t padded = exec::PaddedBytes(device.chip(), bytes); size() < padded) {
    buffer_.reset();
    KILN_ASSIGN_OR_RETURN(buffer_, device.Allocate(padded, ir::MemoryKind::kLocal));
    ++allocations;
  }
  return hal::BufferView{buffer_, 0, bytes};
}

void CachingAllocator::BeginRun() {
  used_ = 0;
  idle_.clear();
  for (Slot& slot : slots_) slot.most = 0;
}

// The smallest idle slot that holds the request, unless that would keep a far larger one from a
// tensor that needs it. Failing that, the largest of the smaller ones grows.
size_t CachingAllocator::Choose(int64_t bytes) {
  constexpr int64_t kMostWaste = 16;
  constexpr int64_t kSmallBytes = 4096;
  auto chosen = idle_.lower_bound({bytes, 0});
  if (chosen == idle_.end() || chosen->first / kMostWaste > std::max(bytes, kSmallBytes)) {
    if (chosen == idle_.begin()) {
      slots_.resize(std::max(slots_.size(), used_ + 1));
      chosen = idle_.emplace(0, used_++).first;
    } else {
      --chosen;
    }
  }
  const size_t index = chosen->second;
  slots_[index].entry = idle_.extract(chosen);
  return index;
}

absl::StatusOr<CachingAllocator::Lease> CachingAllocator::Allocate(int64_t bytes,
                                                                   int64_t& allocations) {
  if (bytes == 0) return Lease();
  const size_t index = Choose(bytes);
  const auto give_back = [this, index](void*) {
    Slot& slot = slots_[index];
    slot.entry.value().first = slot.most;
    idle_.insert(std::move(slot.entry));
  };
  Lease lease{.hold = {this, give_back}};
  KILN_ASSIGN_OR_RETURN(lease.view, slots_[index].buffer.Reserve(device_, bytes, allocations));
  slots_[index].most = std::max(slots_[index].most, bytes);
  return lease;
}

void CachingAllocator::Trim() {
  slots_.resize(used_);
  for (const auto& [most, index] : idle_) slots_[index].buffer = {};
}

int64_t CachingAllocator::bytes() const {
  int64_t total = 0;
  for (const Slot& slot : slots_) total += slot.buffer.size();
  return total;
}

}  // namespace kiln::runtime
