#include "tools/device.h"

#include <utility>

#include "base/file.h"
#include "base/status.h"
#include "simulator/simulator.h"
#include "tools/flags.h"
#include "tools/perfetto.h"

namespace kiln::tools {

absl::StatusOr<tile::Chip> ChipFromFlags() {
  KILN_ASSIGN_OR_RETURN(tile::Chip chip,
                        tile::LoadChip(FLAGS_target.empty() ? tile::kDefaultChip : FLAGS_target));
  absl::StatusOr<tile::Chip> changed = tile::WithOverrides(std::move(chip), FLAGS_target_overrides);
  if (!changed.ok()) return AsWrongUsage(Annotate(changed.status(), "--target_overrides"));
  return changed;
}

std::unique_ptr<hal::Device> OpenDevice(const tile::Chip& chip) {
  return simulator::CreateDevice(
      chip, {.threads = FLAGS_threads, .sanitize = FLAGS_sanitize, .trace = !FLAGS_trace.empty()});
}

absl::StatusOr<bool> TimingOnlyFromFlags() {
  if (FLAGS_timing_only && !FLAGS_outputs.empty()) {
    return AsWrongUsage(Invalid("--timing_only computes no values for --outputs to write"));
  }
  return FLAGS_timing_only && !FLAGS_sanitize;
}

void AddLeaks(const hal::Device& device, std::vector<hal::Hazard>& hazards) {
  if (!FLAGS_sanitize) return;
  for (hal::Hazard& leak : device.FindLeaks()) hazards.push_back(std::move(leak));
}

absl::Status WriteTrace(const hal::Profile& profile, const tile::Chip& chip) {
  return profile.trace ? WriteFile(FLAGS_trace, PerfettoJson(profile, chip)) : absl::OkStatus();
}

}  // namespace kiln::tools
