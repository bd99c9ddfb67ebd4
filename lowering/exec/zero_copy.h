// Lets the producers of outputs write into the caller's buffers.
//
//   off                         auto                             always
//   %y = case(%c) block() {     %y = case(%c, %out) block(%o) {  %y = case(%c, %out) block(%o) {
//     %m = allocate(%a, %t, _)    %m = allocate(%a, %t, %o)        %m = claim(%o, %t)
//     call 0(%x, %m)              call 0(%x, %m)                   call 0(%x, %m)
//     yield(%m)                   yield(%m)                        yield(%m)
//   } ...                       } ...                            } ...
//   deliver(%out, %y)           deliver(%out, %y)                deliver(%out, %y)
//   free(%y)                    free(%y)
//
// Only memory that is allocated inside a branch can be that branch's result in place: whatever was
// made before it may still be needed while another branch writes the buffer.
#ifndef KILN_LOWERING_EXEC_ZERO_COPY_H_
#define KILN_LOWERING_EXEC_ZERO_COPY_H_

#include "ir/exec/executable.h"

namespace kiln::lowering {

// The program's mode is still kOff. Notes which outputs are copied, and why.
void ApplyZeroCopy(exec::Executable& executable, exec::ZeroCopy mode);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_ZERO_COPY_H_
