#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/file.h"
#include "base/median.h"
#include "base/status.h"
#include "tools/cli/command.h"
#include "tools/cli/device.h"
#include "tools/cli/flags.h"
#include "tools/cli/json_report.h"
#include "tools/cli/option_flags.h"
#include "tools/cli/progress_line.h"
#include "tools/replay/plot.h"
#include "tools/replay/replay.h"

namespace kiln::tools {
namespace {

struct Row {
  const ProfiledOp* op = nullptr;
  double measured_us = 0;
  double simulated_us = 0;
  double roofline_us = 0;
  double error() const { return simulated_us / measured_us - 1; }
};

struct Replayed {
  std::vector<Row> rows;
  std::map<std::pair<std::string, std::string>, int64_t> skipped;  // Lines, by operator and reason.
};

Replayed ReplayAll(const BoardProfile& profile, const tile::Chip& chip, Progress& progress) {
  progress.Expect(std::ssize(profile.ops));
  Replayed replayed;
  for (const auto& [type, lines] : profile.incomplete)
    replayed.skipped[{type, "it has no shapes or no time"}] = lines;
  if (!profile.damaged.empty())
    replayed.skipped[{"damaged", absl::StrCat("the first is ", profile.damaged[0])}] =
        std::ssize(profile.damaged);
  const std::vector<std::vector<CacheState>> states = CacheStatesOf(profile, chip.l2_bytes);
  for (size_t i = 0; const ProfiledOp& op : profile.ops) {
    const absl::StatusOr<Estimates> simulated = Simulate(op, states[i++], chip);
    progress.Advance();
    if (simulated.ok()) {
      replayed.rows.push_back(
          {&op, Median(op.durations_us), simulated->simulated_us, simulated->roofline_us});
    } else {
      replayed.skipped[{op.type, std::string(simulated.status().message())}] +=
          std::ssize(op.durations_us);
    }
  }
  std::ranges::stable_sort(replayed.rows, {},
                           [](const Row& row) { return std::pair(row.op->type, row.measured_us); });
  return replayed;
}

std::string ShowRows(const std::vector<Row>& rows, Json& report) {
  std::string text = absl::StrFormat("%-28s %6s %12s %12s %7s  %s\n", "type", "count",
                                     "measured us", "simulated us", "error", "input shapes");
  for (const Row& row : rows) {
    const size_t count = row.op->durations_us.size();
    absl::StrAppendFormat(&text, "%-28s %6d %12.2f %12.2f %+6.0f%%  %s\n", row.op->type, count,
                          row.measured_us, row.simulated_us, 100 * row.error(),
                          row.op->input_shapes);
    report["rows"].push_back({{"type", row.op->type},
                              {"input_shapes", row.op->input_shapes},
                              {"count", count},
                              {"measured_us", row.measured_us},
                              {"simulated_us", row.simulated_us},
                              {"roofline_us", row.roofline_us}});
  }
  return text;
}

std::string ShowSummary(const std::vector<Row>& rows, Json& report) {
  std::map<std::string, std::vector<double>> by_type;
  std::vector<double> all;
  for (const Row& row : rows)
    by_type[row.op->type].push_back(all.emplace_back(std::abs(row.error())));
  std::string text =
      absl::StrFormat("\n%-28s %6s %12s %12s\n", "type", "shapes", "median error", "worst error");
  const auto add = [&](const std::string& name, const std::vector<double>& errors) {
    absl::StrAppendFormat(&text, "%-28s %6d %11.1f%% %11.1f%%\n", name, errors.size(),
                          100 * Median(errors), 100 * std::ranges::max(errors));
  };
  for (const auto& [type, errors] : by_type) add(type, errors);
  if (all.empty()) return "";
  add("all", all);
  report["median_error"] = Median(all);
  return text;
}

std::string ShowCoverage(const std::vector<Row>& rows, double compute_us, Json& report) {
  if (rows.empty()) return "";
  std::vector<double> errors;
  double covered_us = 0;
  for (const Row& row : rows) {
    errors.push_back(std::abs(row.roofline_us / row.measured_us - 1));
    for (const double us : row.op->durations_us) covered_us += us;
  }
  report["roofline_median_error"] = Median(errors);
  report["covered_time_share"] = covered_us / compute_us;
  return absl::StrFormat(
      "\nA plain roofline has a median error of %.1f%%. The rows cover %.0f%% of the compute "
      "time.\n",
      100 * Median(errors), 100 * covered_us / compute_us);
}

void NoteMismatches(const BoardProfile& profile, const tile::Chip& chip) {
  if (profile.split_cores.value_or(chip.split_cores) != chip.split_cores) {
    std::cerr << "note: the profile cannot be from " << chip.name << ", as its columns are for "
              << (chip.split_cores ? "coupled" : "separate")
              << " cube and vector cores; set --target\n";
  }
  if (const double clock = profile.clock_mhz.value_or(chip.clock_mhz);
      std::abs(clock / chip.clock_mhz - 1) > 0.01) {
    std::cerr << "note: the profile's cycles imply " << clock << " MHz, but " << chip.name
              << " is simulated at " << chip.clock_mhz
              << "; try --target_overrides=clock_mhz=" << clock << "\n";
  }
}

std::string ShowSkipped(const Replayed& replayed, Json& report) {
  int64_t total = 0;
  std::string text;
  for (const auto& [cause, lines] : replayed.skipped) {
    total += lines;
    absl::StrAppendFormat(&text, "%8d %s: %s\n", lines, cause.first, cause.second);
  }
  report["skipped"] = total;
  return absl::StrCat("\nSkipped ", total, " lines", total > 0 ? ":\n" : ".\n", text);
}

absl::StatusOr<ExitStatus> Replay(std::span<const std::string> operands) {
  KILN_ASSIGN_OR_RETURN(const tile::Chip chip, ChipFromFlags());
  KILN_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(operands[0]));
  KILN_ASSIGN_OR_RETURN(const BoardProfile profile, Annotate(ParseProfile(text), operands[0]));
  NoteMismatches(profile, chip);
  const Replayed replayed = WithProgress(
      "Replaying", [&](Progress& progress) { return ReplayAll(profile, chip, progress); });
  Json report = {{"target", chip.name}, {"rows", Json::array()}};
  std::string shown = ShowRows(replayed.rows, report);
  shown += ShowSummary(replayed.rows, report);
  shown += ShowCoverage(replayed.rows, profile.compute_us, report);
  shown += ShowSkipped(replayed, report);
  if (!FLAGS_html.empty()) {
    std::vector<PlotPoint> points;
    points.reserve(replayed.rows.size());
    for (const Row& row : replayed.rows)
      points.push_back({absl::StrCat(row.op->type, " ", row.op->input_shapes), row.measured_us,
                        row.simulated_us});
    KILN_RETURN_IF_ERROR(WriteFile(FLAGS_html, ReplayPage(points, shown)));
  }
  KILN_RETURN_IF_ERROR(WriteJsonReport(report));
  std::cout << shown;
  return ExitStatus::kSuccess;
}

}  // namespace

Command ReplayCommand() {
  return {
      .name = "replay",
      .operand = "PROFILE.csv",
      .summary = "Simulate the operators in a board's kernel_details.csv, and compare the times.",
      .example =
          "kiln replay kernel_details.csv --target=Ascend910B4 --target_overrides=clock_mhz=1650",
      .flags = {OptionFlag("target"),
                OptionFlag("target_overrides"),
                {"html", "FILE", "Write a page that plots simulated against measured times."}},
      .run = Replay};
}

}  // namespace kiln::tools
