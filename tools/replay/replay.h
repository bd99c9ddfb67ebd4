// Simulating the operators of a board's profile.
#ifndef KILN_TOOLS_REPLAY_REPLAY_H_
#define KILN_TOOLS_REPLAY_REPLAY_H_

#include <span>

#include "absl/status/statusor.h"
#include "tools/replay/cache_history.h"
#include "tools/replay/profile_csv.h"

namespace kiln::tools {

struct Estimates {
  double simulated_us = 0;
  // A launch's fixed cost, and the longer of the products at the cube's peak and the operands at
  // DRAM's.
  double roofline_us = 0;
};

// The median over runs of the operator from each of these states, on as many cores as the vendor
// gave it. Changes of layout around a convolution or a pool are left out, as the profile has them
// in lines of their own.
absl::StatusOr<Estimates> Simulate(const ProfiledOp& op, std::span<const CacheState> states,
                                   tile::Chip chip);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_REPLAY_REPLAY_H_
