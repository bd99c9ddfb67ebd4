// When transfers to and from global memory end, given that all cores share L2 and DRAM.
#ifndef KILN_SIMULATOR_TIMING_MEMORY_SYSTEM_H_
#define KILN_SIMULATOR_TIMING_MEMORY_SYSTEM_H_

#include <cstdint>
#include <vector>

#include "ir/tile/chip.h"
#include "ir/tile/footprint.h"
#include "simulator/machine/device_memory.h"
#include "simulator/timing/l2_cache.h"

namespace kiln::simulator {

// DRAM and L2's read and write ports each serve requests in the order in which they start, at their
// full rate.
class MemorySystem {
 public:
  struct Request {
    const Allocation& allocation;
    const tile::Footprint& bytes;
    Access access;
    bool bypasses_l2;
    int64_t start;
    int64_t cycles;  // How long it would take alone, if it were aligned and L2 had its lines.
    double rate;     // Of its pipe.
  };
  struct Outcome {
    int64_t end = 0;      // When the pipe can start its next transfer.
    int64_t arrival = 0;  // When the data can be used.
    int64_t dram_bytes = 0;
  };

  // L2 starts with none of the run's data, and with this share of its lines dirty.
  explicit MemorySystem(const tile::Chip& chip, double dirty_share = 0);

  // Puts the bytes in L2, at no cost.
  void Preload(const Extent& extent);
  // Goes back to cycle 0, and keeps what L2 holds.
  void Rewind();

  // A pipe has room for only so many reads in flight. `backlog` is the cycle up to which that room
  // is taken, and each pipe keeps its own.
  Outcome Transfer(const Request& request, double& backlog);

 private:
  struct Port {
    double rate = 0;
    double free = 0;

    int64_t Serve(int64_t start, double bytes);
  };
  // In lines, but for the last.
  struct Traffic {
    int64_t fetched = 0;
    int64_t written = 0;
    int64_t ready = 0;  // When the last fetch ends that another transfer began for these lines.
  };
  // A read that passed L2 by.
  struct Bypass {
    int64_t allocation = -1;
    int64_t offset = 0;
    const double* pipe = nullptr;  // Its backlog stands for it.
    int64_t end = 0;
  };

  Traffic Touch(const Allocation& allocation, const tile::Footprint& bytes, Access access,
                bool bypasses_l2);
  int64_t StraddlingBytes(const tile::Footprint& bytes) const;
  // When DRAM has read these bytes, which displace so many that it has to write.
  int64_t UseDram(int64_t start, double read, double written);
  // When such a read ends, if another core is reading the same addresses.
  int64_t ShareAddresses(const Request& request, const double& backlog, int64_t end, double bytes);

  const tile::Chip& chip_;
  int line_shift_;
  L2Cache l2_;
  Port dram_;
  Port same_address_;
  Port l2_read_;
  Port l2_write_;
  double recent_reads_ = 0;  // The bytes that DRAM has read, less those written since.
  double unwritten_ = 0;     // Those of the write-backs that wait for DRAM to be idle.
  // When the latest fetches into L2 end, by their numbers, which count from 1.
  std::vector<int64_t> fetch_ends_;
  uint32_t fetches_ = 0;
  // The latest, at a hash of where they start and of the stretch that they lie in.
  std::vector<Bypass> starts_;
  std::vector<Bypass> stretches_;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_TIMING_MEMORY_SYSTEM_H_
