#include "tools/tensor_io/npz.h"

#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/status.h"
#include "tools/tensor_io/npy.h"
#include "zip.h"

namespace kiln::tools {

NpzFile::NpzFile(std::string path, zip* archive)
    : path_(std::move(path)), archive_(archive, zip_discard) {}

absl::StatusOr<NpzFile> NpzFile::Open(const std::filesystem::path& path) {
  KILN_RETURN_IF_ERROR(InputFile::Open(path).status());  // Its errors name the cause best.
  NpzFile file(path.string(), zip_open(path.c_str(), ZIP_RDONLY, nullptr));
  zip* const archive = file.archive_.get();
  if (archive == nullptr)
    return Invalid(path.string(), ": not a .npz file, or one that is damaged or cut short");
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    const char* const name = zip_get_name(archive, i, 0);
    if (name == nullptr)
      return Invalid(path.string(), ": the .npz file's list of arrays is damaged");
    if (absl::string_view stem = name; absl::ConsumeSuffix(&stem, ".npy"))
      file.names_.emplace_back(stem);
  }
  return file;
}

absl::StatusOr<ir::Tensor> NpzFile::Read(const std::string& name) {
  const std::string place = absl::StrCat(path_, ": array \"", name, "\"");
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(
      zip_fopen(archive_.get(), (name + ".npy").c_str(), 0), zip_fclose);
  if (entry == nullptr)
    return Invalid(place, ": it is damaged, or packed in a way that NumPy does not use");
  std::string bytes;
  std::array<char, 65536> chunk;
  while (const zip_int64_t count = zip_fread(entry.get(), chunk.data(), chunk.size())) {
    if (count < 0) return Invalid(place, ": it is damaged");
    bytes.append(chunk.data(), count);
  }
  return Annotate(ParseNpy(bytes), place);
}

}  // namespace kiln::tools
