#include "ir/onnx/proto_file.h"

#include <climits>
#include <cstdint>

#include "absl/strings/match.h"
#include "base/bytes.h"
#include "base/file.h"
#include "base/status.h"
#include "google/protobuf/io/coded_stream.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {
namespace {

absl::Status Parse(absl::string_view bytes, absl::string_view kind,
                   google::protobuf::MessageLite& message) {
  if (bytes.empty()) return Invalid("the file is empty");
  if (absl::StartsWith(bytes, "version https://git-lfs")) {
    return Invalid("the file is a Git LFS pointer, not the ", kind,
                   " itself; fetch it with `git lfs pull`");
  }
  if (bytes.size() > INT_MAX)
    return Invalid("the file is over the 2 GiB that an ONNX ", kind,
                   " can have without external data");
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  // A subgraph is three messages deep. This leaves it to the importer to name Kiln's own limit.
  stream.SetRecursionLimit(1000);
  if (message.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage())
    return absl::OkStatus();
  // Both messages start with the tag of an integer in field 1.
  if (bytes.front() == '\x08')
    return Invalid("the ONNX ", kind, " is cut short or damaged; the file has ", bytes.size(),
                   " bytes");
  return Invalid("the file is not an ONNX ", kind);
}

}  // namespace

absl::Status ReadProtoFile(const std::filesystem::path& path, absl::string_view kind,
                           google::protobuf::MessageLite& message) {
  KILN_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
  return Annotate(Parse(AsText(file->bytes()), kind, message), path.string());
}

}  // namespace kiln::ir
