// Which inputs a compiled model takes: those of one of its gears, or any that fit its ports.
#ifndef KILN_IR_EXEC_GEARS_H_
#define KILN_IR_EXEC_GEARS_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/exec/host_program.h"
#include "ir/tensor.h"

namespace kiln::exec {

// The rules in host_program.h, and that no two gears take the same inputs.
absl::Status VerifyGears(const HostProgram& program);

// The gear that takes exactly these types, or 0 if there are no gears and they fit. The error lists
// the gears.
absl::StatusOr<size_t> PickGear(const HostProgram& program,
                                const std::vector<ir::TensorType>& given);

// The error suggests a near name, and lists the ports. `side` is "input" or "output".
absl::StatusOr<size_t> FindPort(std::span<const Port> ports, absl::string_view name,
                                absl::string_view side = "input");

// The program's ports with the types that they have in one gear. Without gears, as they are.
std::vector<Port> InputsOfGear(const HostProgram& program, size_t gear);
std::vector<Port> OutputsOfGear(const HostProgram& program, size_t gear);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_GEARS_H_
