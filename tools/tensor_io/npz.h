// NumPy's .npz format: a zip archive of .npy files.

#ifndef KILN_TOOLS_TENSOR_IO_NPZ_H_
#define KILN_TOOLS_TENSOR_IO_NPZ_H_

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/tensor.h"

struct zip;

namespace kiln::tools {

// Every error starts with the path.
class NpzFile {
 public:
  static absl::StatusOr<NpzFile> Open(const std::filesystem::path& path);

  // Of its arrays, in the archive's order and without ".npy".
  const std::vector<std::string>& names() const { return names_; }
  absl::StatusOr<ir::Tensor> Read(const std::string& name);

 private:
  NpzFile(std::string path, zip* archive);

  std::string path_;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::vector<std::string> names_;
};

}  // namespace kiln::tools

#endif  // KILN_TOOLS_TENSOR_IO_NPZ_H_
