// When the host program gives memory back.
#ifndef KILN_LOWERING_EXEC_FREES_H_
#define KILN_LOWERING_EXEC_FREES_H_

#include "ir/exec/host_program.h"

namespace kiln::lowering {

// Leaves one free after the last use of each register that may hold the allocator's memory, unless
// its block yields it, and no other. Drops the allocator if nothing uses it.
void PlaceFrees(exec::HostProgram& program);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_FREES_H_
