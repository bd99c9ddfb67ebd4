// A run's inputs and outputs as files.
#ifndef KILN_TOOLS_TENSOR_FILES_H_
#define KILN_TOOLS_TENSOR_FILES_H_

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/exec/executable.h"
#include "ir/tensor.h"
#include "tools/command.h"

namespace kiln::tools {

inline constexpr Flag kInputsFlag{"inputs", "NAME=FILE,...|DIR"};
inline constexpr Flag kOutputsFlag{"outputs", "DIR"};

// One tensor for each port, of its element type. `list` is "x=x.npy,y=y.pb", or a folder that holds
// input_0.pb or input_0.npy and so on, or a .npz file with an array for each port, or the file for
// the only port. Floats of another width, and integers of another width that fit, are converted,
// with a note on standard error. A value for one of the `defaulted` inputs is refused.
absl::StatusOr<std::vector<ir::Tensor>> ReadInputs(const std::string& list,
                                                   std::span<const exec::Port> ports,
                                                   std::span<const std::string> defaulted = {});

// Likewise for --expect, whose folder holds output_0.pb and so on.
absl::StatusOr<std::vector<ir::Tensor>> ReadExpected(const std::string& list,
                                                     std::span<const exec::Port> ports);

// output_0.pb or output_0.npy and so on, as they are, up to the first that is missing.
absl::StatusOr<std::vector<ir::Tensor>> ReadOutputs(const std::filesystem::path& folder);

// Writes output_0.npy and so on, and makes the folder if need be.
absl::Status WriteOutputs(const std::filesystem::path& folder, std::span<const ir::Tensor> outputs);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_TENSOR_FILES_H_
