#include <iostream>
#include <nlohmann/json.hpp>
#include <span>
#include <string>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "tools/cli/command.h"
#include "tools/cli/device.h"
#include "tools/cli/json_report.h"

namespace kiln::tools {
namespace {

absl::StatusOr<ExitStatus> ListDevices(std::span<const std::string> /*operands*/) {
  KILN_ASSIGN_OR_RETURN(const char* const simd, api::HostSimd());
  Json report = Json::array({{{"name", "sim"}, {"host_simd", simd}}});
  std::string table =
      absl::StrFormat("%-10s the simulator, for any chip of `kiln targets`, on %s\n", "sim", simd);
  api::Devices devices = CommandDevices();
  const absl::StatusOr<int> boards = devices.CountBoards();
  if (boards.value_or(0) == 0)
    std::cerr << "note: no boards: " << (boards.ok() ? "CANN sees none" : boards.status().message())
              << "\n";
  for (int i = 0; i < boards.value_or(0); ++i) {
    const api::DeviceName name{ir::DeviceKind::kAscend, i};
    const absl::StatusOr<api::OpenedDevice> board = devices.Open({}, {.name = name.ToString()});
    if (!board.ok()) {
      std::cerr << "note: " << board.status().message() << "\n";
      continue;
    }
    const tile::Chip& chip = board->device->chip();
    absl::StrAppendFormat(&table, "%-10s %s with %.1f GiB\n", name.ToString(), chip.name,
                          static_cast<double>(chip.dram_bytes) * 0x1p-30);
    report.push_back(
        {{"name", name.ToString()}, {"target", chip.name}, {"memory_bytes", chip.dram_bytes}});
  }
  KILN_RETURN_IF_ERROR(WriteJsonReport({{"devices", report}}));
  std::cout << table;
  return ExitStatus::kSuccess;
}

}  // namespace

Command DevicesCommand() {
  return {.name = "devices",
          .summary = "List the devices that --device can name on this machine.",
          .example = "kiln devices",
          .run = ListDevices};
}

}  // namespace kiln::tools
