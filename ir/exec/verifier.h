// The rules of the execute graph.
#ifndef KILN_IR_EXEC_VERIFIER_H_
#define KILN_IR_EXEC_VERIFIER_H_

#include "absl/status/status.h"
#include "ir/exec/executable.h"

namespace kiln::exec {

// Checks each section, and the host program: every index exists, each statement has the operands
// that its verb needs, no register is used before it is set or after it is freed, and every output
// is delivered once. The tile programs have passed tile::Verify.
absl::Status Verify(const Executable& executable);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_VERIFIER_H_
