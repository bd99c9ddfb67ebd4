// What each pipe of each core did, and when.
#ifndef KILN_HAL_TRACE_H_
#define KILN_HAL_TRACE_H_

#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "ir/tile/chip.h"

namespace kiln::hal {

// Its size is bounded: in a long run, instructions that start close together share one span.
struct Trace {
  struct Span {
    int64_t start = 0;
    int64_t end = 0;
    int64_t busy = 0;  // Cycles.
    int64_t instructions = 1;
    // These three describe the first instruction.
    int launch = 0;  // An index into Profile::launches.
    int line = 0;
    absl::string_view mnemonic;  // Static text.
  };

  struct Track {
    tile::CoreKind kind = tile::CoreKind::kCube;
    int core = 0;
    tile::Pipe pipe = tile::Pipe::kScalar;
    std::vector<Span> spans;  // In order, and apart.
  };

  // Value i is the mean over cycles [i * period, (i + 1) * period).
  struct Counter {
    int64_t period = 1;
    std::vector<double> values;
  };

  std::vector<Track> tracks;
  Counter dram_bytes_per_cycle;
  // The bytes of tiles between being written and their last use, averaged over the cores.
  EnumArray<tile::Memory, Counter> bytes_in_use;
};

}  // namespace kiln::hal

#endif  // KILN_HAL_TRACE_H_
