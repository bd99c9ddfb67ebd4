#include "ir/exec/kiln_file.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "base/arithmetic.h"
#include "base/bytes.h"
#include "base/file.h"
#include "base/status.h"
#include "ir/exec/encoding.h"
#include "ir/exec/verifier.h"
#include "xxhash.h"

namespace kiln::exec {
namespace {

static_assert(std::endian::native == std::endian::little);

// As in PNG, a transfer that mangles line ends or the eighth bit spoils it.
constexpr absl::string_view kMagic = "\x89KILN\r\n\x1A";
constexpr int64_t kPageBytes = 4096;
constexpr std::array<char, kPageBytes> kZeros{};

// Follows the magic number. Every version of the format starts with `version`.
struct Header {
  uint64_t version = kFormatVersion;
  uint64_t program_bytes = 0;
  uint64_t weights_offset = 0;
  uint64_t weights_bytes = 0;
  uint64_t program_checksum = 0;  // With the zeros that follow.
  uint64_t weights_checksum = 0;
  uint64_t header_checksum = 0;  // Of the fields above.
};
constexpr size_t kProgramOffset = kMagic.size() + sizeof(Header);

absl::string_view HeaderText(const Header& header) {
  return AsText(std::as_bytes(std::span(&header, 1)));
}

uint64_t Checksum(const std::vector<absl::string_view>& pieces) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  XXH3_64bits_reset(state.get());
  for (const absl::string_view piece : pieces)
    XXH3_64bits_update(state.get(), piece.data(), piece.size());
  return XXH3_64bits_digest(state.get());
}

uint64_t HeaderChecksum(const Header& header) {
  return Checksum({HeaderText(header).substr(0, offsetof(Header, header_checksum))});
}

absl::string_view ZerosAfter(int64_t size, int64_t alignment) {
  return {kZeros.data(), static_cast<size_t>(RoundUp(size, alignment) - size)};
}

// `start` is the first bytes of the file.
absl::StatusOr<Header> ReadHeader(absl::string_view start, uint64_t file_size) {
  if (start.empty()) return Invalid("the file is empty");
  if (!absl::StartsWith(kMagic, start.substr(0, kMagic.size()))) {
    return Invalid(
        "not a .kiln file, or one whose first bytes are damaged; `kiln compile` makes one");
  }
  if (start.size() < kProgramOffset) return Invalid("the file is cut short in its header");
  Header header;
  std::memcpy(&header, &start[kMagic.size()], sizeof(header));
  if (header.version > kFormatVersion) {
    const uint64_t stated = std::exchange(header.version, kFormatVersion);
    const bool flipped = header.header_checksum == HeaderChecksum(header);
    return Unsupported("the file has format version ", stated,
                       ", which is newer than this Kiln's version ", kFormatVersion,
                       flipped ? ", or that number is damaged" : "",
                       "; update Kiln or compile the model again");
  }
  if (header.header_checksum != HeaderChecksum(header) || header.weights_offset % kPageBytes != 0 ||
      header.weights_offset < kProgramOffset ||
      header.program_bytes > header.weights_offset - kProgramOffset) {
    return Invalid("the file is damaged: its header does not match its checksum");
  }
  const uint64_t size = header.weights_offset + header.weights_bytes;
  if (file_size != size || file_size < header.weights_offset) {
    return Invalid(file_size < size ? "the file is cut short" : "the file is damaged", ": it has ",
                   file_size, " bytes, and should have ", size);
  }
  return header;
}

// `program` includes the zeros that follow it.
absl::StatusOr<Executable> Decode(const Header& header, absl::string_view program,
                                  const std::shared_ptr<const std::byte>& weights,
                                  const ir::OpRegistry& registry) {
  if (Checksum({program}) != header.program_checksum) {
    return Invalid("the file is damaged: its program does not match its checksum");
  }
  if (Checksum({AsText({weights.get(), header.weights_bytes})}) != header.weights_checksum) {
    return Invalid("the file is damaged: its weights do not match their checksum");
  }
  KILN_ASSIGN_OR_RETURN(Executable executable,
                        DecodeProgram(program.substr(0, header.program_bytes), weights,
                                      static_cast<int64_t>(header.weights_bytes), registry));
  KILN_RETURN_IF_ERROR(Verify(executable));
  executable.outdated = header.version < kFormatVersion && !executable.programs.empty();
  return executable;
}

}  // namespace

absl::Status WriteKilnFile(const Executable& executable, const std::filesystem::path& path) {
  KILN_RETURN_IF_ERROR(CheckUpToDate(executable));
  if (executable.no_weights)
    return Invalid(
        path.string(),
        ": a model without weights cannot be saved; time it with `kiln run --no_weights`");
  std::vector<absl::string_view> weights;
  std::vector<int64_t> offsets;
  int64_t weights_bytes = 0;
  for (const ir::Tensor& constant : executable.constants) {
    offsets.push_back(RoundUp(weights_bytes, kConstantAlignment));
    weights.push_back(ZerosAfter(weights_bytes, kConstantAlignment));
    weights.push_back(AsText(constant.bytes()));
    weights_bytes = offsets.back() + std::ssize(weights.back());
  }
  KILN_ASSIGN_OR_RETURN(const std::string program,
                        Annotate(EncodeProgram(executable, offsets), path.string()));
  const absl::string_view zeros =
      ZerosAfter(static_cast<int64_t>(kProgramOffset + program.size()), kPageBytes);
  Header header{.program_bytes = program.size(),
                .weights_offset = kProgramOffset + program.size() + zeros.size(),
                .weights_bytes = static_cast<uint64_t>(weights_bytes),
                .program_checksum = Checksum({program, zeros}),
                .weights_checksum = Checksum(weights)};
  header.header_checksum = HeaderChecksum(header);

  std::vector<absl::string_view> pieces = {kMagic, HeaderText(header), program, zeros};
  pieces.insert(pieces.end(), weights.begin(), weights.end());
  return WriteFile(path, pieces);
}

absl::StatusOr<Executable> ReadKilnFile(const std::filesystem::path& path,
                                        const ir::OpRegistry& registry) {
  KILN_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  KILN_ASSIGN_OR_RETURN(const std::string start, file.ReadStart(kProgramOffset));
  KILN_ASSIGN_OR_RETURN(const Header header,
                        Annotate(ReadHeader(start, file.size()), path.string()));
  const auto weights_offset = static_cast<int64_t>(header.weights_offset);
  KILN_ASSIGN_OR_RETURN(const auto front, file.Read(0, weights_offset));
  KILN_ASSIGN_OR_RETURN(const auto weights,
                        file.Read(weights_offset, file.size() - weights_offset, kPageBytes));
  const absl::string_view program =
      AsText({front.get(), header.weights_offset}).substr(kProgramOffset);
  return Annotate(Decode(header, program, weights, registry), path.string());
}

bool IsKilnFile(const std::filesystem::path& path) {
  const absl::StatusOr<InputFile> file = InputFile::Open(path);
  return file.ok() && file->ReadStart(kMagic.size()).value_or("") == kMagic;
}

}  // namespace kiln::exec
