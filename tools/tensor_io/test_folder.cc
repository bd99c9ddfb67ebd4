#include "tools/tensor_io/test_folder.h"

#include <algorithm>
#include <set>
#include <string>
#include <system_error>
#include <utility>

#include "base/file.h"
#include "base/json.h"
#include "base/status.h"
#include "nlohmann/json.hpp"

namespace kiln::tools {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::vector<fs::path>> Subfolders(const fs::path& folder) {
  std::vector<fs::path> subfolders;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (std::error_code ignored; entry->is_directory(ignored)) subfolders.push_back(entry->path());
  }
  if (error) return Invalid(folder.string(), ": cannot list the folder: ", error.message());
  std::ranges::sort(subfolders);
  return subfolders;
}

absl::Status ReadTolerances(const fs::path& path, TestFolder& folder) {
  KILN_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  KILN_ASSIGN_OR_RETURN(const nlohmann::json settings,
                        Annotate(ParseJsonObject(text), path.string()));
  for (const auto& [key, field] :
       {std::pair("rtol", &folder.rtol), std::pair("atol", &folder.atol)}) {
    const auto value = settings.find(key);
    if (value == settings.end()) continue;
    if (!value->is_number() || value->get<double>() < 0) {
      return Invalid(path.string(), ": \"", key, "\" must be a number that is not negative");
    }
    *field = value->get<double>();
  }
  return absl::OkStatus();
}

}  // namespace

bool IsDataSet(const fs::path& folder) {
  return folder.filename().string().starts_with("test_data_set_");
}

absl::StatusOr<std::vector<fs::path>> FindTestFolders(const fs::path& root) {
  std::vector<fs::path> found;
  std::set<fs::path> seen;  // Links may form cycles.
  std::error_code ignored;
  for (std::vector<fs::path> pending = {root}; !pending.empty();) {
    const fs::path folder = std::move(pending.back());
    pending.pop_back();
    KILN_ASSIGN_OR_RETURN(const std::vector<fs::path> subfolders, Subfolders(folder));
    if (fs::exists(folder / kModelName, ignored) || std::ranges::any_of(subfolders, IsDataSet)) {
      found.push_back(folder);
    } else if (seen.insert(fs::canonical(folder, ignored)).second) {
      pending.insert(pending.end(), subfolders.rbegin(), subfolders.rend());
    }
  }
  if (found.empty()) {
    return Invalid(root.string(), ": nothing to check: no folder here holds a ", kModelName);
  }
  return found;
}

absl::StatusOr<TestFolder> ReadTestFolder(const fs::path& folder) {
  TestFolder result{.model = folder / kModelName};
  KILN_ASSIGN_OR_RETURN(result.data_sets, Subfolders(folder));
  std::erase_if(result.data_sets, [](const fs::path& path) { return !IsDataSet(path); });
  if (result.data_sets.empty()) return Invalid("nothing to check: there is no test_data_set_0");
  std::ranges::stable_sort(result.data_sets, {},
                           [](const fs::path& path) { return path.native().size(); });
  if (std::error_code ignored; fs::exists(folder / kTolerancesName, ignored)) {
    KILN_RETURN_IF_ERROR(ReadTolerances(folder / kTolerancesName, result));
  }
  return result;
}

}  // namespace kiln::tools
