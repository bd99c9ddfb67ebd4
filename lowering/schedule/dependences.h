// Which statements of a block must wait for which on another pipe, given the tiles' addresses.
#ifndef KILN_LOWERING_SCHEDULE_DEPENDENCES_H_
#define KILN_LOWERING_SCHEDULE_DEPENDENCES_H_

#include <vector>

#include "ir/tile/program.h"

namespace kiln::lowering {

// Statement `target` must not start on pipe `to` until statement `source`, `distance` passes
// earlier, has ended on pipe `from`.
struct Dependence {
  int source = 0;
  tile::Pipe from = tile::Pipe::kScalar;
  int target = 0;
  tile::Pipe to = tile::Pipe::kScalar;
  int distance = 0;  // Up to 2, since tiles rotate between two addresses.
};

// For each pipe, some others.
using PipeRelation = EnumArray<tile::Pipe, EnumArray<tile::Pipe, bool>>;

struct PipeUse {
  EnumArray<tile::Pipe, bool> used{};
  // For a region that surely runs: by the time that a pipe is done with it, its flags have made
  // that pipe wait for what these others did before it.
  PipeRelation follows{};
};

struct BlockDependences {
  std::vector<PipeUse> pipes;  // For each statement. `follows` is left for the caller to fill in.
  // For each statement, the latest source for each pair of pipes. Pipes run in order, so that
  // covers the earlier ones. A region looks after its dependences on itself.
  std::vector<std::vector<Dependence>> incoming;
};

// If the block repeats, those between its passes are included.
BlockDependences FindDependences(const tile::Program& program, const tile::Block& block,
                                 bool repeats);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_SCHEDULE_DEPENDENCES_H_
