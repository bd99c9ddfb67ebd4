// Files that hold one ONNX TensorProto, such as a test's input_0.pb.
#ifndef KILN_IR_ONNX_TENSOR_FILE_H_
#define KILN_IR_ONNX_TENSOR_FILE_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "ir/tensor.h"

namespace kiln::ir {

// Every error starts with the path.
absl::StatusOr<Tensor> ReadOnnxTensor(const std::filesystem::path& path);

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_TENSOR_FILE_H_
