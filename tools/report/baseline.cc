#include "tools/report/baseline.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "api/report/totals.h"
#include "base/file.h"
#include "base/status.h"
#include "nlohmann/json.hpp"

namespace kiln::tools {

absl::StatusOr<Baseline> Baseline::Read(const std::filesystem::path& path) {
  KILN_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  Baseline baseline{path.filename().string()};
  try {
    const nlohmann::json report = nlohmann::json::parse(text);
    baseline.time_us = report.at("time_us").get<double>();
    const double us_per_cycle = baseline.time_us / std::max(report.at("cycles").get<double>(), 1.0);
    for (const nlohmann::json& launch : report.at("launches")) {
      const double time = launch.at("cycles").get<double>() * us_per_cycle;
      baseline.by_op[launch.at("op").get<std::string>()] += time;
      baseline.by_module[api::ModuleOf(launch.at("name").get<std::string>())] += time;
    }
  } catch (const nlohmann::json::exception& error) {
    return Invalid(path.string(), ": this is not what `kiln run --json` writes: ", error.what());
  }
  return baseline;
}

api::Json Baseline::Report() const {
  return {{"name", name}, {"time_us", time_us}, {"us_by_op", by_op}, {"us_by_module", by_module}};
}

std::string Baseline::Summary(const runtime::RunRecord& run, const tile::Chip& chip) const {
  constexpr size_t kShownOps = 3;
  struct Row {
    std::string name;
    double before = 0;
    double now = 0;
  };
  std::map<std::string, double> times;
  for (const auto& [op, time] : by_op) times[op] = 0;
  for (const api::Total& total : api::TotalsByOp(run))
    times[total.name] = chip.Microseconds(total.cycles);
  std::vector<Row> rows;
  rows.reserve(times.size() + 1);
  for (const auto& [op, time] : times)
    rows.push_back({op, by_op.contains(op) ? by_op.at(op) : 0, time});
  std::ranges::stable_sort(rows, std::greater(),
                           [](const Row& row) { return std::abs(row.now - row.before); });
  rows.resize(std::min(rows.size(), kShownOps));
  rows.insert(rows.begin(), {"the whole run", time_us, chip.Microseconds(run.profile.cycles)});
  std::string text = absl::StrFormat("%-20s %12s %12s %12s\n", "Beside the baseline:", "before, us",
                                     "now, us", "change");
  for (const Row& row : rows)
    absl::StrAppendFormat(&text, "  %-18s %12.2f %12.2f %+12.2f\n", row.name, row.before, row.now,
                          row.now - row.before);
  return text;
}

}  // namespace kiln::tools
