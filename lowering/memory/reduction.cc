#include "lowering/memory/reduction.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>
#include <tuple>

#include "base/arithmetic.h"
#include "base/status.h"

namespace kiln::memory {
namespace {

using Limits = std::numeric_limits<int64_t>;
using Outline = absl::InlinedVector<Holding, 1>;

template <typename... Parts>
absl::Status InvalidBuffer(const Buffer& buffer, const Parts&... parts) {
  return Invalid("buffer \"", buffer.name, "\": ", parts...);
}

// A buffer's place in its family, which is known by its first buffer.
struct Tie {
  BufferId head = -1;
  int64_t offset = 0;
};

absl::Status TieGroups(const Problem& problem, std::vector<Tie>& ties) {
  for (const Group& group : problem.groups) {
    int64_t offset = 0;
    for (BufferId id : group.members) {
      if (id < 0 || id >= std::ssize(ties)) {
        return Invalid("a group names buffer ", id, ", but there are ", ties.size());
      }
      const Buffer& buffer = problem.buffers[id];
      if (ties[id].head >= 0) return InvalidBuffer(buffer, "it is in a group twice");
      if (buffer.alias || buffer.storage == Storage::kCallerSupplied) {
        return InvalidBuffer(buffer, "a group's member can be neither an alias nor the caller's");
      }
      ties[id] = {group.members[0], offset};
      const std::optional<int64_t> end = CheckedAdd(offset, buffer.size);
      if (!end) return InvalidBuffer(buffer, "its group's size overflows 64 bits");
      offset = *end;
    }
  }
  return absl::OkStatus();
}

absl::Status TieAliases(const std::vector<Buffer>& buffers, std::vector<Tie>& ties) {
  std::vector<std::pair<BufferId, Alias>> path;
  for (BufferId start = 0; start < std::ssize(buffers); ++start) {
    for (BufferId id = start; ties[id].head < 0;) {
      const Buffer& buffer = buffers[id];
      if (!buffer.alias) {
        ties[id].head = id;
        break;
      }
      const auto [parent, offset] = *buffer.alias;
      if (parent < 0 || parent >= std::ssize(buffers)) {
        return InvalidBuffer(buffer, "its parent is buffer ", parent, ", but there are ",
                             buffers.size());
      }
      if (offset < 0 || offset > buffers[parent].size - buffer.size) {
        return InvalidBuffer(buffer, "its ", buffer.size, " bytes at offset ", offset,
                             " must lie within the ", buffers[parent].size, " of \"",
                             buffers[parent].name, "\"");
      }
      if (path.size() == buffers.size()) return InvalidBuffer(buffer, "it is an alias of itself");
      path.emplace_back(id, *buffer.alias);
      id = parent;
    }
    for (; !path.empty(); path.pop_back()) {
      const auto& [id, alias] = path.back();
      ties[id] = {ties[alias.parent].head, ties[alias.parent].offset + alias.offset};
    }
  }
  return absl::OkStatus();
}

// Adds the constraints of a buffer that lies `offset` into `block`.
absl::Status Join(const Buffer& buffer, int64_t offset, Block& block) {
  if (offset % buffer.alignment != 0) {
    return InvalidBuffer(buffer, "it lies ", offset, " bytes into its parent or group, which is ",
                         "not a multiple of its alignment ", buffer.alignment);
  }
  const std::optional<int64_t> alignment =
      CheckedMul(block.alignment / std::gcd(block.alignment, buffer.alignment), buffer.alignment);
  if (!alignment) return InvalidBuffer(buffer, "its family's alignment overflows 64 bits");
  block.alignment = *alignment;
  block.size = std::max(block.size, offset + buffer.size);
  if (buffer.hint && *buffer.hint >= offset) block.hint = *buffer.hint - offset;
  if (buffer.pinned_offset) {
    const int64_t start = *buffer.pinned_offset - offset;
    if (start < 0 || start != block.pinned_offset.value_or(start)) {
      return InvalidBuffer(buffer, "its pin contradicts its place in its parent or group");
    }
    block.pinned_offset = start;
  }
  if (block.pinned_offset.value_or(0) % block.alignment != 0) {
    return InvalidBuffer(buffer, "its family is pinned where it cannot be aligned");
  }
  return absl::OkStatus();
}

// From the lowest live byte to the highest, at each time.
Outline Hull(Outline holdings) {
  if (holdings.size() < 2) return holdings;
  std::vector<std::tuple<int64_t, bool, const Interval*>> events;
  for (const auto& [time, bytes] : holdings) {
    events.emplace_back(time.lower, true, &bytes);
    events.emplace_back(time.upper, false, &bytes);
  }
  std::ranges::sort(events);
  Outline hull;
  std::multiset<int64_t> edges;
  int64_t from = 0;
  for (const auto& [time, starts, bytes] : events) {
    if (!edges.empty() && from < time) {
      const Interval span{*edges.begin(), *edges.rbegin()};
      if (!hull.empty() && hull.back().time.upper == from && hull.back().bytes == span) {
        hull.back().time.upper = time;
      } else {
        hull.push_back({{from, time}, span});
      }
    }
    from = time;
    for (int64_t edge : {bytes->lower, bytes->upper}) {
      starts ? edges.insert(edge) : edges.erase(edges.find(edge));
    }
  }
  return hull;
}

// Gives the blocks their pieces, and returns each section's time. Only the moments at which the
// live set is maximal matter: a start that is followed by an end.
std::vector<int64_t> CutIntoSections(std::vector<Outline> outlines, Packing& packing) {
  std::vector<std::pair<int64_t, bool>> events;
  for (Outline& outline : outlines) {
    outline = Hull(std::move(outline));
    for (const Holding& holding : outline) {
      events.emplace_back(holding.time.lower, true);
      events.emplace_back(holding.time.upper, false);
    }
  }
  std::ranges::sort(events);
  std::vector<int64_t> times;
  for (size_t i = 1; i < events.size(); ++i) {
    if (events[i - 1].second && !events[i].second) times.push_back(events[i - 1].first);
  }
  const auto section = [&](int64_t time) {
    return static_cast<int32_t>(std::ranges::lower_bound(times, time) - times.begin());
  };
  for (size_t i = 0; i < outlines.size(); ++i) {
    for (const auto& [time, bytes] : outlines[i]) {
      packing.blocks[i].pieces.push_back(
          {section(time.lower), section(time.upper), bytes.lower, bytes.upper});
    }
  }
  packing.sections = static_cast<int32_t>(times.size());
  return times;
}

}  // namespace

absl::InlinedVector<Holding, 1> Holdings(const Buffer& buffer) {
  Outline holdings;
  const Interval whole{0, buffer.size};
  const auto hold = [&](Interval time, Interval bytes) {
    if (!time.empty() && !bytes.empty()) holdings.push_back({time, bytes});
  };
  if (buffer.storage == Storage::kNeverReused) {
    hold({Limits::min(), Limits::max()}, whole);
    return holdings;
  }
  Interval rest = buffer.lifetime;
  for (const Gap& gap : buffer.gaps) {
    hold({rest.lower, gap.time.lower}, whole);
    hold(gap.time, gap.window);
    rest.lower = gap.time.upper;
  }
  hold(rest, whole);
  return holdings;
}

absl::StatusOr<Reduction> Reduce(const Problem& problem) {
  const std::vector<Buffer>& buffers = problem.buffers;
  if (std::ssize(buffers) > kMaxBuffers) {
    return Invalid("a problem may have ", kMaxBuffers, " buffers, but this has ", buffers.size());
  }
  int kinds = 1;
  for (const Buffer& buffer : buffers) {
    if (absl::Status valid = Validate(buffer); !valid.ok()) {
      return InvalidBuffer(buffer, valid.message());
    }
    kinds = std::max(kinds, buffer.memory_kind + 1);
  }
  std::vector<Tie> ties(buffers.size());
  KILN_RETURN_IF_ERROR(TieGroups(problem, ties));
  KILN_RETURN_IF_ERROR(TieAliases(buffers, ties));

  Reduction reduction;
  reduction.packings.resize(kinds);
  reduction.seats.resize(buffers.size());
  std::vector<std::vector<Outline>> outlines(kinds);
  std::vector<int32_t> block_of_head(buffers.size(), -1);
  for (size_t id = 0; id < buffers.size(); ++id) {
    const Buffer& buffer = buffers[id];
    const auto [head, offset] = ties[id];
    const int kind = buffer.memory_kind;
    if (kind != buffers[head].memory_kind) {
      return InvalidBuffer(buffer, "its memory kind differs from that of \"", buffers[head].name,
                           "\", to which it is tied");
    }
    reduction.seats[id].offset = offset;
    if (buffers[head].storage == Storage::kCallerSupplied) {
      Block outside{.pinned_offset = 0};
      KILN_RETURN_IF_ERROR(Join(buffer, offset, outside));
      continue;
    }
    std::vector<Block>& blocks = reduction.packings[kind].blocks;
    int32_t& block = block_of_head[head];
    if (block < 0) {
      block = static_cast<int32_t>(blocks.size());
      blocks.emplace_back();
      outlines[kind].emplace_back();
    }
    reduction.seats[id].block = block;
    KILN_RETURN_IF_ERROR(Join(buffer, offset, blocks[block]));
    for (const auto& [time, bytes] : Holdings(buffer)) {
      outlines[kind][block].push_back({time, {offset + bytes.lower, offset + bytes.upper}});
    }
  }
  for (int kind = 0; kind < kinds; ++kind) {
    Packing& packing = reduction.packings[kind];
    StackHeight stack;
    for (const Block& block : packing.blocks) {
      KILN_RETURN_IF_ERROR(stack.Add(block.size, block.alignment, block.pinned_offset));
    }
    reduction.section_times.push_back(CutIntoSections(std::move(outlines[kind]), packing));
  }
  return reduction;
}

}  // namespace kiln::memory
