// A run's inputs and outputs as files.
#ifndef KILN_TOOLS_TENSOR_IO_TENSOR_FILES_H_
#define KILN_TOOLS_TENSOR_IO_TENSOR_FILES_H_

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/exec/executable.h"
#include "ir/tensor.h"

namespace kiln::tools {

// A .pb file, or else a .npy file.
absl::StatusOr<ir::Tensor> ReadTensor(const std::filesystem::path& path);

// One tensor for each port, of its element type. `list` is "x=x.npy,y=y.pb", or a folder that holds
// input_0.pb or input_0.npy and so on, or a .npz file with an array for each port, or the file for
// the only port. Floats and integers of another width are converted if they fit, with a note on
// standard error. A value for one of the `defaulted` inputs is refused.
absl::StatusOr<std::vector<ir::Tensor>> ReadInputs(const std::string& list,
                                                   std::span<const exec::Port> ports,
                                                   std::span<const std::string> defaulted = {});

// Likewise for --expect, whose folder holds output_0.pb and so on.
absl::StatusOr<std::vector<ir::Tensor>> ReadExpected(const std::string& list,
                                                     std::span<const exec::Port> ports);

// output_0.pb or output_0.npy and so on, as they are, up to the first that is missing.
absl::StatusOr<std::vector<ir::Tensor>> ReadOutputs(const std::filesystem::path& folder);

// Writes output_0.npy and so on, makes the folder if need be, and removes the files with higher
// numbers. It does nothing if the path is empty or the run failed.
absl::Status WriteOutputs(const std::filesystem::path& folder,
                          const absl::StatusOr<std::vector<ir::Tensor>>& outputs);

// The files that such a list names, whatever the ports. `stem` is "input" or "output".
std::vector<std::filesystem::path> TensorFilesOf(const std::string& list, absl::string_view stem);

// Those files, and the external data that they name.
std::vector<std::filesystem::path> FilesBehind(const std::string& list, absl::string_view stem);

// Whether WriteOutputs may write or remove a file of this name.
bool IsOutputName(absl::string_view name);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_TENSOR_IO_TENSOR_FILES_H_
