#include <iostream>

#include "base/status.h"
#include "ir/exec/kiln_file.h"
#include "nlohmann/json.hpp"
#include "tools/command.h"
#include "tools/report.h"
#include "tools/summary.h"

namespace kiln::tools {
namespace {

absl::StatusOr<ExitStatus> Inspect(std::span<const std::string> operands) {
  KILN_ASSIGN_OR_RETURN(const exec::Executable executable,
                        exec::ReadKilnFile(operands[0], ir::OpRegistry()));
  KILN_RETURN_IF_ERROR(WriteJsonReport(ModelReport(executable)));
  std::cout << "Target: " << executable.chip.name << "\n"
            << PortsSummary("Inputs", executable.inputs)
            << PortsSummary("Outputs", executable.outputs) << MemorySummary(executable)
            << StepsSummary(executable);
  return ExitStatus::kSuccess;
}

}  // namespace

Command InspectCommand() {
  return {
      .name = "inspect",
      .operand = "FILE.kiln",
      .summary = "Show a compiled model's inputs, outputs, memory and launches.",
      .example = "kiln inspect model.kiln",
      .run = Inspect,
  };
}

}  // namespace kiln::tools
