#include "api/llm/checkpoint.h"

#include <cstring>
#include <set>
#include <utility>

#include "base/json.h"
#include "base/status.h"
#include "ir/storage.h"
#include "nlohmann/json.hpp"

namespace kiln::api::llm {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

}  // namespace

absl::StatusOr<std::vector<fs::path>> CheckpointFiles(const fs::path& folder) {
  const fs::path index = folder / "model.safetensors.index.json";
  std::set<fs::path> files;
  if (std::error_code ignored; fs::exists(folder / "model.safetensors", ignored))
    return std::vector{folder / "model.safetensors"};
  if (const absl::StatusOr<std::string> text = ReadTextFile(index); text.ok()) {
    KILN_ASSIGN_OR_RETURN(const Json root, Annotate(ParseJsonObject(*text), index.string()));
    if (!root.contains("weight_map")) return Invalid(index.string(), ": it has no \"weight_map\"");
    for (const Json& name : root["weight_map"]) {
      if (!name.is_string() || fs::path(name.get<std::string>()).has_parent_path())
        return Invalid(index.string(), ": a shard must lie in its folder, but one is ",
                       name.dump());
      files.insert(folder / name.get<std::string>());
    }
  } else {
    for (const fs::path& path : EntriesOf(folder)) {
      if (path.extension() == ".safetensors") files.insert(path);
    }
  }
  return std::vector(files.begin(), files.end());
}

absl::Status Checkpoint::AddFile(const fs::path& path) {
  constexpr int64_t kMostHeaderBytes = 100'000'000;  // The format's own limit.
  KILN_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  int64_t length = 0;
  KILN_ASSIGN_OR_RETURN(const std::string start, file.ReadStart(sizeof(length)));
  std::memcpy(&length, start.data(), start.size());
  constexpr int64_t kPrefix = sizeof(length);
  if (length <= 0 || length > std::min(kMostHeaderBytes, file.size() - kPrefix))
    return Invalid(path.string(), ": it is not a safetensors file, or is cut short");
  KILN_ASSIGN_OR_RETURN(const std::string text, file.ReadStart(kPrefix + length));
  try {
    const Json header = Json::parse(text.substr(kPrefix));
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__") continue;
      const auto [begin, end] = entry.at("data_offsets").get<std::pair<int64_t, int64_t>>();
      if (begin < 0 || end < begin || end > file.size() - kPrefix - length)
        return Invalid(path.string(), ": it is cut short before the end of \"", name, "\"");
      const auto shape = entry.at("shape").get<std::vector<int64_t>>();
      if (!entries_
               .try_emplace(name, Entry{files_.size(),
                                        entry.at("dtype").get<std::string>(),
                                        {shape.begin(), shape.end()},
                                        kPrefix + length + begin,
                                        end - begin})
               .second)
        return Invalid(path.string(), ": \"", name, "\" is in another file too");
    }
  } catch (const Json::exception& error) {
    return Invalid(path.string(), ": its header is damaged: ", error.what());
  }
  files_.push_back(std::move(file));
  return absl::OkStatus();
}

absl::StatusOr<Checkpoint> Checkpoint::Open(const fs::path& folder) {
  KILN_ASSIGN_OR_RETURN(const std::vector<fs::path> files, CheckpointFiles(folder));
  if (files.empty())
    return Invalid(folder.string(),
                   ": generating needs weights, but there is no .safetensors file");
  Checkpoint checkpoint;
  for (const fs::path& path : files) KILN_RETURN_IF_ERROR(checkpoint.AddFile(path));
  return checkpoint;
}

absl::StatusOr<ir::Tensor> Checkpoint::Read(const std::string& name, const ir::Dims& shape,
                                            int64_t first, int64_t count) const {
  const std::map<std::string, ir::DType> types = {
      {"F32", ir::DType::kF32}, {"F16", ir::DType::kF16}, {"BF16", ir::DType::kBF16}};
  const auto found = entries_.find(name);
  if (found == entries_.end()) return Invalid("the safetensors files lack \"", name, "\"");
  const Entry& entry = found->second;
  if (!types.contains(entry.dtype))
    return Unsupported("\"", name, "\" is stored as ", entry.dtype,
                       ", but must be F32, F16 or BF16");
  ir::TensorType type{types.at(entry.dtype), shape};
  if (entry.shape != shape || entry.bytes != ir::StorageBytes(type))
    return Invalid("\"", name, "\" has the shape ", ir::ShapeToString(entry.shape), " and ",
                   entry.bytes, " bytes, but the configuration needs ", ToString(type));
  const int64_t row_bytes = entry.bytes / shape[0];
  type.shape[0] = count;
  if (count == 0) return ir::Tensor::Allocate(type);
  KILN_ASSIGN_OR_RETURN(
      auto bytes, files_[entry.file].Read(entry.offset + first * row_bytes, count * row_bytes));
  return ir::Tensor::Wrap(type, std::move(bytes));
}

}  // namespace kiln::api::llm
