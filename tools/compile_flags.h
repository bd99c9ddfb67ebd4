// The flags of the commands that compile.
#ifndef KILN_TOOLS_COMPILE_FLAGS_H_
#define KILN_TOOLS_COMPILE_FLAGS_H_

#include <initializer_list>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "lowering/pipeline.h"
#include "tools/command.h"
#include "tools/gear_flags.h"

namespace kiln::tools {

inline constexpr Flag kPrecisionFlag{"precision", "keep|fp16|bf16"};
inline constexpr Flag kInputShapeFlag{"input_shape", "\"NAME:SIZE,...;...\""};

// A command's own flags, followed by those for compiling.
std::vector<Flag> WithCompileFlags(std::initializer_list<Flag> own);

absl::StatusOr<lowering::CompileOptions> CompileOptionsFromFlags();

// If --time_passes asks for them.
void ReportPassTimes(std::span<const lowering::PassTime> times);

struct InputShapes {
  // In the order given. A size of -1 is one that the gears fill, or without gears a dynamic one.
  std::vector<InputShape> listed;
  GearList gears;
};
absl::StatusOr<InputShapes> InputShapesFromFlags();

// Wrong usage if a flag asks for what a file that was compiled for `chip` cannot give.
absl::Status CheckFlagsSuitCompiledFile(const tile::Chip& chip);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_COMPILE_FLAGS_H_
