#include "ir/onnx/proto_file.h"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <fstream>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "base/bytes.h"
#include "base/file.h"
#include "base/status.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/wire_format_lite.h"
#include "ir/graph.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

CodedInputStream StreamOf(absl::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(std::min<size_t>(bytes.size(), INT_MAX)));
}

// Visits the messages in one field of an encoded message, up to any damage.
void ForEachIn(absl::string_view bytes, int field,
               absl::FunctionRef<void(absl::string_view)> visit) {
  CodedInputStream stream = StreamOf(bytes);
  for (uint32_t tag = stream.ReadTag(); tag != 0; tag = stream.ReadTag()) {
    if (tag != WireFormatLite::MakeTag(field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED)) {
      if (!WireFormatLite::SkipField(&stream, tag)) return;
      continue;
    }
    int size = 0;
    if (!stream.ReadVarintSizeAsInt(&size) || !stream.Skip(size)) return;
    visit(bytes.substr(stream.CurrentPosition() - size, size));
  }
}

// Measures without parsing, as a parsed node can take a hundred times its bytes in the file.
struct GraphSize {
  void Add(absl::string_view graph, int level) {
    depth = std::max(depth, level);
    if (level > kMaxSubgraphDepth) return;
    ForEachIn(graph, onnx::GraphProto::kNodeFieldNumber, [&](absl::string_view node) {
      ++nodes;
      ForEachIn(node, onnx::NodeProto::kAttributeFieldNumber, [&](absl::string_view attribute) {
        ForEachIn(attribute, onnx::AttributeProto::kGFieldNumber,
                  [&](absl::string_view subgraph) { Add(subgraph, level + 1); });
      });
    });
  }

  int64_t nodes = 0;
  int depth = 0;
};

absl::Status CheckSize(absl::string_view model) {
  GraphSize size;
  ForEachIn(model, onnx::ModelProto::kGraphFieldNumber,
            [&](absl::string_view graph) { size.Add(graph, 0); });
  if (size.depth > kMaxSubgraphDepth)
    return Exhausted("subgraphs nest over ", kMaxSubgraphDepth, " deep");
  if (size.nodes > kMaxNodes)
    return Exhausted("the model has ", size.nodes, " nodes, but the limit is ", kMaxNodes);
  return absl::OkStatus();
}

// `bytes` are the file's, mapped. Parsing them would keep the whole file in memory beside its copy.
absl::Status Parse(const std::filesystem::path& path, absl::string_view bytes,
                   absl::string_view kind, google::protobuf::MessageLite& message) {
  if (bytes.empty()) return Invalid("the file is empty");
  if (absl::StartsWith(bytes, "version https://git-lfs")) {
    return Invalid("the file is a Git LFS pointer, not the ", kind,
                   " itself; fetch it with `git lfs pull`");
  }
  if (bytes.size() > INT_MAX)
    return Invalid("the file is over the 2 GiB that an ONNX ", kind,
                   " can have without external data");
  std::ifstream file(path, std::ios::binary);
  google::protobuf::io::IstreamInputStream blocks(&file, 1 << 16);
  CodedInputStream stream(&blocks);
  // A subgraph is three messages deep, so the default of 100 is below Kiln's own limit.
  stream.SetRecursionLimit(1000);
  if (message.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage() && file.eof())
    return absl::OkStatus();
  // Both messages start with the tag of an integer in field 1.
  if (bytes.front() == '\x08')
    return Invalid("the ONNX ", kind, " is cut short or damaged; the file has ", bytes.size(),
                   " bytes");
  return Invalid("the file is not an ONNX ", kind);
}

}  // namespace

absl::Status ReadProtoFile(const std::filesystem::path& path, onnx::ModelProto& model) {
  KILN_ASSIGN_OR_RETURN(auto file, MappedFile::Open(path));
  KILN_RETURN_IF_ERROR(Annotate(CheckSize(AsText(file->bytes())), path.string()));
  // A new mapping releases the pages that the check touched, which can be a third of the file.
  KILN_ASSIGN_OR_RETURN(file, MappedFile::Open(path));
  return Annotate(Parse(path, AsText(file->bytes()), "model", model), path.string());
}

absl::Status ReadProtoFile(const std::filesystem::path& path, onnx::TensorProto& tensor) {
  KILN_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
  return Annotate(Parse(path, AsText(file->bytes()), "tensor", tensor), path.string());
}

}  // namespace kiln::ir
