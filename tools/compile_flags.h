// The flags of the commands that compile.
#ifndef KILN_TOOLS_COMPILE_FLAGS_H_
#define KILN_TOOLS_COMPILE_FLAGS_H_

#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/tensor_type.h"
#include "lowering/pipeline.h"
#include "tools/command.h"

namespace kiln::tools {

inline constexpr Flag kPrecisionFlag{"precision", "keep|fp16|bf16"};
inline constexpr Flag kInputShapeFlag{"input_shape", "\"NAME:SIZE,...;...\""};

// A command's own flags, followed by those for compiling.
std::vector<Flag> WithCompileFlags(std::initializer_list<Flag> own);

absl::StatusOr<lowering::CompileOptions> CompileOptionsFromFlags();

// By input name. A size of -1 stays as the model has it.
using InputShapes = std::map<std::string, ir::Dims>;
absl::StatusOr<InputShapes> InputShapesFromFlags();

// Wrong usage if a flag asks for what a file that was compiled for `chip` cannot give.
absl::Status CheckFlagsSuitCompiledFile(const tile::Chip& chip);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_COMPILE_FLAGS_H_
