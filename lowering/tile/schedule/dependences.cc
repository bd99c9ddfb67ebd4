#include "lowering/tile/schedule/dependences.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "lowering/tile/schedule/uses.h"

namespace kiln::lowering {
namespace {

using tile::Pipe;

// For each pipe, a statement's position in the passes laid end to end, from 1; 0 for none.
using Positions = EnumArray<Pipe, int>;

// The latest statements that one statement must follow. The flags inside a region order it against
// its own earlier passes. Those are left out here, so that they do not hide an older source.
class Sources {
 public:
  Sources(int node, int count) : node_(node), count_(count) {}

  void Add(Pipe to, const Positions& positions) {
    for (const Pipe from : AllOf<Pipe>()) {
      if ((positions[from] - 1) % count_ == node_) continue;
      latest_[to][from] = std::max(latest_[to][from], positions[from]);
    }
  }

  int Latest(Pipe to, Pipe from) const { return latest_[to][from]; }

  std::vector<Dependence> InPass(int pass) const {
    std::vector<Dependence> dependences;
    for (const Pipe to : AllOf<Pipe>()) {
      for (const Pipe from : AllOf<Pipe>()) {
        const int position = latest_[to][from] - 1;
        if (from == to || position < 0) continue;
        dependences.push_back({position % count_, from, node_, to, pass - position / count_});
      }
    }
    return dependences;
  }

 private:
  int node_;
  int count_;  // Of the block's statements.
  EnumArray<Pipe, Positions> latest_{};
};

// A signal follows the latest transfers, and a transfer follows the latest awaits.
class ExchangeHistory {
 public:
  ExchangeHistory() {
    for (auto& pipes : outlasts_awaits_) pipes.fill(true);
  }

  // `sources` has the statement's dependences through memory, which may imply these.
  void Conflicts(const PipeUse& use, Sources& sources) const {
    for (const Pipe to : AllOf<Pipe>()) {
      if (!use.exchanges.transfers[to]) continue;
      Positions needed{};
      for (const Pipe from : AllOf<Pipe>()) {
        if (use.inner.exchanges.transfers_follow[to][from]) continue;
        if (use.exchanges.signals[to]) {
          if (!FollowsTransfers(use, sources, to, from)) needed[from] = transfers_[from];
        } else if (!FollowsAwaits(sources, to, from)) {
          needed[from] = awaits_[from];
        }
      }
      sources.Add(to, needed);
    }
  }

  void Record(const PipeUse& use, int position) {
    for (const Pipe pipe : AllOf<Pipe>()) {
      if (use.exchanges.transfers[pipe]) transfers_[pipe] = position;
      if (!use.exchanges.awaits[pipe]) continue;
      awaits_[pipe] = position;
      for (const Pipe other : AllOf<Pipe>()) {
        outlasts_awaits_[other][pipe] &= use.inner.exchanges.outlasts_awaits[other][pipe];
      }
    }
  }

 private:
  // Whether a region's transfers on `to` already come after those before it on `from`, because they
  // follow a pipe that waits for those.
  bool FollowsTransfers(const PipeUse& use, const Sources& sources, Pipe to, Pipe from) const {
    return std::ranges::any_of(AllOf<Pipe>(), [&](Pipe via) {
      return use.inner.exchanges.transfers_follow[to][via] &&
             sources.Latest(via, from) >= transfers_[from];
    });
  }

  // Whether `to` already comes after the awaits on `from`, because it waits for a pipe that does.
  bool FollowsAwaits(const Sources& sources, Pipe to, Pipe from) const {
    return std::ranges::any_of(AllOf<Pipe>(), [&](Pipe via) {
      return outlasts_awaits_[via][from] && (via == to || sources.Latest(to, via) >= awaits_[from]);
    });
  }

  Positions transfers_{};
  Positions awaits_{};
  PipeRelation outlasts_awaits_{};  // What holds for all the statements so far.
};

// The latest accesses to each byte of one memory or argument.
class AccessMap {
 public:
  // Adds the accesses that conflict with this one to `sources`.
  void Conflicts(int64_t begin, int64_t end, bool writes, Pipe pipe, Sources& sources) {
    for (auto at = Split(begin), last = Split(end); at != last; ++at) {
      sources.Add(pipe, writes ? at->second.accessed : at->second.written);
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
                                 bool repeats, std::span<const InnerOrder> inner) {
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
  for (int node = 0; node < count; ++node) {
    uses.push_back(UsesOf(program, block.statements[node]));
    result.pipes[node].exchanges = ExchangesOf(program, block.statements[node]);
    result.pipes[node].inner = inner[node];
  }
  ExchangeHistory exchanged;
  const int last_pass = repeats ? 2 : 0;
  for (int pass = 0; pass <= last_pass; ++pass) {
    for (int node = 0; node < count; ++node) {
      const int position = pass * count + node + 1;
      Sources sources(node, count);
      for (const Use& use : uses[node]) {
        for_each_range(use, pass, [&](AccessMap& map, int64_t begin, int64_t end) {
          map.Conflicts(begin, end, use.writes, use.pipe, sources);
        });
      }
      for (const Use& use : uses[node]) {
        result.pipes[node].used[use.pipe] = true;
        for_each_range(use, pass, [&](AccessMap& map, int64_t begin, int64_t end) {
          map.Record(begin, end, use.writes, use.pipe, position);
        });
      }
      exchanged.Conflicts(result.pipes[node], sources);
      exchanged.Record(result.pipes[node], position);
      if (pass == last_pass) result.incoming[node] = sources.InPass(pass);
    }
  }
  return result;
}

}  // namespace kiln::lowering
