#include "lowering/memory/segments.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/status.h"
#include "lowering/memory/checker.h"
#include "lowering/memory/peak.h"
#include "lowering/memory/planner.h"

namespace kiln::memory {
namespace {

struct Segment {
  std::vector<BufferId> members;
  std::vector<int64_t> offsets;
  int64_t height = 0;

  void Add(BufferId id, int64_t offset, int64_t size) {
    members.push_back(id);
    offsets.push_back(offset);
    height = std::max(height, offset + size);
  }
};

Problem PartOf(const Problem& problem, const std::vector<BufferId>& ids) {
  Problem part;
  for (const BufferId id : ids) part.buffers.push_back(problem.buffers[id]);
  return part;
}

// Largest first, each into the first segment that is idle for its lifetime.
std::vector<Segment> OneAtATime(const Problem& problem, std::vector<BufferId> ids) {
  std::ranges::stable_sort(ids, std::greater(),
                           [&](BufferId id) { return problem.buffers[id].size; });
  std::vector<Segment> segments;
  std::vector<std::map<int64_t, int64_t>> busy;  // For each segment, lifetimes by their end.
  for (const BufferId id : ids) {
    const Interval lifetime = problem.buffers[id].lifetime;
    const auto idle = std::ranges::find_if(busy, [&](const std::map<int64_t, int64_t>& lifetimes) {
      const auto next = lifetimes.upper_bound(lifetime.lower);
      return next == lifetimes.end() || next->second >= lifetime.upper;
    });
    const size_t index = idle - busy.begin();
    segments.resize(std::max(segments.size(), index + 1));
    busy.resize(segments.size());
    segments[index].Add(id, 0, problem.buffers[id].size);
    if (!lifetime.empty()) busy[index][lifetime.upper] = lifetime.lower;
  }
  return segments;
}

// Plans all of them, and cuts the plan from the bottom up. What a cut goes through is planned
// again.
absl::Status Slice(const Problem& problem, std::vector<BufferId> ids, int64_t limit,
                   std::vector<Segment>& segments) {
  while (!ids.empty()) {
    KILN_ASSIGN_OR_RETURN(const Plan plan, PlanMemory(PartOf(problem, ids)));
    std::multimap<int64_t, BufferId> by_offset;
    int64_t alignment = 1;
    for (size_t i = 0; i < ids.size(); ++i) {
      by_offset.emplace(plan.offsets[i], ids[i]);
      alignment = std::lcm(alignment, problem.buffers[ids[i]].alignment);
    }
    ids.clear();
    std::optional<int64_t> base;
    for (const auto& [offset, id] : by_offset) {
      if (!base || offset - *base >= limit) {
        base = offset - offset % alignment;
        segments.emplace_back();
      }
      const int64_t size = problem.buffers[id].size;
      if (offset - *base <= limit - size) {
        segments.back().Add(id, offset - *base, size);
      } else {
        ids.push_back(id);
      }
    }
  }
  std::erase_if(segments, [](const Segment& segment) { return segment.members.empty(); });
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SegmentedPlan> PlanSegments(const Problem& problem, int64_t limit) {
  if (limit < 1) return Invalid("a segment cannot be limited to ", limit, " bytes");
  std::vector<BufferId> small;
  std::vector<BufferId> large;
  StackHeight total;
  for (BufferId id = 0; const Buffer& buffer : problem.buffers) {
    KILN_RETURN_IF_ERROR(Validate(buffer));
    KILN_RETURN_IF_ERROR(total.Add(buffer.size, buffer.alignment, std::nullopt));
    const Buffer plain{buffer.name, buffer.lifetime, buffer.size, buffer.alignment};
    if (buffer != plain || !problem.groups.empty()) {
      return Unsupported("segments take no constraint but alignment");
    }
    (buffer.size > limit ? large : small).push_back(id++);
  }
  std::vector<Segment> segments = OneAtATime(problem, large);
  KILN_RETURN_IF_ERROR(Slice(problem, small, limit, segments));
  std::ranges::stable_sort(segments, std::greater(), &Segment::height);

  SegmentedPlan result;
  result.offsets.resize(problem.buffers.size());
  result.segments.resize(problem.buffers.size());
  const int64_t peak = PeakOf(problem.buffers).time;
  for (const Segment& segment : segments) {
    Arena arena{.height = segment.height};
    for (size_t i = 0; const BufferId id : segment.members) {
      const Buffer& buffer = problem.buffers[id];
      result.offsets[id] = segment.offsets[i++];
      result.segments[id] = static_cast<int32_t>(result.arenas.size());
      if (buffer.lifetime.lower <= peak && peak < buffer.lifetime.upper)
        arena.lower_bound += buffer.size;
    }
    result.arenas.push_back(arena);
    KILN_RETURN_IF_ERROR(
        Annotate(CheckPlan(PartOf(problem, segment.members), {segment.offsets, {arena}}),
                 "the planner made a wrong segment"));
  }
  return result;
}

}  // namespace kiln::memory
