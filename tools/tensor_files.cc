#include "tools/tensor_files.h"

#include <algorithm>
#include <iostream>
#include <random>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/status.h"
#include "ir/elements.h"
#include "ir/exec/gears.h"
#include "ir/onnx/tensor_file.h"
#include "tools/npy.h"

namespace kiln::tools {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<NpyArray> ReadTensor(const fs::path& path) {
  if (absl::EqualsIgnoreCase(path.extension().string(), ".pb")) {
    KILN_ASSIGN_OR_RETURN(const ir::OnnxTensor stored, ir::ReadOnnxTensor(path));
    return NpyArray{stored.tensor, std::string(NameOf(stored.tensor.type().dtype))};
  }
  KILN_ASSIGN_OR_RETURN(const std::string file, ReadFile(path));
  return Annotate(ParseNpy(file), path.string());
}

absl::StatusOr<ir::Tensor> Convert(const NpyArray& array, ir::DType dtype) {
  const ir::TensorType& type = array.tensor.type();
  if (type.dtype == dtype) return array.tensor;
  if (ir::IsFloat(type.dtype) && ir::IsFloat(dtype)) {
    return ir::Tensor::FromDoubles(dtype, type.shape, array.tensor.ToDoubles());
  }
  if (!ir::IsInteger(type.dtype) || !ir::IsInteger(dtype)) {
    return Invalid("the model needs the type ", NameOf(dtype), ", but the file holds ",
                   array.stored_type);
  }
  const std::vector<int64_t> values = array.tensor.ToInts();
  ir::Tensor converted = ir::Tensor::FromInts(dtype, type.shape, values);
  const std::vector<int64_t> kept = converted.ToInts();
  const auto lost = std::ranges::mismatch(values, kept).in1;
  if (lost != values.end()) return Invalid("the value ", *lost, " does not fit in ", NameOf(dtype));
  return converted;
}

// The words for the inputs, or for the expected outputs.
struct Side {
  absl::string_view flag;
  absl::string_view noun;
};

absl::StatusOr<ir::Tensor> ReadFor(const fs::path& path, const exec::Port& port, Side side) {
  KILN_ASSIGN_OR_RETURN(const NpyArray array, ReadTensor(path));
  const std::string place = absl::StrCat(path.string(), ": ", side.noun, " \"", port.name, "\"");
  KILN_ASSIGN_OR_RETURN(ir::Tensor tensor, Annotate(Convert(array, port.type.dtype), place));
  if (array.stored_type != NameOf(port.type.dtype)) {
    std::cerr << "note: " << place << ": converted from " << array.stored_type << " to "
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
  if (ports.size() == 1) return std::vector<fs::path>{list};
  return Invalid(side.flag, ": expected NAME=FILE for each ", side.noun, "; the model has ",
                 exec::Describe(ports));
}

absl::StatusOr<std::vector<ir::Tensor>> ReadAll(const std::string& list,
                                                std::span<const exec::Port> ports, Side side) {
  KILN_ASSIGN_OR_RETURN(const std::vector<fs::path> files, FilesFor(list, ports, side));
  std::vector<ir::Tensor> tensors;
  for (size_t i = 0; i < ports.size(); ++i) {
    KILN_ASSIGN_OR_RETURN(ir::Tensor tensor, ReadFor(files[i], ports[i], side));
    tensors.push_back(std::move(tensor));
  }
  return tensors;
}

}  // namespace

absl::StatusOr<std::vector<ir::Tensor>> ReadInputs(const std::string& list,
                                                   std::span<const exec::Port> ports) {
  return ReadAll(list, ports, {"--inputs", "input"});
}

absl::StatusOr<std::vector<ir::Tensor>> ReadExpected(const std::string& list,
                                                     std::span<const exec::Port> ports) {
  return ReadAll(list, ports, {"--expect", "output"});
}

absl::StatusOr<std::vector<ir::Tensor>> ReadOutputs(const fs::path& folder) {
  KILN_ASSIGN_OR_RETURN(const std::vector<fs::path> files, NumberedFiles(folder, "output"));
  std::vector<ir::Tensor> outputs;
  for (const fs::path& file : files) {
    KILN_ASSIGN_OR_RETURN(NpyArray array, ReadTensor(file));
    outputs.push_back(std::move(array.tensor));
  }
  return outputs;
}

absl::Status WriteOutputs(const fs::path& folder, std::span<const ir::Tensor> outputs) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) return Invalid(folder.string(), ": cannot make the folder: ", error.message());
  for (size_t i = 0; i < outputs.size(); ++i) {
    KILN_RETURN_IF_ERROR(
        WriteFile(folder / absl::StrCat("output_", i, ".npy"), EncodeNpy(outputs[i])));
  }
  return absl::OkStatus();
}

absl::StatusOr<ir::Tensor> RandomTensor(const ir::TensorType& type, uint32_t seed) {
  KILN_ASSIGN_OR_RETURN(ir::Tensor tensor, ir::Tensor::Allocate(type));
  std::mt19937 bits(seed);  // The standard fixes its values, but not those of its distributions.
  const auto draw = [&] {
    if (ir::IsFloat(type.dtype)) return static_cast<float>(bits() >> 8) / (1 << 23) - 1;
    if (type.dtype == ir::DType::kU8) return static_cast<float>(bits() % 256);
    if (type.dtype == ir::DType::kI8) return static_cast<float>(bits() % 256) - 128;
    return static_cast<float>(bits() % 2);
  };
  constexpr int64_t kChunk = 4096;
  const int64_t count = type.elements();
  std::vector<float> chunk;
  for (int64_t done = 0; done < count; done += kChunk) {
    chunk.resize(std::min(kChunk, count - done));
    std::ranges::generate(chunk, draw);
    ir::StoreElements<float>(chunk, type.dtype,
                             &tensor.mutable_bytes()[done * ir::SizeOf(type.dtype)]);
  }
  return tensor;
}

}  // namespace kiln::tools
