// The execute graph's text form, which docs/execution.md describes: the chip, the constants, the
// host program, the sections, and then the tile programs.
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
