#include "tools/summary.h"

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
#include "ir/elements.h"
#include "ir/exec/footprint.h"

namespace kiln::tools {
namespace {

constexpr int64_t kShownValues = 6;
constexpr size_t kShownLaunches = 8;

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

std::string CostliestLaunches(const exec::Executable& executable, const hal::Profile& profile) {
  if (profile.launches.empty()) return "";
  std::vector<std::pair<const hal::LaunchProfile*, absl::string_view>> launches;
  for (const exec::Step& step : executable.steps) {
    if (const auto* launch = std::get_if<exec::Launch>(&step.action)) {
      launches.emplace_back(&profile.launches[launches.size()], launch->op->name);
    }
  }
  std::ranges::stable_sort(launches, std::greater(),
                           [](const auto& entry) { return entry.first->cycles; });
  launches.resize(std::min(launches.size(), kShownLaunches));
  std::string text = absl::StrFormat(
      "Costliest launches (%d of %d):\n  %10s %6s  %-12s %-12s %-13s %s\n", launches.size(),
      profile.launches.size(), "cycles", "share", "op", "engine", "busiest pipe", "name");
  for (const auto& [launch, op] : launches) {
    const auto* busiest = std::ranges::max_element(launch->busy);
    const auto pipe = static_cast<tile::Pipe>(busiest - launch->busy.begin());
    absl::StrAppendFormat(
        &text, "  %10d %5.1f%%  %-12s %-12s %-13s %s\n", launch->cycles,
        Percent(static_cast<double>(launch->cycles), profile.cycles), op, NameOf(launch->engine),
        *busiest > 0 ? absl::StrFormat("%s %.0f%%", NameOf(pipe), 100 * *busiest) : "-",
        launch->name);
  }
  return text;
}

}  // namespace

std::string PortsSummary(absl::string_view title, std::span<const exec::Port> ports,
                         std::span<const ir::Tensor> tensors) {
  std::string text = absl::StrCat(title, ports.empty() ? ": none\n" : ":\n");
  for (size_t i = 0; i < ports.size(); ++i) {
    absl::StrAppend(&text, "  ", ports[i].name, " : ", ir::ToString(ports[i].type), "\n");
    if (tensors.empty()) continue;
    text += ir::IsFloat(ports[i].type.dtype) ? ValuesText<float>(tensors[i])
                                             : ValuesText<int64_t>(tensors[i]);
  }
  return text;
}

std::string MemorySummary(const exec::Gears& gears) {
  const exec::Footprint footprint = exec::FootprintOf(gears);
  const size_t segments = exec::SharedBufferSizes(gears)[exec::Space::kArena].size();
  std::string text = absl::StrCat("Memory: arena ", BytesText(footprint.arenas),
                                  segments > 1 ? absl::StrCat(" in ", segments, " segments") : "",
                                  " (lower bound ", BytesText(footprint.arena_lower_bound),
                                  "), weights ", BytesText(footprint.weights),
                                  ", inputs and outputs ", BytesText(footprint.ports), "\n");
  for (size_t i = 0; i < gears.size() && gears.size() > 1; ++i) {
    absl::StrAppend(&text, "  gear ", i, ": ", exec::Describe(gears[i].inputs),
                    " needs an arena of ", BytesText(exec::FootprintOf(gears[i]).arenas), "\n");
  }
  return text;
}

std::string RunSummary(const exec::Gears& gears, size_t gear, const hal::Profile& profile) {
  const exec::Executable& executable = gears[gear];
  return absl::StrCat(
      absl::StrFormat("Time: %.2f us on a simulated %s (%d cycles); the roofline is %.2f us\n",
                      executable.chip.Microseconds(profile.cycles), executable.chip.name,
                      profile.cycles, exec::RooflineMicroseconds(executable)),
      MemorySummary(gears), CostliestLaunches(executable, profile));
}

std::string StepsSummary(const exec::Executable& executable) {
  std::string text = absl::StrFormat("Launches:\n  %6s  %-12s %-12s %-30s %s\n", "stream", "op",
                                     "runs on", "result", "name");
  for (const exec::Step& step : executable.steps) {
    const std::vector<exec::ValueId> writes = exec::AccessesOf(step).writes;
    if (writes.empty()) continue;
    const exec::Value& result = executable[writes[0]];
    const auto* launch = std::get_if<exec::Launch>(&step.action);
    std::string place = launch != nullptr ? "control_cpu" : "-";
    if (launch != nullptr && launch->tile_call) {
      place = absl::StrCat(launch->tile_call->blocks, " ",
                           NameOf(executable.programs[launch->tile_call->program]->core));
    }
    absl::StrAppendFormat(&text, "  %6d  %-12s %-12s %-30s %s\n", step.stream,
                          launch != nullptr ? launch->op->name : "copy", place,
                          ir::ToString(result.type),
                          launch != nullptr ? launch->name : result.name);
  }
  return text;
}

std::string HazardsSummary(const hal::Profile& profile) {
  std::string text;
  for (const hal::Hazard& hazard : profile.hazards) {
    absl::StrAppend(&text, "hazard (", hazard.kind, "): ", hazard.message, "\n");
  }
  return text;
}

}  // namespace kiln::tools
