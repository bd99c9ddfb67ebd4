// Which lines L2 holds. It is fully associative and write-back, and replaces a line that has not
// been used for a while (the clock algorithm). A write takes a line without fetching it.
#ifndef KILN_SIMULATOR_TIMING_L2_CACHE_H_
#define KILN_SIMULATOR_TIMING_L2_CACHE_H_

#include <cstdint>
#include <map>
#include <utility>

#include "simulator/machine/device_memory.h"
#include "simulator/machine/lazy_array.h"

namespace kiln::simulator {

class L2Cache {
 public:
  struct Line {
    uint32_t* entry;  // Among its allocation's places; null if no allocation has the line yet.
    uint32_t fetch;   // The number of the transfer that brought it.
    bool dirty;
    bool used;  // Since the hand last passed.
  };

  // At first its lines are other work's, and this share of them is dirty.
  L2Cache(int64_t lines, double dirty_share)
      : capacity_(static_cast<uint32_t>(lines)), dirty_share_(dirty_share), lines_(lines + 1) {}

  // For each of the allocation's `lines`: its place in the cache, or 0.
  uint32_t* PlacesOf(const Allocation& allocation, int64_t lines) {
    return places_.try_emplace(allocation.id, lines).first->second.data();
  }
  Line& operator[](uint32_t place) { return lines_[place]; }

  // Gives a place to this entry. Returns whether its old contents had to be written back.
  bool Fill(uint32_t& entry, uint32_t fetch) {
    do {
      hand_ = hand_ == capacity_ ? 1 : hand_ + 1;
    } while (std::exchange(lines_[hand_].used, false));
    const Line old = std::exchange(lines_[hand_], {&entry, fetch});
    if (old.entry != nullptr) *old.entry = 0;
    entry = hand_;
    if (old.entry != nullptr) return old.dirty;
    owed_ += dirty_share_;
    const bool dirty = owed_ >= 1;
    owed_ -= dirty ? 1 : 0;
    return dirty;
  }

 private:
  uint32_t capacity_;
  double dirty_share_;
  double owed_ = 0;  // The part of a dirty line that has been displaced so far.
  std::map<int64_t, LazyArray<uint32_t>> places_;
  LazyArray<Line> lines_;
  uint32_t hand_ = 0;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_TIMING_L2_CACHE_H_
