// NumPy's .npy format.
#ifndef KILN_TOOLS_TENSOR_IO_NPY_H_
#define KILN_TOOLS_TENSOR_IO_NPY_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/tensor.h"

namespace kiln::tools {

// Takes versions 1 to 3, either byte order, and either order of axes.
absl::StatusOr<ir::Tensor> ParseNpy(absl::string_view file);

// The tensor is in format nd. bf16, which NumPy lacks, is widened to f32.
std::string EncodeNpy(const ir::Tensor& tensor);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_TENSOR_IO_NPY_H_
