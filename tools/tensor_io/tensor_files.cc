#include "tools/tensor_io/tensor_files.h"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/status.h"
#include "base/wrong_usage.h"
#include "ir/exec/gears.h"
#include "ir/onnx/outline.h"
#include "ir/onnx/tensor_file.h"
#include "tools/tensor_io/npy.h"
#include "tools/tensor_io/npz.h"

namespace kiln::tools {
namespace {

namespace fs = std::filesystem;

bool HasExtension(const fs::path& path, absl::string_view extension) {
  return absl::EqualsIgnoreCase(path.extension().string(), extension);
}

// Rounds, and fails if a finite value would become infinite.
absl::StatusOr<ir::Tensor> ConvertFloats(const ir::Tensor& tensor, ir::DType dtype) {
  const std::vector<double> values = tensor.ToDoubles();
  ir::Tensor converted = ir::Tensor::FromDoubles(dtype, tensor.type().shape, values);
  const std::vector<double> kept = converted.ToDoubles();
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i]) && !std::isfinite(kept[i]))
      return Invalid("the value ", absl::StrFormat("%.9g", values[i]), " does not fit in ",
                     NameOf(dtype));
  }
  return converted;
}

absl::StatusOr<ir::Tensor> Convert(const ir::Tensor& array, ir::DType dtype) {
  const ir::TensorType& type = array.type();
  if (type.dtype == dtype) return array;
  if (ir::IsFloat(type.dtype) && ir::IsFloat(dtype)) return ConvertFloats(array, dtype);
  if (!ir::IsInteger(type.dtype) || !ir::IsInteger(dtype)) {
    return Invalid("the model needs the type ", NameOf(dtype), ", but the file holds ",
                   NameOf(array.type().dtype));
  }
  const std::vector<int64_t> values = array.ToInts();
  ir::Tensor converted = ir::Tensor::FromInts(dtype, type.shape, values);
  const std::vector<int64_t> kept = converted.ToInts();
  // A u64 from 2^63 on has the bits of a negative number.
  const bool changes_sign = type.dtype == ir::DType::kU64 || dtype == ir::DType::kU64;
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] == kept[i] && (values[i] >= 0 || !changes_sign)) continue;
    const std::string text = type.dtype == ir::DType::kU64
                                 ? absl::StrCat(static_cast<uint64_t>(values[i]))
                                 : absl::StrCat(values[i]);
    return Invalid("the value ", text, " does not fit in ", NameOf(dtype));
  }
  return converted;
}

// The words for the inputs, or for the expected outputs.
struct Side {
  absl::string_view flag;
  absl::string_view noun;
  std::span<const std::string> defaulted;

  absl::Status CheckMayBeGiven(const std::string& name) const {
    if (std::ranges::count(defaulted, name) == 0) return absl::OkStatus();
    return Unsupported(flag, ": input \"", name,
                       "\" has an initializer, which Kiln compiles in as a constant; remove the "
                       "initializer from the model to give the input a value");
  }
};

absl::StatusOr<NpzFile> OpenNpz(const fs::path& path, Side side) {
  KILN_ASSIGN_OR_RETURN(NpzFile file, NpzFile::Open(path));
  for (const std::string& array : file.names()) KILN_RETURN_IF_ERROR(side.CheckMayBeGiven(array));
  return file;
}

// The array with the port's name. Failing that, the only array of a file that is the port's `own`,
// or the one in the port's place if np.savez was given no names.
absl::StatusOr<ir::Tensor> ReadFromNpz(const fs::path& path, std::span<const exec::Port> ports,
                                       size_t index, bool own, Side side) {
  KILN_ASSIGN_OR_RETURN(NpzFile file, OpenNpz(path, side));
  const std::vector<std::string>& names = file.names();
  const std::string& name = ports[index].name;
  if (std::ranges::count(names, name) > 0) return file.Read(name);
  if (own && names.size() == 1) return file.Read(names[0]);
  const auto unnamed = [](const std::string& stem) { return absl::StartsWith(stem, "arr_"); };
  if (names.size() == ports.size() && std::ranges::all_of(names, unnamed))
    return file.Read(names[index]);
  return Invalid(path.string(), ": no array is named after ", side.noun, " \"", name, "\"; it has ",
                 names.empty() ? "none" : absl::StrJoin(names, ", "));
}

