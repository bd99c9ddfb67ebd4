// Whole-file input and output. Every error names the path.
#ifndef KILN_BASE_FILE_H_
#define KILN_BASE_FILE_H_

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kiln {

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

absl::string_view WithoutByteOrderMark(absl::string_view utf8);
// As ReadFile, less a leading byte-order mark.
absl::StatusOr<std::string> ReadTextFile(const std::filesystem::path& path);

// Writes the pieces under a temporary name and then renames it, so that `path` holds either its
// earlier content or all of the new. A device or a pipe is written directly.
absl::Status WriteFile(const std::filesystem::path& path,
                       std::span<const absl::string_view> pieces);
absl::Status WriteFile(const std::filesystem::path& path, absl::string_view content);

// A file mapped read-only, for as long as this object lives.
class MappedFile {
 public:
  static absl::StatusOr<std::shared_ptr<const MappedFile>> Open(const std::filesystem::path& path);

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  explicit MappedFile(std::span<const std::byte> bytes) : bytes_(bytes) {}

  std::span<const std::byte> bytes_;
};

}  // namespace kiln

#endif  // KILN_BASE_FILE_H_
