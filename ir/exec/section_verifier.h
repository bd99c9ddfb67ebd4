// The rules of a section.
#ifndef KILN_IR_EXEC_SECTION_VERIFIER_H_
#define KILN_IR_EXEC_SECTION_VERIFIER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "ir/exec/executable.h"

namespace kiln::exec {

// Checks that every index exists, every value lies inside its buffer, each launch suits its op and
// its tile program, nothing writes an input or a constant, nothing is read before it is written,
// every output is written, and events order any two steps of which one writes what the other
// touches. The tile programs have passed tile::Verify.
absl::Status VerifySection(const Section& section, const Executable& executable);

// "there is no WHAT 3", unless the index is below `count`.
absl::Status CheckIndex(absl::string_view what, int64_t index, size_t count);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_SECTION_VERIFIER_H_
