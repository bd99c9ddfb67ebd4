#include "api/report/bottleneck.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "ir/tile/latency.h"

namespace kiln::api {
namespace {

using tile::Pipe;

tile::CoreKind KindOf(const hal::LaunchProfile& launch) {
  return launch.engine == hal::Engine::kVector ? tile::CoreKind::kVector : tile::CoreKind::kCube;
}

std::string Bar(absl::string_view name, double share) {
  constexpr int kWidth = 40;
  return absl::StrFormat("  %-8s %5.1f%% %s\n", name, 100 * share,
                         std::string(std::lround(share * kWidth), '#'));
}

}  // namespace

double DramShare(const hal::LaunchProfile& launch, const tile::Chip& chip) {
  return static_cast<double>(launch.dram_bytes) / DramBytesPerCycle(chip) /
         static_cast<double>(std::max<int64_t>(launch.cycles, 1));
}

std::string BottleneckOf(const hal::LaunchProfile& launch, int64_t blocks, const tile::Chip& chip) {
  if (launch.engine == hal::Engine::kControlCpu) return "the control CPU";
  if (launch.engine == hal::Engine::kLinks) return "the links between chips";
  const double fixed = (static_cast<double>(chip.Cycles(chip.launch_us)) +
                        StartCycles(chip, std::min(blocks, chip.Cores(KindOf(launch))))) /
                       static_cast<double>(std::max<int64_t>(launch.cycles, 1));
  if (fixed >= 0.5) return "the fixed cost of a launch";
  // From here on, shares are of the time after that cost, on the cores that had work.
  const auto pipe = static_cast<Pipe>(std::ranges::max_element(launch.busy) - launch.busy.begin());
  const int64_t cores = chip.Cores(KindOf(launch));
  const double share = launch.busy[pipe] / (1 - fixed) * static_cast<double>(cores) /
                       static_cast<double>(std::min(blocks, cores));
  // A pipe that waits for DRAM counts as busy.
  const bool transfers = pipe == Pipe::kMte2 || pipe == Pipe::kMte3 || pipe == Pipe::kFixpipe;
  if (DramShare(launch, chip) / chip.dram_efficiency / (1 - fixed) >=
      (transfers ? 0.8 : std::max(share, 0.8)))
    return "DRAM bandwidth";
  return absl::StrCat(
      share < 0.5 ? "waiting, for flags or for other cores; the busiest is " : "", "the ",
      NameOf(pipe), " pipe",
      blocks < cores ? absl::StrCat(", with only ", blocks, " of ", cores, " cores at work") : "");
}

std::string PipesSummary(const hal::LaunchProfile& launch, int64_t blocks, const tile::Chip& chip) {
  std::string text;
  for (const tile::CoreKind kind : AllOf<tile::CoreKind>()) {
    if (kind != KindOf(launch) && launch.engine != hal::Engine::kMixed) continue;
    absl::StrAppend(&text, "Busy share, over all ", chip.Cores(kind), " ", NameOf(kind),
                    " cores:\n");
    for (const Pipe pipe : AllOf<Pipe>()) {
      if (chip.Has(kind, pipe)) text += Bar(NameOf(pipe), launch.busy_by_core[kind][pipe]);
    }
  }
  text += Bar("DRAM", DramShare(launch, chip));
  if (launch.spill_bytes > 0)
    absl::StrAppend(&text, "Spilled and reloaded: ", launch.spill_bytes, " bytes\n");
  return absl::StrCat(text, "Bottleneck: ", BottleneckOf(launch, blocks, chip), "\n");
}

}  // namespace kiln::api
