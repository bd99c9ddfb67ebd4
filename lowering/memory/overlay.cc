#include "lowering/memory/overlay.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/status.h"
#include "lowering/memory/reduction.h"

namespace kiln::memory {
namespace {

bool HasTies(const Overlay& overlay) {
  return !overlay.anchors.empty() ||
         std::ranges::any_of(overlay.branches, [](const Problem& branch) {
           return std::ranges::count(branch.buffers, Storage::kNeverReused, &Buffer::storage) > 0;
         });
}

// The nth largest segment of a kind is shared by all branches.
absl::StatusOr<OverlayPlan> PlanApart(const Overlay& overlay) {
  OverlayPlan result;
  std::map<std::pair<int, int>, int32_t> shared;  // By kind and rank.
  for (const Problem& branch : overlay.branches) {
    KILN_ASSIGN_OR_RETURN(SegmentedPlan plan, PlanSegments(branch, overlay.max_segment_bytes));
    std::map<int, int> ranks;
    std::vector<int32_t> indices;
    for (const auto& [kind, height] : plan.segments) {
      const auto [entry, added] = shared.try_emplace({kind, ranks[kind]++}, shared.size());
      if (added) result.segments.push_back({kind});
      int64_t& most = result.segments[indices.emplace_back(entry->second)].height;
      most = std::max(most, height);
    }
    for (Spot& spot : plan.spots) {
      if (spot.segment) spot.segment = indices[*spot.segment];
    }
    result.spots.push_back(std::move(plan.spots));
  }
  return result;
}

// Gives the branch a stretch of time of its own, from `now` on. Groups become aliases of one parent
// each, since a group's member cannot also be an alias of its anchor.
absl::Status Append(const Problem& branch, Problem& joint, int64_t& now) {
  KILN_RETURN_IF_ERROR(Reduce(branch).status());  // It checks the rules.
  std::vector<int64_t> times;
  for (const Buffer& buffer : branch.buffers) {
    times.insert(times.end(), {buffer.lifetime.lower, buffer.lifetime.upper});
    for (const Gap& gap : buffer.gaps) times.insert(times.end(), {gap.time.lower, gap.time.upper});
  }
  std::ranges::sort(times);
  const auto shift = [&](Interval& time) {
    for (int64_t* end : {&time.lower, &time.upper})
      *end = now + (std::ranges::lower_bound(times, *end) - times.begin());
  };
  const auto first = static_cast<BufferId>(joint.buffers.size());
  for (Buffer buffer : branch.buffers) {
    shift(buffer.lifetime);
    for (Gap& gap : buffer.gaps) shift(gap.time);
    if (buffer.alias) buffer.alias->parent += first;
    joint.buffers.push_back(std::move(buffer));
  }
  now += std::ssize(times);
  for (const Group& group : branch.groups) {
    Buffer parent{.name = "a group"};
    for (const BufferId id : group.members) {
      Buffer& member = joint.buffers[first + id];
      member.alias = {static_cast<BufferId>(joint.buffers.size()), parent.size};
      parent.size += member.size;
      parent.memory_kind = member.memory_kind;
    }
    joint.buffers.push_back(std::move(parent));
  }
  return absl::OkStatus();
}

// The members, or the groups that they start, become aliases of one parent that is never live.
absl::Status Tie(const Overlay& overlay, const Anchor& anchor, const std::vector<BufferId>& firsts,
                 std::set<BufferId>& anchored, Problem& joint) {
  Buffer parent{.name = "an anchor"};
  std::set<int32_t> branches;
  for (const auto [branch, id] : anchor.members) {
    if (branch < 0 || branch >= std::ssize(firsts) || id < 0 ||
        id >= std::ssize(overlay.branches[branch].buffers))
      return Invalid("an anchor names buffer ", id, " of branch ", branch,
                     ", which does not exist");
    const Buffer& member = overlay.branches[branch].buffers[id];
    Buffer* root = &joint.buffers[firsts[branch] + id];
    if (root->alias && root->alias->offset == 0) root = &joint.buffers[root->alias->parent];
    if (member.alias || root->alias || !anchored.insert(firsts[branch] + id).second ||
        member.storage == Storage::kCallerSupplied || !branches.insert(branch).second)
      return Invalid("buffer \"", member.name, "\" cannot be anchored");
    root->alias = {static_cast<BufferId>(joint.buffers.size())};
    parent.size = std::max(parent.size, root->size);
    parent.memory_kind = root->memory_kind;
  }
  joint.buffers.push_back(std::move(parent));
  return absl::OkStatus();
}

absl::StatusOr<OverlayPlan> PlanTogether(const Overlay& overlay) {
  Problem joint;
  std::vector<BufferId> firsts;
  int64_t now = 0;
  for (const Problem& branch : overlay.branches) {
    firsts.push_back(static_cast<BufferId>(joint.buffers.size()));
    KILN_RETURN_IF_ERROR(Append(branch, joint, now));
  }
  std::set<BufferId> anchored;
  for (const Anchor& anchor : overlay.anchors)
    KILN_RETURN_IF_ERROR(Tie(overlay, anchor, firsts, anchored, joint));
  KILN_ASSIGN_OR_RETURN(SegmentedPlan plan, PlanSegments(joint, overlay.max_segment_bytes));
  OverlayPlan result{std::move(plan.segments)};
  for (size_t i = 0; i < firsts.size(); ++i) {
    const auto first = plan.spots.begin() + firsts[i];
    result.spots.emplace_back(first, first + std::ssize(overlay.branches[i].buffers));
  }
  return result;
}

}  // namespace

absl::StatusOr<OverlayPlan> PlanOverlay(const Overlay& overlay) {
  return HasTies(overlay) ? PlanTogether(overlay) : PlanApart(overlay);
}

}  // namespace kiln::memory
