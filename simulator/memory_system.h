// When transfers to and from global memory end, given that all cores share L2 and DRAM.
#ifndef KILN_SIMULATOR_MEMORY_SYSTEM_H_
#define KILN_SIMULATOR_MEMORY_SYSTEM_H_

#include <cstdint>
#include <map>

#include "ir/tile/chip.h"
#include "ir/tile/footprint.h"
#include "simulator/device_memory.h"
#include "simulator/lazy_array.h"

namespace kiln::simulator {

// L2 is fully associative and write-back, and replaces its oldest line. A write takes a line
// without fetching it. DRAM and L2's read and write ports each serve requests in the order in which
// they start, at their full rate.
class MemorySystem {
 public:
  struct Outcome {
    int64_t end = 0;      // When the pipe can start its next transfer.
    int64_t arrival = 0;  // When the data can be used.
    int64_t dram_bytes = 0;
  };

  // L2 starts empty.
  explicit MemorySystem(const tile::Chip& chip);

  // `cycles` is how long the transfer would take alone.
  Outcome Transfer(const Allocation& allocation, const tile::Footprint& bytes, Access access,
                   int64_t start, int64_t cycles);

 private:
  struct Port {
    double rate = 0;
    double free = 0;

    int64_t Serve(int64_t start, int64_t bytes);
  };

  const tile::Chip& chip_;
  int line_shift_;
  int64_t capacity_;  // In lines.
  Port dram_;
  Port l2_read_;
  Port l2_write_;
  // Lines are numbered as they are brought in, so the last `capacity_` numbers are those in L2.
  int64_t last_fill_;
  std::map<int64_t, LazyArray<int64_t>> fills_;  // By allocation and line.
  LazyArray<bool> dirty_;                        // By number, modulo a power of two.
  int64_t dirty_mask_;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_MEMORY_SYSTEM_H_
