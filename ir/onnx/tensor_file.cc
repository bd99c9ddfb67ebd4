#include "ir/onnx/tensor_file.h"

#include <utility>

#include "base/status.h"
#include "ir/onnx/proto_file.h"
#include "ir/onnx/tensor_proto.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {

absl::StatusOr<OnnxTensor> ReadOnnxTensor(const std::filesystem::path& path) {
  onnx::TensorProto proto;
  KILN_RETURN_IF_ERROR(ReadProtoFile(path, "tensor", proto));
  if (!proto.has_data_type()) return Invalid(path.string(), ": the file is not an ONNX tensor");
  KILN_RETURN_IF_ERROR(Annotate(DTypeFromOnnx(proto.data_type()).status(), path.string()));
  KILN_ASSIGN_OR_RETURN(Tensor tensor, Annotate(TensorDecoder(path).Decode(proto), path.string()));
  return OnnxTensor{proto.name(), std::move(tensor)};
}

}  // namespace kiln::ir
