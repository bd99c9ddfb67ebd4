// The program section of a .kiln file: all of an executable but its constants' bytes.
#ifndef KILN_IR_EXEC_PROGRAM_SECTION_H_
#define KILN_IR_EXEC_PROGRAM_SECTION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/exec/executable.h"
#include "ir/ops/registry.h"

namespace kiln::exec {

inline constexpr int64_t kConstantAlignment = 64;

// `constant_offsets` say where the weights section holds each constant.
absl::StatusOr<std::string> EncodeProgram(const Executable& executable,
                                          std::span<const int64_t> constant_offsets);

// The constants share `weights`. The result has yet to pass Verify.
absl::StatusOr<Executable> DecodeProgram(absl::string_view section,
                                         const std::shared_ptr<const std::byte>& weights,
                                         int64_t weight_bytes, const ir::OpRegistry& registry);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_PROGRAM_SECTION_H_