absl::StatusOr<ir::Tensor> ReadFor(std::span<const fs::path> files,
                                   std::span<const exec::Port> ports, size_t index, Side side) {
  const fs::path& path = files[index];
  const exec::Port& port = ports[index];
  KILN_ASSIGN_OR_RETURN(
      const ir::Tensor array,
      HasExtension(path, ".npz")
          ? ReadFromNpz(path, ports, index, std::ranges::count(files, path) == 1, side)
          : ReadTensor(path));
  const std::string place = absl::StrCat(path.string(), ": ", side.noun, " \"", port.name, "\"");
  KILN_ASSIGN_OR_RETURN(ir::Tensor tensor, Annotate(Convert(array, port.type.dtype), place));
  if (array.type().dtype != port.type.dtype) {
    std::cerr << "note: " << place << ": converted from " << NameOf(array.type().dtype) << " to "
              << NameOf(port.type.dtype) << "\n";
  }
  return tensor;
}

absl::StatusOr<std::vector<fs::path>> NumberedFiles(const fs::path& folder,
                                                    absl::string_view stem) {
  std::vector<fs::path> files;
  for (std::error_code ignored;;) {
    const std::string name = absl::StrCat(stem, "_", files.size());
    const bool has_pb = fs::exists(folder / (name + ".pb"), ignored);
    const bool has_npy = fs::exists(folder / (name + ".npy"), ignored);
    if (!has_pb && !has_npy) return files;
    if (has_pb && has_npy) {
      return Invalid(folder.string(), ": it holds both ", name, ".pb and ", name, ".npy; keep one");
    }
    files.push_back(folder / (name + (has_pb ? ".pb" : ".npy")));
  }
}

absl::StatusOr<std::vector<fs::path>> FilesInFolder(const fs::path& folder,
                                                    std::span<const exec::Port> ports, Side side) {
  KILN_ASSIGN_OR_RETURN(std::vector<fs::path> files, NumberedFiles(folder, side.noun));
  if (files.size() < ports.size()) {
    const std::string stem = absl::StrCat(side.noun, "_", files.size());
    return Invalid(folder.string(), ": there is no ", stem, ".npy or ", stem, ".pb for ", side.noun,
                   " \"", ports[files.size()].name, "\"");
  }
  if (files.size() > ports.size()) {
    return Invalid(folder.string(), ": it holds ", files.size(), " ", side.noun,
                   "s, but the model has ", exec::Describe(ports));
  }
  return files;
}

