// Greedy placement: each block in turn goes to the lowest offset at which it fits.
#ifndef KILN_LOWERING_MEMORY_FIRST_FIT_H_
#define KILN_LOWERING_MEMORY_FIRST_FIT_H_

#include "lowering/memory/packing.h"

namespace kiln::memory {

// Places pinned blocks, then the rest, largest first.
Offsets FirstFit(const Packing& packing);

}  // namespace kiln::memory

#endif  // KILN_LOWERING_MEMORY_FIRST_FIT_H_
