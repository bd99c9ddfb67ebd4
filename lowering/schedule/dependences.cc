#include "lowering/schedule/dependences.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "lowering/schedule/uses.h"

namespace kiln::lowering {
namespace {

using tile::Pipe;

// For each pipe, a statement's position in the passes laid end to end, from 1; 0 for none.
using Positions = EnumArray<Pipe, int>;

// The latest accesses to each byte of one memory or argument.
class AccessMap {
 public:
  // Raises `latest` to the accesses that conflict with this one.
  void Conflicts(int64_t begin, int64_t end, bool writes, Positions& latest) {
    for (auto at = Split(begin), last = Split(end); at != last; ++at) {
      const Positions& conflicting = writes ? at->second.accessed : at->second.written;
      for (const Pipe pipe : AllOf<Pipe>())
        latest[pipe] = std::max(latest[pipe], conflicting[pipe]);
    }
  }

  void Record(int64_t begin, int64_t end, bool writes, Pipe pipe, int position) {
    for (auto at = Split(begin), last = Split(end); at != last; ++at) {
      at->second.accessed[pipe] = position;
      if (writes) at->second.written[pipe] = position;
    }
  }

 private:
  struct Segment {
    Positions accessed{};
    Positions written{};
  };

  std::map<int64_t, Segment>::iterator Split(int64_t offset) {
    const auto after = segments_.upper_bound(offset);
    return segments_.try_emplace(after, offset, std::prev(after)->second);
  }

  std::map<int64_t, Segment> segments_ = {{0, {}}};  // By first byte.
};

}  // namespace

BlockDependences FindDependences(const tile::Program& program, const tile::Block& block,
                                 bool repeats) {
  const int count = static_cast<int>(block.statements.size());
  const absl::flat_hash_set<tile::TileId> own(block.tiles.begin(), block.tiles.end());
  EnumArray<tile::Memory, AccessMap> memories;
  std::map<tile::ArgumentId, AccessMap> arguments;
  // In one pass, the block's own tiles have one address. Any other may have either.
  const auto for_each_range = [&](const Use& use, int pass, auto&& visit) {
    if (!use.tile()) {
      visit(arguments[std::get<tile::ArgumentId>(use.resource)], use.begin, use.end);
      return;
    }
    const tile::Tile& tile = program[*use.tile()];
    for (size_t slot = 0; slot < tile.addresses.size(); ++slot) {
      if (own.contains(*use.tile()) && slot != pass % tile.addresses.size()) continue;
      visit(memories[tile.memory], tile.addresses[slot], tile.addresses[slot] + tile.bytes());
    }
  };

  BlockDependences result{std::vector<PipeUse>(count), std::vector<std::vector<Dependence>>(count)};
  std::vector<std::vector<Use>> uses;
  uses.reserve(count);
  for (const tile::Statement& statement : block.statements)
    uses.push_back(UsesOf(program, statement));
  const int last_pass = repeats ? 2 : 0;
  for (int pass = 0; pass <= last_pass; ++pass) {
    for (int node = 0; node < count; ++node) {
      EnumArray<Pipe, Positions> latest{};
      for (const Use& use : uses[node]) {
        for_each_range(use, pass, [&](AccessMap& map, int64_t begin, int64_t end) {
          map.Conflicts(begin, end, use.writes, latest[use.pipe]);
        });
      }
      for (const Use& use : uses[node]) {
        result.pipes[node].used[use.pipe] = true;
        for_each_range(use, pass, [&](AccessMap& map, int64_t begin, int64_t end) {
          map.Record(begin, end, use.writes, use.pipe, pass * count + node + 1);
        });
      }
      if (pass < last_pass) continue;
      for (const Pipe to : AllOf<Pipe>()) {
        for (const Pipe from : AllOf<Pipe>()) {
          const int position = latest[to][from] - 1;
          if (from == to || position < 0 || position % count == node) continue;
          result.incoming[node].push_back(
              {position % count, from, node, to, pass - position / count});
        }
      }
    }
  }
  return result;
}

}  // namespace kiln::lowering
