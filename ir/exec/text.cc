#include "ir/exec/text.h"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/bytes.h"
#include "base/status.h"
#include "ir/exec/host_text.h"
#include "ir/exec/section_text.h"
#include "ir/exec/verifier.h"
#include "ir/storage.h"
#include "ir/tile/text.h"

namespace kiln::exec {
namespace {

constexpr size_t kLargeConstantBytes = 256;
constexpr absl::string_view kKernelStart = "\nkernel ";

// The name of a built-in chip that is unchanged, or else the whole description.
std::string ChipText(const tile::Chip& chip) {
  const tile::Chip* builtin = tile::FindBuiltinChip(chip.name);
  return builtin != nullptr && *builtin == chip ? chip.name : tile::ChipToJson(chip);
}

std::string ConstantText(const ir::Tensor& constant, const ir::PrintOptions& options) {
  const std::span<const std::byte> bytes = constant.bytes();
  if (options.elide_large_constants && bytes.size() > kLargeConstantBytes) return "...";

  return absl::StrCat("\"", absl::BytesToHexString(AsText(bytes)), "\"");
}

absl::Status ParseChip(Reader& reader, Executable& executable) {
  KILN_RETURN_IF_ERROR(reader.Expect("chip"));
  const size_t start = reader.position();
  KILN_ASSIGN_OR_RETURN(const std::string text, reader.Name());
  absl::StatusOr<tile::Chip> chip =
      tile::FindBuiltinChip(text) ? tile::LoadChip(text) : tile::ChipFromJson(text);
  if (!chip.ok()) return reader.At(start, chip.status());
  executable.chip = *std::move(chip);
  return absl::OkStatus();
}

absl::Status ParseConstant(Reader& reader, Executable& executable) {
  KILN_RETURN_IF_ERROR(reader.ExpectNumber(executable.constants.size()));
  KILN_ASSIGN_OR_RETURN(const ir::TensorType type, reader.Type());
  KILN_RETURN_IF_ERROR(reader.Expect("="));
  const size_t start = reader.position();
  KILN_ASSIGN_OR_RETURN(const std::string hex, reader.Name());
  if (!type.is_static() || std::ssize(hex) != 2 * ir::StorageBytes(type) ||
      !std::ranges::all_of(hex, absl::ascii_isxdigit)) {
    return reader.At(start,
                     Invalid("expected the bytes of ", ir::ToString(type), " in hexadecimal"));
  }
  KILN_ASSIGN_OR_RETURN(ir::Tensor constant, ir::Tensor::Allocate(type));
  const std::string bytes = absl::HexStringToBytes(hex);
  std::ranges::copy(std::as_bytes(std::span(bytes)), constant.mutable_bytes().begin());
  executable.constants.push_back(std::move(constant));
  return absl::OkStatus();
}

absl::StatusOr<Executable> ParseAllButKernels(Reader reader) {
  Executable executable;
  KILN_RETURN_IF_ERROR(reader.Expect(kFirstWord));
  KILN_RETURN_IF_ERROR(ParseChip(reader, executable));
  if (reader.TryConsume("device")) {
    KILN_ASSIGN_OR_RETURN(executable.device, reader.Enum<ir::DeviceKind>());
  }
  executable.kernels = ir::DefaultKernelsOf(executable.device);
  if (reader.TryConsume("kernels")) {
    KILN_ASSIGN_OR_RETURN(executable.kernels, reader.Enum<ir::KernelSource>());
  }
  executable.stands_in = reader.TryConsume("stands_in");
  if (reader.TryConsume("precision")) {
    KILN_ASSIGN_OR_RETURN(executable.precision, reader.Enum<ir::DType>());
  }
  while (reader.TryConsume("constant")) KILN_RETURN_IF_ERROR(ParseConstant(reader, executable));
  KILN_ASSIGN_OR_RETURN(executable.host, ParseHostProgram(reader));
  while (!reader.at_end()) {
    KILN_RETURN_IF_ERROR(reader.Expect("section"));
    KILN_RETURN_IF_ERROR(reader.ExpectNumber(executable.sections.size()));
    KILN_ASSIGN_OR_RETURN(executable.sections.emplace_back(), ParseSection(reader));
  }
  return executable;
}

}  // namespace

std::string Print(const Executable& executable, const ir::PrintOptions& options) {
  std::string text =
      absl::StrCat(kFirstWord, "\nchip ", ir::NameToText(ChipText(executable.chip)), "\n");
  if (executable.device != ir::DeviceKind::kSim)
    absl::StrAppend(&text, "device ", NameOf(executable.device), "\n");
  if (executable.kernels != ir::DefaultKernelsOf(executable.device))
    absl::StrAppend(&text, "kernels ", NameOf(executable.kernels), "\n");
  if (executable.stands_in) absl::StrAppend(&text, "stands_in\n");
  if (executable.precision != ir::DType::kF32)
    absl::StrAppend(&text, "precision ", NameOf(executable.precision), "\n");
  for (size_t i = 0; const ir::Tensor& constant : executable.constants) {
    absl::StrAppend(&text, "constant ", i++, " : ", ir::ToString(constant.type()), " = ",
                    ConstantText(constant, options), "\n");
  }
  text += PrintHostProgram(executable.host);
  for (size_t i = 0; const Section& section : executable.sections)
    absl::StrAppend(&text, "\nsection ", i++, "\n", PrintSection(section));
  for (size_t i = 0; const auto& program : executable.programs) {
    absl::StrAppend(&text, "\n// kernel ", i++, "\n", tile::Print(*program));
  }
  return text;
}

absl::StatusOr<Executable> Parse(absl::string_view text, const ir::OpRegistry& registry) {
  size_t start = text.find(kKernelStart);
  KILN_ASSIGN_OR_RETURN(Executable executable,
                        ParseAllButKernels({text.substr(0, start), registry}));
  while (start != absl::string_view::npos) {
    const size_t end = text.find(kKernelStart, ++start);
    absl::StatusOr<tile::Program> program = tile::Parse(text.substr(start, end - start));
    if (!program.ok()) {
      const auto line = std::ranges::count(text.substr(0, start), '\n') + 1;
      return Annotate(program.status(), absl::StrCat("in the kernel that starts at line ", line));
    }
    executable.programs.push_back(std::make_shared<const tile::Program>(*std::move(program)));
    start = end;
  }
  KILN_RETURN_IF_ERROR(Verify(executable));
  return executable;
}

}  // namespace kiln::exec
