// An earlier run, from its JSON report, to show beside this one.
#ifndef KILN_TOOLS_REPORT_BASELINE_H_
#define KILN_TOOLS_REPORT_BASELINE_H_

#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "api/report/report.h"

namespace kiln::tools {

struct Baseline {
  using Times = std::map<std::string, double>;  // In microseconds, as the chips may differ.

  static absl::StatusOr<Baseline> Read(const std::filesystem::path& path);

  // The key `baseline` of a report.
  api::Json Report() const;
  // The time of both runs, and the ops whose time changed most.
  std::string Summary(const runtime::RunRecord& run, const tile::Chip& chip) const;

  std::string name;
  double time_us = 0;
  Times by_op;
  Times by_module;
};

}  // namespace kiln::tools

#endif  // KILN_TOOLS_REPORT_BASELINE_H_
