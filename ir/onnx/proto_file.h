// Reading a file that holds one of ONNX's messages.
#ifndef KILN_IR_ONNX_PROTO_FILE_H_
#define KILN_IR_ONNX_PROTO_FILE_H_

#include <filesystem>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace google::protobuf {
class MessageLite;
}

namespace kiln::ir {

// `kind` is "model" or "tensor". An error starts with the path and names the likely cause.
absl::Status ReadProtoFile(const std::filesystem::path& path, absl::string_view kind,
                           google::protobuf::MessageLite& message);

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_PROTO_FILE_H_
