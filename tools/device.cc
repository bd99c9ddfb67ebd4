#include "tools/device.h"

#include <utility>

#include "base/status.h"
#include "simulator/simulator.h"
#include "tools/flags.h"

namespace kiln::tools {

absl::StatusOr<tile::Chip> ChipFromFlags() {
  KILN_ASSIGN_OR_RETURN(tile::Chip chip,
                        tile::LoadChip(FLAGS_target.empty() ? tile::kDefaultChip : FLAGS_target));
  absl::StatusOr<tile::Chip> changed = tile::WithOverrides(std::move(chip), FLAGS_target_overrides);
  if (!changed.ok()) return AsWrongUsage(Annotate(changed.status(), "--target_overrides"));
  return changed;
}

std::unique_ptr<hal::Device> OpenDevice(const tile::Chip& chip) {
  return simulator::CreateDevice(chip, {.threads = FLAGS_threads});
}

}  // namespace kiln::tools
