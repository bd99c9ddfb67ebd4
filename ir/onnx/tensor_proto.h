// Decoding ONNX's tensors and element types.
#ifndef KILN_IR_ONNX_TENSOR_PROTO_H_
#define KILN_IR_ONNX_TENSOR_PROTO_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "absl/status/statusor.h"
#include "base/file.h"
#include "ir/tensor.h"

namespace onnx {
class TensorProto;
}

namespace kiln::ir {

// From a TensorProto::DataType.
absl::StatusOr<DType> DTypeFromOnnx(int64_t data_type);

// Decodes the tensors of one file, and reads their external data into memory.
class TensorDecoder {
 public:
  // With `no_weights`, external tensors become stand-ins, but for small ones that can be read.
  explicit TensorDecoder(std::filesystem::path file, bool no_weights = false)
      : file_(std::move(file)), no_weights_(no_weights) {}

  // Takes the proto's bytes without copying them.
  absl::StatusOr<Tensor> Decode(onnx::TensorProto& proto);

 private:
  absl::StatusOr<Tensor> External(const onnx::TensorProto& proto, const TensorType& type);
  absl::StatusOr<std::shared_ptr<const std::byte>> ExternalBytes(const onnx::TensorProto& proto,
                                                                 int64_t size);
  absl::StatusOr<InputFile> Open(const std::string& location);

  std::filesystem::path file_;
  bool no_weights_;
  std::map<std::string, InputFile::Version> versions_;  // By location.
  // By location, offset and size, so that tied weights are read once.
  std::map<std::tuple<std::string, int64_t, int64_t>, std::weak_ptr<const std::byte>> ranges_;
};

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_TENSOR_PROTO_H_
