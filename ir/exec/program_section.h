// The program section of a .kiln file: all of the gears but their constants' bytes.
#ifndef KILN_IR_EXEC_PROGRAM_SECTION_H_
#define KILN_IR_EXEC_PROGRAM_SECTION_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/exec/gears.h"
#include "ir/ops/registry.h"

namespace kiln::exec {

inline constexpr int64_t kConstantAlignment = 64;

// `offsets` say where the weights section holds each constant.
absl::StatusOr<std::string> EncodeProgram(std::span<const Executable> gears,
                                          const std::map<ConstantKey, int64_t>& offsets);

// The constants share `weights`. The result has yet to pass Verify.
absl::StatusOr<Gears> DecodeProgram(absl::string_view section,
                                    const std::shared_ptr<const std::byte>& weights,
                                    int64_t weight_bytes, const ir::OpRegistry& registry);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_PROGRAM_SECTION_H_
