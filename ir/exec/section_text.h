// A section as text:
//
//   streams 1
//   events 0
//   input 0 x : f32[2,3]
//   output 0 y : f32[3,2]
//   %0 x : f32[2,3] = input 0 + 0
//   %1 y : f32[3,2] = output 0 + 0
//   stream 0 launch flip = transpose(%0) {perm = [1, 0]} -> (%1) kernel 0 blocks 1 tiling [2, 3]
#ifndef KILN_IR_EXEC_SECTION_TEXT_H_
#define KILN_IR_EXEC_SECTION_TEXT_H_

#include <string>

#include "absl/status/statusor.h"
#include "ir/exec/reader.h"
#include "ir/exec/section.h"

namespace kiln::exec {

std::string PrintSection(const Section& section);

// Stops after the last step.
absl::StatusOr<Section> ParseSection(Reader& reader);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_SECTION_TEXT_H_
