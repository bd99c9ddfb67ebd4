// Reading a file that holds one of ONNX's messages.
#ifndef KILN_IR_ONNX_PROTO_FILE_H_
#define KILN_IR_ONNX_PROTO_FILE_H_

#include <filesystem>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace onnx {
class ModelProto;
class TensorProto;
}  // namespace onnx

namespace kiln::ir {

// An error starts with the path and names the likely cause.
absl::Status ReadProtoFile(const std::filesystem::path& path, onnx::ModelProto& model);
absl::Status ReadProtoFile(const std::filesystem::path& path, onnx::TensorProto& tensor);

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_PROTO_FILE_H_
