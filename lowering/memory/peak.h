// The peak of live bytes among buffers that are whole for their lifetimes.
#ifndef KILN_LOWERING_MEMORY_PEAK_H_
#define KILN_LOWERING_MEMORY_PEAK_H_

#include <cstdint>
#include <span>

#include "lowering/memory/problem.h"

namespace kiln::memory {

struct Peak {
  int64_t bytes = 0;  // The largest int64_t if the sum overflows.
  int64_t time = 0;   // The last at which it is reached.
};

// Looks only at sizes and lifetimes.
Peak PeakOf(std::span<const Buffer> buffers);

}  // namespace kiln::memory

#endif  // KILN_LOWERING_MEMORY_PEAK_H_
