#include "lowering/exec/arenas.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/exec/footprint.h"
#include "lowering/memory/overlay_checker.h"
#include "lowering/memory/peak.h"

namespace kiln::lowering {
namespace {

void Place(const memory::Problem& problem, const std::vector<memory::Spot>& spots,
           exec::Section& section) {
  const int64_t peak = memory::PeakOf(problem.buffers).time;
  for (size_t i = 0; const memory::Buffer& buffer : problem.buffers) {
    const memory::Spot& spot = spots[i++];
    const size_t segment = spot.segment.value_or(0);
    section.arenas.resize(std::max(section.arenas.size(), segment + 1));
    exec::Arena& arena = section.arenas[segment];
    arena.bytes = std::max(arena.bytes, spot.offset + buffer.size);
    if (buffer.lifetime.lower <= peak && peak < buffer.lifetime.upper)
      arena.lower_bound += buffer.size;
  }
  for (exec::Value& value : section.values) {
    exec::Place& place = value.place;
    if (place.space != exec::Space::kArena) continue;
    value.root = place.index;
    place = {exec::Space::kArena, spots[value.root].segment.value_or(0),
             spots[value.root].offset + place.offset};
  }
}

}  // namespace

absl::Status PlanArenas(Assembly& assembly, int64_t max_segment_bytes) {
  exec::Executable& executable = assembly.executable;
  memory::Overlay overlay{.branches = std::move(assembly.problems),
                          .max_segment_bytes = max_segment_bytes};
  for (auto& [operand, anchor] : assembly.anchors) overlay.anchors.push_back(std::move(anchor));

  // The peak alone may rule the model out, before any time goes into planning.
  exec::Footprint footprint = exec::FootprintOf(executable);
  for (const memory::Problem& problem : overlay.branches)
    footprint.arenas = std::max(footprint.arenas, memory::PeakOf(problem.buffers).bytes);
  KILN_RETURN_IF_ERROR(exec::CheckFits(footprint, executable.chip));

  KILN_ASSIGN_OR_RETURN(const memory::OverlayPlan plan, memory::PlanOverlay(overlay));
  KILN_RETURN_IF_ERROR(Annotate(memory::CheckOverlay(overlay, plan),
                                "a bug in Kiln: the planner made a wrong plan"));
  for (const memory::Segment& segment : plan.segments)
    executable.host.arenas.push_back(static_cast<ir::MemoryKind>(segment.memory_kind));
  for (size_t i = 0; i < executable.sections.size(); ++i)
    Place(overlay.branches[i], plan.spots[i], executable.sections[i]);
  return exec::CheckFits(exec::FootprintOf(executable), executable.chip);
}

}  // namespace kiln::lowering
