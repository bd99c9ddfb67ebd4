// The program of a .kiln file: all of an executable but its constants' bytes.
#ifndef KILN_IR_EXEC_ENCODING_H_
#define KILN_IR_EXEC_ENCODING_H_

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

// `offsets` say where among the weights each constant lies.
absl::StatusOr<std::string> EncodeProgram(const Executable& executable,
                                          std::span<const int64_t> offsets);

// The constants share `weights`. The result has yet to pass Verify.
absl::StatusOr<Executable> DecodeProgram(absl::string_view bytes,
                                         const std::shared_ptr<const std::byte>& weights,
                                         int64_t weight_bytes, const ir::OpRegistry& registry);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_ENCODING_H_