absl::StatusOr<std::vector<fs::path>> NamedFiles(absl::string_view list,
                                                 std::span<const exec::Port> ports, Side side) {
  std::vector<fs::path> files(ports.size());
  for (const absl::string_view entry : absl::StrSplit(list, ',', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> named =
        absl::StrSplit(entry, absl::MaxSplits('=', 1));
    const auto& [name, file] = named;
    if (file.empty()) {
      return AsWrongUsage(Invalid(side.flag, ": expected NAME=FILE, but found \"", entry, "\""));
    }
    KILN_RETURN_IF_ERROR(side.CheckMayBeGiven(name));
    KILN_ASSIGN_OR_RETURN(const size_t port,
                          Annotate(exec::FindPort(ports, name, side.noun), side.flag));
    if (!files[port].empty())
      return AsWrongUsage(Invalid(side.flag, ": \"", name, "\" is given twice"));
    files[port] = file;
  }
  for (size_t i = 0; i < ports.size(); ++i) {
    if (files[i].empty())
      return Invalid(side.flag, ": no file for ", side.noun, " \"", ports[i].name, "\"");
  }
  return files;
}

absl::StatusOr<std::vector<fs::path>> FilesFor(const std::string& list,
                                               std::span<const exec::Port> ports, Side side) {
  std::error_code ignored;
  if (fs::is_directory(list, ignored)) return FilesInFolder(list, ports, side);
  if (!fs::exists(list, ignored)) {
    if (absl::StrContains(list, '=')) return NamedFiles(list, ports, side);
    return Invalid(list, ": there is no such file or folder");
  }
  if (ports.size() == 1 || HasExtension(list, ".npz"))
    return std::vector<fs::path>(ports.size(), list);
  return Invalid(side.flag, ": expected NAME=FILE for each ", side.noun, "; the model has ",
                 exec::Describe(ports));
}

absl::StatusOr<std::vector<ir::Tensor>> ReadAll(const std::string& list,
                                                std::span<const exec::Port> ports, Side side) {
  KILN_ASSIGN_OR_RETURN(const std::vector<fs::path> files, FilesFor(list, ports, side));
  // If every input has an initializer, no port leads to the file.
  if (ports.empty() && HasExtension(list, ".npz"))
    KILN_RETURN_IF_ERROR(OpenNpz(list, side).status());
  std::vector<ir::Tensor> tensors;
  for (size_t i = 0; i < ports.size(); ++i) {
    KILN_ASSIGN_OR_RETURN(ir::Tensor tensor, ReadFor(files, ports, i, side));
    tensors.push_back(std::move(tensor));
  }
  return tensors;
}

// Whether the name is such as "output_12.npy", with no leading zero in the number.
bool IsNumbered(absl::string_view name, absl::string_view stem, absl::string_view extension) {
  size_t number = 0;
  return absl::ConsumePrefix(&name, stem) && absl::ConsumePrefix(&name, "_") &&
         absl::ConsumeSuffix(&name, extension) && absl::SimpleAtoi(name, &number) &&
         name == absl::StrCat(number);
}

absl::Status RemoveOutputsBut(const fs::path& folder, const std::set<fs::path>& kept) {
  for (const fs::path& entry : EntriesOf(folder)) {
    std::error_code error;
    if (!IsOutputName(entry.filename().string()) || kept.contains(entry) ||
        !fs::is_regular_file(entry, error))
      continue;
    fs::remove(entry, error);
    if (error)
      return Invalid(entry.string(), ": cannot remove this earlier output: ", error.message());
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<fs::path> TensorFilesOf(const std::string& list, absl::string_view stem) {
  std::vector<fs::path> files;
  std::error_code ignored;
  if (fs::is_directory(list, ignored)) {
    for (const fs::path& entry : EntriesOf(list)) {
      const std::string name = entry.filename().string();
      if (IsNumbered(name, stem, ".npy") || IsNumbered(name, stem, ".pb")) files.push_back(entry);
    }
  } else if (fs::exists(list, ignored) || !absl::StrContains(list, '=')) {
    if (!list.empty()) files.emplace_back(list);
  } else {
    for (const absl::string_view entry : absl::StrSplit(list, ',', absl::SkipEmpty())) {
      const std::pair<std::string, std::string> named =
          absl::StrSplit(entry, absl::MaxSplits('=', 1));
      if (!named.second.empty()) files.emplace_back(named.second);
    }
  }
  return files;
}

std::vector<fs::path> FilesBehind(const std::string& list, absl::string_view stem) {
  std::vector<fs::path> files;
  for (const fs::path& file : TensorFilesOf(list, stem)) {
    files.push_back(file);
    if (!HasExtension(file, ".pb")) continue;
    const ir::OnnxOutline outline = ir::OutlineOfTensor(file).value_or(ir::OnnxOutline());
    files.insert(files.end(), outline.external_data.begin(), outline.external_data.end());
  }
  return files;
}

bool IsOutputName(absl::string_view name) { return IsNumbered(name, "output", ".npy"); }

absl::StatusOr<ir::Tensor> ReadTensor(const fs::path& path) {
  if (HasExtension(path, ".pb")) return ir::ReadOnnxTensor(path);
  KILN_ASSIGN_OR_RETURN(const std::string file, ReadFile(path));
  return Annotate(ParseNpy(file), path.string());
}

absl::StatusOr<std::vector<ir::Tensor>> ReadInputs(const std::string& list,
                                                   std::span<const exec::Port> ports,
                                                   std::span<const std::string> defaulted) {
  return ReadAll(list, ports, {"--inputs", "input", defaulted});
}

absl::StatusOr<std::vector<ir::Tensor>> ReadExpected(const std::string& list,
                                                     std::span<const exec::Port> ports) {
  return ReadAll(list, ports, {"--expect", "output"});
}

absl::StatusOr<std::vector<ir::Tensor>> ReadOutputs(const fs::path& folder) {
  KILN_ASSIGN_OR_RETURN(const std::vector<fs::path> files, NumberedFiles(folder, "output"));
  std::vector<ir::Tensor> outputs;
  for (const fs::path& file : files) {
    KILN_ASSIGN_OR_RETURN(ir::Tensor array, ReadTensor(file));
    outputs.push_back(std::move(array));
  }
  return outputs;
}

absl::Status WriteOutputs(const fs::path& folder,
                          const absl::StatusOr<std::vector<ir::Tensor>>& outputs) {
  if (folder.empty() || !outputs.ok()) return absl::OkStatus();
  std::error_code error;
  fs::create_directories(fs::is_symlink(folder, error) ? ResolvedPath(folder) : folder, error);
  if (error) return Invalid(folder.string(), ": cannot make the folder: ", error.message());
  std::vector<fs::path> files;
  for (size_t i = 0; i < outputs->size(); ++i) {
    files.push_back(folder / absl::StrCat("output_", i, ".npy"));
    KILN_RETURN_IF_ERROR(CheckWritable(files.back()));
  }
  for (size_t i = 0; i < files.size(); ++i)
    KILN_RETURN_IF_ERROR(WriteFile(files[i], EncodeNpy((*outputs)[i])));
  return RemoveOutputsBut(folder, {files.begin(), files.end()});
}

}  // namespace kiln::tools
