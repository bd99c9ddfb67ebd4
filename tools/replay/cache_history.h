// What L2 holds at each line of a profile. A profile has no addresses, so an input is taken for the
// result of an earlier line if it has that result's size and type, and a result is taken to be
// written over a tensor of its size if L2 has one.
#ifndef KILN_TOOLS_REPLAY_CACHE_HISTORY_H_
#define KILN_TOOLS_REPLAY_CACHE_HISTORY_H_

#include <compare>
#include <cstdint>
#include <vector>

#include "tools/replay/profile_csv.h"

namespace kiln::tools {

struct CacheState {
  std::vector<int64_t> resident_bytes;  // The size of each input that is still there.
  bool has_code = false;                // An operator of this type ran a short while ago.
  double dirty_share = 0;               // In eighths, so that many lines have the same state.

  friend auto operator<=>(const CacheState&, const CacheState&) = default;
};

// For each of the profile's ops, the state at each of its lines. The first line finds L2 cold.
std::vector<std::vector<CacheState>> CacheStatesOf(const BoardProfile& profile, int64_t l2_bytes);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_REPLAY_CACHE_HISTORY_H_
