// The static memory planning problem: give each buffer an offset in the arena of its memory kind,
// so that no two buffers hold one byte at one time. Sizes and offsets are in bytes.
//
//   offset
//      6 +-------+---+
//        |   b   | d |     a: [0, 2) size 4     c: [2, 5) size 3
//      4 +---+---+   |     b: [0, 4) size 2     d: [4, 6) size 3
//        |   +---+-+-+
//        | a |  c  |       The peak of live bytes is 6, so this plan is optimal.
//      0 +---+-----+--- time
//        0   2   4   6
//
// Time is any total order of the caller's. To keep apart two buffers whose uses are not ordered
// (they run on different streams), stretch the lifetime of the earlier one up to the first time
// from which every later step is ordered after its last use. To overlay alternatives such as gears,
// give each its own stretch of time; a buffer that needs one offset in all of them has gaps.
#ifndef KILN_LOWERING_MEMORY_PROBLEM_H_
#define KILN_LOWERING_MEMORY_PROBLEM_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace kiln::memory {

inline constexpr int64_t kMaxBuffers = 10'000'000;
inline constexpr int kMaxMemoryKinds = 64;

// An index into Problem::buffers.
using BufferId = int32_t;

// [lower, upper), of times or of bytes.
struct Interval {
  int64_t lower = 0;
  int64_t upper = 0;

  bool empty() const { return lower >= upper; }
  bool operator==(const Interval&) const = default;
};

// A part of a lifetime in which the buffer holds only `window` of its bytes, by default none.
struct Gap {
  Interval time;
  Interval window;

  bool operator==(const Gap&) const = default;
};

// Puts a buffer wholly inside another: a view, an in-place result, or one input of a Concat.
struct Alias {
  BufferId parent = 0;  // May be an alias itself, and may come later in the problem.
  int64_t offset = 0;

  bool operator==(const Alias&) const = default;
};

enum class Storage : uint8_t {
  kReusable,        // Holds its bytes for its lifetime.
  kNeverReused,     // Holds its bytes at all times.
  kCallerSupplied,  // Lies outside every arena, as do its aliases.
};

struct Buffer {
  std::string name;   // For messages.
  Interval lifetime;  // May be empty.
  int64_t size = 0;   // With any padding that the device needs. May be zero.
  int64_t alignment = 1;
  int memory_kind = 0;  // Each kind has its own arena. Kinds count up from 0.
  Storage storage = Storage::kReusable;
  std::vector<Gap> gaps;  // In order of time, disjoint, and within the lifetime.
  std::optional<Alias> alias;
  std::optional<int64_t> pinned_offset;
  std::optional<int64_t> hint;  // A suggested offset.

  bool operator==(const Buffer&) const = default;
};

// Buffers that lie end to end, in this order. None is an alias, caller-supplied, or in two groups.
struct Group {
  std::vector<BufferId> members;
};

// Buffers tied by aliases and groups form a family, which moves as one. They have one memory kind,
// and each one's distance from the family's start is a multiple of its alignment. Each keeps its
// own lifetime (a parent's need not cover its aliases'), and the planner does not keep them from
// overlapping one another. At any time a family holds everything from its lowest live byte to its
// highest.
struct Problem {
  std::vector<Buffer> buffers;
  std::vector<Group> groups;
};

// Checks the rules above that concern one buffer alone. The error does not name the buffer.
absl::Status Validate(const Buffer& buffer);

// The height of all buffers stacked above the highest pin. It must fit in 64 bits, so that no sum
// in the planner can overflow.
class StackHeight {
 public:
  absl::Status Add(int64_t size, int64_t alignment, std::optional<int64_t> pinned_offset);

 private:
  int64_t total_ = 0;
  int64_t highest_pin_ = 0;
};

struct Arena {
  // Every buffer ends at or below this.
  int64_t height = 0;
  // The peak of live bytes, or the end of one large or pinned buffer if that is more.
  int64_t lower_bound = 0;
  // The height is the bound, or alignment or a complete search rules out anything lower.
  bool proven_optimal = false;
};

struct Plan {
  // For each buffer, from the start of its arena. A caller-supplied buffer has 0, and its aliases
  // have their distance from its start.
  std::vector<int64_t> offsets;
  // For each memory kind up to the highest in use; never empty.
  std::vector<Arena> arenas;
};

}  // namespace kiln::memory

#endif  // KILN_LOWERING_MEMORY_PROBLEM_H_
