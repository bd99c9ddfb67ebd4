#include "tools/report/summary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/devices.h"
#include "api/report/memory_use.h"
#include "api/report/planned_launches.h"
#include "api/report/totals.h"
#include "ir/elements.h"
#include "ir/exec/footprint.h"
#include "ir/exec/gears.h"

namespace kiln::tools {
namespace {

constexpr int64_t kShownValues = 6;
constexpr size_t kShownLaunches = 3;
constexpr size_t kLineLength = 100;
constexpr size_t kLongestName = 36;

std::string BytesText(int64_t bytes) {
  if (bytes < 1024) return absl::StrCat(bytes, " B");
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return absl::StrFormat("%.1f %s", amount, kUnits[unit]);
}

template <typename Number>
std::string ValuesText(const ir::Tensor& tensor) {
  const ir::DType dtype = tensor.type().dtype;
  const int64_t count = tensor.type().elements();
  if (count == 0) return "";
  std::vector<Number> chunk;
  const auto load = [&](int64_t start, int64_t most) {
    chunk.resize(std::min(most, count - start));
    ir::LoadElements<Number>(dtype, &tensor.bytes()[start * ir::SizeOf(dtype)], chunk);
  };
  load(0, kShownValues);
  const std::string first = absl::StrCat("    ", absl::StrJoin(chunk, " "));
  if (count <= kShownValues) return first + "\n";

  Number least = 0;
  Number most = 0;
  int64_t most_at = -1;
  int64_t nans = 0;
  for (int64_t index = 0; index < count;) {
    load(index, 4096);
    for (const Number value : chunk) {
      if (std::isnan(value)) {
        ++nans;
      } else {
        if (most_at < 0 || value < least) least = value;
        if (most_at < 0 || value > most) std::tie(most, most_at) = std::pair(value, index);
      }
      ++index;
    }
  }
  std::vector<std::string> facts;
  if (most_at >= 0) facts.push_back(absl::StrCat("min ", least, ", max ", most, " at ", most_at));
  if (nans > 0) facts.push_back(absl::StrCat(nans, " NaN"));
  return absl::StrCat(first, " ... (", absl::StrJoin(facts, ", "), ")\n");
}

double Percent(double part, int64_t whole) {
  return whole == 0 ? 0 : 100 * part / static_cast<double>(whole);
}

// A name that is too long for a line keeps its end, which says most.
std::string Shortened(const std::string& name, size_t most) {
  if (name.size() <= most) return name;
  const auto starts_letter = [](char byte) { return (byte & 0xC0) != 0x80; };
  return "..." + std::string(std::find_if(name.end() - static_cast<ptrdiff_t>(most) + 3, name.end(),
                                          starts_letter),
                             name.end());
}

// As many of the costliest as fit a line.
std::string TotalsLine(std::string line, const std::vector<api::Total>& totals) {
  int64_t all = 0;
  for (const api::Total& total : totals) all += total.cycles;
  bool any = false;
  for (const api::Total& total : totals) {
    const std::string part =
        absl::StrFormat("%s %s %.0f%%", any ? "," : "", Shortened(total.name, kLongestName),
                        Percent(static_cast<double>(total.cycles), all));
    if (line.size() + part.size() > kLineLength) break;
    if (!total.name.empty()) line += part;
    any |= !total.name.empty();
  }
  return any ? line + "\n" : "";
}

std::string MemoryText(const exec::Executable& executable, const api::MemoryUse& use) {
  const exec::Footprint& footprint = use.footprint;
  const size_t segments = executable.host.arenas.size();
  std::string text = absl::StrCat(
      "Memory: ", BytesText(use.total()), " in all: arena ", BytesText(footprint.arenas),
      segments > 1 ? absl::StrCat(" in ", segments, " segments") : "", " (lower bound ",
      BytesText(footprint.arena_lower_bound), "), weights ", BytesText(footprint.weights),
      ", inputs and outputs ", BytesText(footprint.ports), "\n");
  return text;
}

}  // namespace

std::string TargetText(const exec::Executable& executable) {
  if (api::CapabilitiesOf(executable.device).simulated) return executable.chip.name;
  return absl::StrCat("Ascend boards (checked against ", executable.chip.name, ")");
}

std::string PortsSummary(absl::string_view title, std::span<const exec::Port> ports,
                         std::span<const ir::Tensor> tensors, size_t most) {
  std::string text = absl::StrCat(title, ports.empty() ? ": none\n" : ":\n");
  for (size_t i = 0; i < ports.size(); ++i) {
    if (ports.size() > most && i + 1 == most)
      return absl::StrCat(text, "  ... and ", ports.size() - i, " more\n");
    absl::StrAppend(&text, "  ", ports[i].name, " : ", exec::TypeText(ports[i]), "\n");
    if (tensors.empty()) continue;
    ir::WithNumberFor(ports[i].type.dtype,
                      [&]<typename Number>() { text += ValuesText<Number>(tensors[i]); });
  }
  return text;
}

std::string MemorySummary(const exec::Executable& executable) {
  std::string text = MemoryText(executable, api::MemoryUseOf(executable));
  for (size_t i = 0; i < executable.host.gears.size(); ++i) {
    absl::StrAppend(&text, "  gear ", i, ": ",
                    exec::Describe(exec::InputsOfGear(executable.host, i)), " needs an arena of ",
                    BytesText(exec::ArenaBytesOfGear(executable, i)), "\n");
  }
  if (!executable.host.operations.empty())
    text += "  Tensors whose shapes a run decides are not counted; that run allocates them.\n";
  return text;
}

std::string CopiesSummary(const exec::HostProgram& program) {
  std::string text = absl::StrCat("Zero-copy: ", NameOf(program.zero_copy),
                                  program.copied.empty() ? "; no output is copied\n" : "\n");
  for (const auto& [output, reason] : program.copied)
    absl::StrAppend(&text, "  \"", program.outputs[output].name, "\" is copied: ", reason, "\n");
  return text;
}

std::string RunSummary(const exec::Executable& executable, const runtime::RunRecord& run) {
  return absl::StrCat(
      absl::StrFormat(
          "Time: %.2f us on %s %s (%d cycles); the roofline is %.2f us\n",
          executable.chip.Microseconds(run.profile.cycles),
          api::CapabilitiesOf(executable.device).simulated ? "a simulated" : "the board, an",
          executable.chip.name, run.profile.cycles, run.roofline_us),
      MemoryText(executable, api::MemoryUseOf(executable, run)),
      run.cached_bytes > 0
          ? absl::StrCat("  The caching allocator holds ", BytesText(run.cached_bytes),
                         " of it, for tensors whose shapes the run decided.\n")
          : "",
      TotalsLine("By op:", api::TotalsByOp(run)),
      TotalsLine("By module:", api::TotalsByModule(run)));
}

std::string CostliestLaunches(const runtime::RunRecord& run) {
  const hal::Profile& profile = run.profile;
  if (profile.launches.empty()) return "";
  std::vector<std::pair<const hal::LaunchProfile*, absl::string_view>> launches;
  launches.reserve(profile.launches.size());
  for (size_t i = 0; const hal::LaunchProfile& launch : profile.launches)
    launches.emplace_back(&launch, run.launches[i++].op->name);
  std::ranges::stable_sort(launches, std::greater(),
                           [](const auto& entry) { return entry.first->cycles; });
  launches.resize(std::min(launches.size(), kShownLaunches));
  std::string text = absl::StrFormat(
      "Costliest launches (%d of %d):\n  %10s %6s  %-16s %-11s %-13s %s\n", launches.size(),
      profile.launches.size(), "cycles", "share", "op", "engine", "busiest pipe", "name");
  for (const auto& [launch, op] : launches) {
    const auto* busiest = std::ranges::max_element(launch->busy);
    const auto pipe = static_cast<tile::Pipe>(busiest - launch->busy.begin());
    absl::StrAppendFormat(
        &text, "  %10d %5.1f%%  %-16s %-11s %-13s %s\n", launch->cycles,
        Percent(static_cast<double>(launch->cycles), profile.cycles), op, NameOf(launch->engine),
        *busiest > 0 ? absl::StrFormat("%s %.0f%%", NameOf(pipe), 100 * *busiest) : "-",
        Shortened(launch->name, kLongestName));
  }
  return text;
}

std::string AdviceSummary(std::span<const api::Advice> advice) {
  std::string text;
  for (const api::Advice& item : advice)
    absl::StrAppendFormat(&text, "Try %s: it simulates at %.2f us, %.0f%% less; %s\n", item.flag,
                          item.time_us, 100 * item.saving, item.price);
  return text;
}

std::string LaunchesSummary(const exec::Executable& executable, size_t gear) {
  std::string text = absl::StrFormat("Launches:\n  %6s  %-12s %-12s %-30s %s\n", "stream", "op",
                                     "runs on", "result", "name");
  for (const api::PlannedLaunch& launch : api::LaunchesOfGear(executable, gear)) {
    const exec::Launch* fixed = launch.fixed;
    const std::string blocks =
        fixed && fixed->tile_call ? absl::StrCat(fixed->tile_call->blocks, " ") : "";
    absl::StrAppendFormat(
        &text, "  %6d  %-12s %-12s %-30s %s\n", launch.stream, launch.op->name,
        absl::StrCat(blocks, NameOf(launch.engine)),
        fixed ? ir::ToString((*launch.section)[fixed->outputs[0]].type) : "decided in each run",
        launch.name);
  }
  return text;
}

std::string ComparisonSummary(const Comparison& comparison) {
  if (!comparison.first_mismatch)
    return absl::StrCat("Compared with the reference: all ", comparison.compared,
                        " results agree\n");
  const auto& [node, value, error] = *comparison.first_mismatch;
  return absl::StrCat("Compared with the reference: node \"", node,
                      "\" is the first to stray, after ", comparison.compared - 1,
                      " results that agree\n  In \"", value, "\" ", error, "\n");
}

std::string HazardsSummary(const hal::Profile& profile) {
  std::string text;
  for (const hal::Hazard& hazard : profile.hazards) {
    absl::StrAppend(&text, "hazard (", hazard.kind, "): ", hazard.message, "\n");
  }
  return text;
}

}  // namespace kiln::tools
