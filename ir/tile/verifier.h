// The rules that a tile program obeys whatever its tiling data. Bounds and alignment depend on that
// data, so the simulator checks them.
#ifndef KILN_IR_TILE_VERIFIER_H_
#define KILN_IR_TILE_VERIFIER_H_

#include "absl/status/status.h"
#include "ir/tile/program.h"

namespace kiln::tile {

// All the rules. An error in a parsed statement starts with "line N: ".
absl::Status Verify(const Program& program);

// The rules that concern one tile or one statement alone.
absl::Status VerifyTile(CoreKind core, const Tile& tile);
absl::Status VerifyStatement(const Program& program, const Statement& statement);

// Whether a verified program is scheduled, and its tiles lie within the chip's memories.
absl::Status VerifyFits(const Program& program, const Chip& chip);

}  // namespace kiln::tile

#endif  // KILN_IR_TILE_VERIFIER_H_
