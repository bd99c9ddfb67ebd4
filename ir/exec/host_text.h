// The host program as text, which docs/execution.md describes.
#ifndef KILN_IR_EXEC_HOST_TEXT_H_
#define KILN_IR_EXEC_HOST_TEXT_H_

#include <string>

#include "absl/status/statusor.h"
#include "ir/exec/host_program.h"
#include "ir/exec/reader.h"

namespace kiln::exec {

// Registers are numbered in the order of their definitions.
std::string PrintHostProgram(const HostProgram& program);

// Stops after main. The result has yet to pass Verify.
absl::StatusOr<HostProgram> ParseHostProgram(Reader& reader);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_HOST_TEXT_H_
