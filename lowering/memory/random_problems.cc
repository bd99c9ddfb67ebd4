#include "lowering/memory/random_problems.h"

#include <algorithm>
#include <string>
#include <vector>

namespace kiln::memory {
namespace {

void Add(Problem& problem, Interval lifetime, int64_t size) {
  problem.buffers.push_back({std::to_string(problem.buffers.size()), lifetime, size});
}

// Whether the buffers after those that have offsets can be added within the height.
bool Completes(const std::vector<Buffer>& buffers, int64_t height, std::vector<int64_t>& offsets) {
  if (offsets.size() == buffers.size()) return true;
  const Buffer& buffer = buffers[offsets.size()];
  for (int64_t offset = 0; offset + buffer.size <= height; offset += buffer.alignment) {
    bool clear = offset == buffer.pinned_offset.value_or(offset);
    for (size_t i = 0; clear && i < offsets.size(); ++i) {
      const Buffer& other = buffers[i];
      clear =
          std::max(buffer.lifetime.lower, other.lifetime.lower) >=
              std::min(buffer.lifetime.upper, other.lifetime.upper) ||
          std::max(offset, offsets[i]) >= std::min(offset + buffer.size, offsets[i] + other.size);
    }
    if (!clear) continue;
    offsets.push_back(offset);
    if (Completes(buffers, height, offsets)) return true;
    offsets.pop_back();
  }
  return false;
}

}  // namespace

Problem CrowdedProblem(int buffers, int height, Random& random) {
  Problem problem;
  std::vector<size_t> live;
  int64_t room = height;
  int64_t time = 0;
  while (std::ssize(problem.buffers) < buffers) {
    if (room == 0) {
      ++time;
      for (int64_t ends = 1 + random.Below(2); ends > 0 && !live.empty(); --ends) {
        const auto ending = live.begin() + random.Below(std::ssize(live));
        problem.buffers[*ending].lifetime.upper = time;
        room += problem.buffers[*ending].size;
        live.erase(ending);
      }
    }
    const int64_t size = std::min(room, 1 + random.Below(height / 2));
    room -= size;
    live.push_back(problem.buffers.size());
    Add(problem, {time, buffers}, size);
  }
  return problem;
}

void AddAlignmentsAndPin(Problem& problem, Random& random) {
  const int64_t shared = 1 + random.Below(3);
  const bool mixed = random.Below(2) == 0;
  for (Buffer& buffer : problem.buffers) {
    buffer.alignment = mixed ? 1 + random.Below(2) * random.Below(4) : shared;
  }
  if (random.Below(2) == 0) {
    Buffer& buffer = problem.buffers[random.Below(std::ssize(problem.buffers))];
    buffer.pinned_offset = buffer.alignment * random.Below(4);
  }
}

void AddShapes(Problem& problem, Random& random) {
  std::vector<Buffer>& buffers = problem.buffers;
  Group group;
  for (BufferId id = 0; id < std::ssize(buffers); ++id) {
    Buffer& buffer = buffers[id];
    if (buffer.pinned_offset || buffer.alignment > 1) continue;
    const auto part_of = [&](Interval whole) {
      const int64_t lower = whole.lower + random.Below(whole.upper - whole.lower + 1);
      return Interval{lower, lower + random.Below(whole.upper - lower + 1)};
    };
    const int64_t shape = random.Below(16);
    const auto other = static_cast<BufferId>(random.Below(id + 1));
    if (shape < 4) {
      buffer.gaps = {{part_of(buffer.lifetime), part_of({0, buffer.size})}};
    } else if (shape < 8 && other < id && buffers[other].size >= buffer.size) {
      buffer.alias = {other, part_of({0, buffers[other].size - buffer.size}).lower};
    } else if (shape < 11) {
      group.members.push_back(id);
    } else if (shape < 13) {
      buffer.storage = shape == 11 ? Storage::kNeverReused : Storage::kCallerSupplied;
    }
  }
  problem.groups.push_back(group);
}

Problem PerfectPacking(int buffers, int64_t height, Random& random) {
  Problem problem;
  Add(problem, {0, 1 << 20}, height);
  while (std::ssize(problem.buffers) < buffers) {
    Buffer& whole = problem.buffers[random.Below(std::ssize(problem.buffers))];
    const auto [lower, upper] = whole.lifetime;
    const int64_t size = whole.size;
    if (upper - lower < 3 || size < 3) continue;
    const int64_t span = 1 + random.Below((upper - lower - 1) / 2);
    const int64_t depth = 1 + random.Below((size - 1) / 2);
    const int64_t cut = random.Below(3);
    if (cut == 0) {
      whole.size = depth;
      Add(problem, {lower, upper}, size - depth);
    } else if (cut == 1) {
      whole.lifetime.upper = lower + span;
      Add(problem, {lower + span, upper}, size);
    } else {
      whole.lifetime = {lower + span, upper - span};
      whole.size = size - 2 * depth;
      Add(problem, {lower, upper - span}, depth);
      Add(problem, {upper - span, upper}, size - depth);
      Add(problem, {lower + span, upper}, depth);
      Add(problem, {lower, lower + span}, size - depth);
    }
  }
  return problem;
}

int64_t BruteForceHeight(const Problem& problem) {
  int64_t height = 0;
  for (std::vector<int64_t> offsets; !Completes(problem.buffers, height, offsets);) ++height;
  return height;
}

}  // namespace kiln::memory
