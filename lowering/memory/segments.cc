#include "lowering/memory/segments.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "base/status.h"
#include "lowering/memory/planner.h"
#include "lowering/memory/reduction.h"

namespace kiln::memory {
namespace {

struct Family {
  std::vector<BufferId> members;
  std::vector<const Group*> groups;
  int64_t size = 0;
  int64_t alignment = 1;
  Interval lifetime{INT64_MAX, INT64_MIN};  // From its first live time to its last.

  void Add(BufferId id, const Buffer& buffer, int64_t offset) {
    members.push_back(id);
    size = std::max(size, offset + buffer.size);
    alignment = std::lcm(alignment, buffer.alignment);
    const Interval live =
        buffer.storage == Storage::kNeverReused ? Interval{INT64_MIN, INT64_MAX} : buffer.lifetime;
    if (!live.empty())
      lifetime = {std::min(lifetime.lower, live.lower), std::max(lifetime.upper, live.upper)};
  }
};
using Families = std::vector<const Family*>;

// A segment in the making.
struct Shelf {
  std::vector<std::pair<const Family*, int64_t>> starts;
  int64_t height = 0;

  void Add(const Family* family, int64_t start) {
    starts.emplace_back(family, start);
    height = std::max(height, start + family->size);
  }
};

// Largest first, each into the first segment that is idle for its lifetime.
std::vector<Shelf> OneAtATime(Families families) {
  std::ranges::stable_sort(families, std::greater(), &Family::size);
  std::vector<Shelf> shelves;
  std::vector<std::map<int64_t, int64_t>> busy;  // For each segment, lifetimes by their end.
  for (const Family* family : families) {
    const Interval lifetime = family->lifetime;
    const auto idle = std::ranges::find_if(busy, [&](const std::map<int64_t, int64_t>& lifetimes) {
      const auto next = lifetimes.upper_bound(lifetime.lower);
      return next == lifetimes.end() || next->second >= lifetime.upper;
    });
    const size_t index = idle - busy.begin();
    shelves.resize(std::max(shelves.size(), index + 1));
    busy.resize(shelves.size());
    shelves[index].Add(family, 0);
    if (!lifetime.empty()) busy[index][lifetime.upper] = lifetime.lower;
  }
  return shelves;
}

class Slicer {
 public:
  Slicer(const Problem& problem, const std::vector<Seat>& seats, int64_t limit)
      : problem_(problem), seats_(seats), limit_(limit), renumbered_(problem.buffers.size()) {}

  // Plans all of them, and cuts the plan from the bottom up. What a cut goes through is planned
  // again.
  absl::Status Slice(Families families, std::vector<Shelf>& shelves) {
    while (!families.empty()) {
      KILN_ASSIGN_OR_RETURN(const Plan plan, PlanMemory(PartOf(families)));
      std::multimap<int64_t, const Family*> by_start;
      int64_t alignment = 1;
      for (const Family* family : std::exchange(families, {})) {
        const BufferId first = family->members[0];
        by_start.emplace(plan.offsets[renumbered_[first]] - seats_[first].offset, family);
        alignment = std::lcm(alignment, family->alignment);
      }
      std::optional<int64_t> base;
      for (const auto& [start, family] : by_start) {
        if (!base || start - *base >= limit_) {
          base = start - start % alignment;
          shelves.emplace_back();
        }
        if (start - *base <= limit_ - family->size) {
          shelves.back().Add(family, start - *base);
        } else {
          families.push_back(family);
        }
      }
    }
    std::erase_if(shelves, [](const Shelf& shelf) { return shelf.starts.empty(); });
    return absl::OkStatus();
  }

 private:
  Problem PartOf(const Families& families) {
    Problem part;
    for (const Family* family : families) {
      for (const BufferId id : family->members) {
        renumbered_[id] = static_cast<BufferId>(part.buffers.size());
        part.buffers.push_back(problem_.buffers[id]);
      }
      for (const Group* group : family->groups) {
        for (BufferId& member : part.groups.emplace_back(*group).members)
          member = renumbered_[member];
      }
    }
    for (Buffer& buffer : part.buffers) {
      if (buffer.alias) buffer.alias->parent = renumbered_[buffer.alias->parent];
    }
    return part;
  }

  const Problem& problem_;
  const std::vector<Seat>& seats_;
  int64_t limit_;
  std::vector<BufferId> renumbered_;  // Each buffer's place in the last part that held it.
};

// By memory kind, and then by block.
std::map<int, std::map<int32_t, Family>> FamiliesOf(const Problem& problem,
                                                    const std::vector<Seat>& seats) {
  std::map<int, std::map<int32_t, Family>> families;
  const auto family_of = [&](BufferId id) {
    const std::optional<int32_t> block = seats[id].block;
    return block ? &families[problem.buffers[id].memory_kind][*block] : nullptr;
  };
  for (BufferId id = 0; id < std::ssize(seats); ++id) {
    if (Family* family = family_of(id)) family->Add(id, problem.buffers[id], seats[id].offset);
  }
  for (const Group& group : problem.groups) {
    if (!group.members.empty()) family_of(group.members[0])->groups.push_back(&group);
  }
  return families;
}

}  // namespace

absl::StatusOr<SegmentedPlan> PlanSegments(const Problem& problem, int64_t limit) {
  if (limit < 1) return Invalid("a segment cannot be limited to ", limit, " bytes");
  for (const Buffer& buffer : problem.buffers) {
    if (buffer.pinned_offset)
      return Unsupported("buffer \"", buffer.name, "\" is pinned, which segments do not allow");
  }
  KILN_ASSIGN_OR_RETURN(const Reduction reduction, Reduce(problem));
  SegmentedPlan plan;
  for (const Seat& seat : reduction.seats) plan.spots.push_back({.offset = seat.offset});
  Slicer slicer(problem, reduction.seats, limit);
  for (const auto& [kind, families] : FamiliesOf(problem, reduction.seats)) {
    Families small;
    Families large;
    for (const auto& [block, family] : families)
      (family.size > limit ? large : small).push_back(&family);
    std::vector<Shelf> shelves = OneAtATime(std::move(large));
    KILN_RETURN_IF_ERROR(slicer.Slice(std::move(small), shelves));
    std::ranges::stable_sort(shelves, std::greater(), &Shelf::height);
    for (const Shelf& shelf : shelves) {
      for (const auto& [family, start] : shelf.starts) {
        for (const BufferId id : family->members)
          plan.spots[id] = {static_cast<int32_t>(plan.segments.size()),
                            start + plan.spots[id].offset};
      }
      plan.segments.push_back({kind, shelf.height});
    }
  }
  return plan;
}

}  // namespace kiln::memory
