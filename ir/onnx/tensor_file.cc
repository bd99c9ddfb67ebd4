#include "ir/onnx/tensor_file.h"

#include "base/status.h"
#include "ir/onnx/proto_file.h"
#include "ir/onnx/tensor_proto.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {

absl::StatusOr<Tensor> ReadOnnxTensor(const std::filesystem::path& path) {
  onnx::TensorProto proto;
  KILN_RETURN_IF_ERROR(ReadProtoFile(path, proto));
  if (!proto.has_data_type()) return Invalid(path.string(), ": the file is not an ONNX tensor");
  return Annotate(TensorDecoder(path).Decode(proto), path.string());
}

}  // namespace kiln::ir
