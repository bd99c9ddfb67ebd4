#include "tools/npz.h"

#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/status.h"
#include "minizip/unzip.h"
#include "tools/npy.h"

namespace kiln::tools {

NpzFile::NpzFile(std::string path, void* archive)
    : path_(std::move(path)), archive_(archive, unzClose) {}

absl::StatusOr<NpzFile> NpzFile::Open(const std::filesystem::path& path) {
  KILN_RETURN_IF_ERROR(MappedFile::Open(path).status());  // minizip gives no reasons.
  NpzFile file(path.string(), unzOpen64(path.c_str()));
  void* const archive = file.archive_.get();
  if (archive == nullptr)
    return Invalid(path.string(), ": not a .npz file, or one that is empty or cut short");
  for (int found = unzGoToFirstFile(archive); found != UNZ_END_OF_LIST_OF_FILE;
       found = unzGoToNextFile(archive)) {
    std::array<char, 256> name{};  // As long a name as minizip can look up.
    if (found != UNZ_OK || unzGetCurrentFileInfo64(archive, nullptr, name.data(), name.size() - 1,
                                                   nullptr, 0, nullptr, 0) != UNZ_OK)
      return Invalid(path.string(), ": the .npz file's list of arrays is damaged");
    if (absl::string_view stem = name.data(); absl::ConsumeSuffix(&stem, ".npy"))
      file.names_.emplace_back(stem);
  }
  return file;
}

absl::StatusOr<ir::StoredTensor> NpzFile::Read(const std::string& name) {
  void* const archive = archive_.get();
  const std::string place = absl::StrCat(path_, ": array \"", name, "\"");
  constexpr int kMatchCase = 1;
  if (unzLocateFile(archive, (name + ".npy").c_str(), kMatchCase) != UNZ_OK ||
      unzOpenCurrentFile(archive) != UNZ_OK)
    return Invalid(place, ": it is damaged, or packed in a way that NumPy does not use");
  std::string bytes;
  std::array<char, 65536> chunk;
  int count = 0;
  while ((count = unzReadCurrentFile(archive, chunk.data(), chunk.size())) > 0)
    bytes.append(chunk.data(), count);
  if (unzCloseCurrentFile(archive) != UNZ_OK || count < 0) return Invalid(place, ": it is damaged");
  return Annotate(ParseNpy(bytes), place);
}

}  // namespace kiln::tools
