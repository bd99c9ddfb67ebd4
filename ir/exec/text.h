// The execute graph's text form, which docs/execution.md describes:
//
//   executable
//   chip Ascend910B4
//   streams 1
//   events 0
//   input 0 x : f32[2,3]
//   output 0 y : f32[3,2]
//   %0 x : f32[2,3] = input 0 + 0
//   %1 y : f32[3,2] = output 0 + 0
//   stream 0 launch flip = transpose(%0) {perm = [1, 0]} -> (%1) kernel 0 blocks 1 tiling [2, 3]
//   kernel ...
#ifndef KILN_IR_EXEC_TEXT_H_
#define KILN_IR_EXEC_TEXT_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/exec/executable.h"
#include "ir/ops/registry.h"
#include "ir/text.h"

namespace kiln::exec {

inline constexpr absl::string_view kFirstWord = "executable";

std::string Print(const Executable& executable, const ir::PrintOptions& options = {});

// The result has passed Verify.
absl::StatusOr<Executable> Parse(absl::string_view text, const ir::OpRegistry& registry);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_TEXT_H_
