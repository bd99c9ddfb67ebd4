// The text form of tile programs, which docs/kernels.md describes.
#ifndef KILN_IR_TILE_TEXT_H_
#define KILN_IR_TILE_TEXT_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/tile/program.h"

namespace kiln::tile {

std::string Print(const Program& program);

// The result has passed Verify. An error starts with "LINE:COLUMN: ".
absl::StatusOr<Program> Parse(absl::string_view text);

}  // namespace kiln::tile

#endif  // KILN_IR_TILE_TEXT_H_
