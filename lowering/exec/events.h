// Ordering the streams of an execute graph against one another.
#ifndef KILN_LOWERING_EXEC_EVENTS_H_
#define KILN_LOWERING_EXEC_EVENTS_H_

#include "ir/exec/executable.h"

namespace kiln::lowering {

// Makes a step wait for each earlier one on another stream that writes what it touches, or touches
// what it writes, unless other waits already imply that. It goes by addresses, so it orders the
// reuse of arena space just as it does the flow of data. The section has no events yet.
void InsertEvents(const exec::Executable& executable, exec::Section& section);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_EVENTS_H_
