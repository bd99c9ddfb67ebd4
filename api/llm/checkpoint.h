// A model's tensors, in the safetensors files of a Hugging Face folder.
#ifndef KILN_API_LLM_CHECKPOINT_H_
#define KILN_API_LLM_CHECKPOINT_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/file.h"
#include "ir/tensor.h"

namespace kiln::api::llm {

// The shards that its index names, or else its own .safetensors files.
absl::StatusOr<std::vector<std::filesystem::path>> CheckpointFiles(
    const std::filesystem::path& folder);

class Checkpoint {
 public:
  // Opening a checkpoint reads only its files' headers.
  static absl::StatusOr<Checkpoint> Open(const std::filesystem::path& folder);

  bool Has(const std::string& name) const { return entries_.contains(name); }

  // Some positions along the first axis of a tensor, which must have this shape.
  absl::StatusOr<ir::Tensor> Read(const std::string& name, const ir::Dims& shape, int64_t first,
                                  int64_t count) const;

 private:
  struct Entry {
    size_t file = 0;
    std::string dtype;
    ir::Dims shape;
    int64_t offset = 0;
    int64_t bytes = 0;
  };

  absl::Status AddFile(const std::filesystem::path& path);

  std::vector<InputFile> files_;
  std::map<std::string, Entry> entries_;
};

}  // namespace kiln::api::llm

#endif  // KILN_API_LLM_CHECKPOINT_H_
