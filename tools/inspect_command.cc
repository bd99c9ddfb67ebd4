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
  KILN_ASSIGN_OR_RETURN(const exec::Gears gears, exec::ReadKilnFile(operands[0], ir::OpRegistry()));
  KILN_RETURN_IF_ERROR(WriteJsonReport(ModelReport(gears, 0)));
  std::cout << "Target: " << gears[0].chip.name << "\n" << MemorySummary(gears);
  for (size_t i = 0; const exec::Executable& gear : gears) {
    if (gears.size() > 1) std::cout << "\nGear " << i++ << "\n";
    std::cout << PortsSummary("Inputs", gear.inputs) << PortsSummary("Outputs", gear.outputs)
              << StepsSummary(gear);
  }
  return ExitStatus::kSuccess;
}

}  // namespace

Command InspectCommand() {
  return {
      .name = "inspect",
      .operand = "FILE.kiln",
      .summary = "Show a compiled model's inputs, outputs, gears, memory and launches.",
      .example = "kiln inspect model.kiln",
      .run = Inspect,
  };
}

}  // namespace kiln::tools
