#include "lowering/memory/overlay_checker.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "base/status.h"
#include "lowering/memory/checker.h"

namespace kiln::memory {
namespace {

// Lays the segments end to end, with a space between them that parts any family that straddles two.
absl::Status CheckBranch(const Problem& branch, const std::vector<Spot>& spots,
                         const std::vector<Segment>& segments) {
  if (spots.size() != branch.buffers.size())
    return Invalid("the plan has ", spots.size(), " spots for ", branch.buffers.size(), " buffers");
  int64_t alignment = 1;
  for (const Buffer& buffer : branch.buffers) alignment = std::lcm(alignment, buffer.alignment);
  std::vector<int64_t> bases = {0};
  for (const Segment& segment : segments)
    bases.push_back(RoundUp(bases.back() + segment.height + 1, alignment));
  Plan flat{.arenas = std::vector<Arena>(kMaxMemoryKinds, {bases.back()})};
  for (size_t i = 0; i < spots.size(); ++i) {
    const Buffer& buffer = branch.buffers[i];
    const auto [segment, offset] = spots[i];
    const bool inside = segment ? *segment >= 0 && *segment < std::ssize(segments) && offset >= 0 &&
                                      offset + buffer.size <= segments[*segment].height &&
                                      buffer.memory_kind == segments[*segment].memory_kind
                                : buffer.alias || buffer.storage == Storage::kCallerSupplied;
    if (!inside)
      return Invalid("buffer \"", buffer.name, "\" does not lie inside a segment of its kind");
    if (segment && buffer.storage == Storage::kCallerSupplied)
      return Invalid("buffer \"", buffer.name, "\" is the caller's, but lies in a segment");
    flat.offsets.push_back(segment ? bases[*segment] + offset : offset);
  }
  return CheckPlan(branch, flat);
}

// The families that one anchor ties together count as one buffer.
absl::Status CheckNeverReused(const Overlay& overlay, const OverlayPlan& plan, BranchBuffer own) {
  const Buffer& buffer = overlay.branches[own.branch].buffers[own.buffer];
  const Spot& spot = plan.spots[own.branch][own.buffer];
  const auto anchor_of = [&](int32_t branch, BufferId id) {
    const Problem& problem = overlay.branches[branch];
    while (const std::optional<Alias>& alias = problem.buffers[id].alias) id = alias->parent;
    for (const Group& group : problem.groups) {
      if (std::ranges::count(group.members, id) > 0) id = group.members[0];
    }
    return std::ranges::find_if(overlay.anchors, [&](const Anchor& anchor) {
      return std::ranges::any_of(anchor.members, [&](BranchBuffer member) {
        return member.branch == branch && member.buffer == id;
      });
    });
  };
  const auto anchor = anchor_of(own.branch, own.buffer);
  for (int32_t branch = 0; branch < std::ssize(overlay.branches); ++branch) {
    for (BufferId id = 0; branch != own.branch && id < std::ssize(plan.spots[branch]); ++id) {
      const Buffer& other = overlay.branches[branch].buffers[id];
      const auto [segment, offset] = plan.spots[branch][id];
      if (segment != spot.segment ||
          (other.lifetime.empty() && other.storage != Storage::kNeverReused) ||
          std::max(offset, spot.offset) >=
              std::min(offset + other.size, spot.offset + buffer.size) ||
          (anchor != overlay.anchors.end() && anchor == anchor_of(branch, id)))
        continue;
      return Invalid("buffer \"", buffer.name, "\" is never to be reused, but \"", other.name,
                     "\" of branch ", branch, " has its bytes");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckOverlay(const Overlay& overlay, const OverlayPlan& plan) {
  if (plan.spots.size() != overlay.branches.size())
    return Invalid("the plan has ", plan.spots.size(), " branches, not ", overlay.branches.size());
  for (size_t i = 0; i < plan.spots.size(); ++i) {
    KILN_RETURN_IF_ERROR(Annotate(CheckBranch(overlay.branches[i], plan.spots[i], plan.segments),
                                  absl::StrCat("branch ", i)));
  }
  for (const auto& [members] : overlay.anchors) {
    for (const auto [branch, id] : members) {
      if (plan.spots[branch][id] == plan.spots[members[0].branch][members[0].buffer]) continue;
      return Invalid("buffer \"", overlay.branches[branch].buffers[id].name, "\" of branch ",
                     branch, " is not at its anchor");
    }
  }
  for (int32_t branch = 0; branch < std::ssize(overlay.branches); ++branch) {
    for (BufferId id = 0; const Buffer& buffer : overlay.branches[branch].buffers) {
      if (buffer.storage == Storage::kNeverReused)
        KILN_RETURN_IF_ERROR(CheckNeverReused(overlay, plan, {branch, id}));
      ++id;
    }
  }
  return absl::OkStatus();
}

}  // namespace kiln::memory
