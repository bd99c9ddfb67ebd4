// The rules of the execute graph.
#ifndef KILN_IR_EXEC_VERIFIER_H_
#define KILN_IR_EXEC_VERIFIER_H_

#include "absl/status/status.h"
#include "ir/exec/executable.h"

namespace kiln::exec {

// Checks that every index exists, every value lies inside its buffer, each launch suits its op and
// its tile program, nothing writes an input or a constant, nothing is read before it is written,
// every output is written, and events order any two steps of which one writes what the other
// touches. The tile programs have passed tile::Verify.
absl::Status Verify(const Executable& executable);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_VERIFIER_H_
