#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

absl::Status SystemError(const fs::path& path, absl::string_view action, int code = errno) {
  return absl::Status(absl::ErrnoToStatusCode(code),
                      absl::StrCat(path.string(), ": cannot ", action, ": ",
                                   std::generic_category().message(code)));
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

bool WriteAll(const Descriptor& file, std::span<const absl::string_view> pieces) {
  for (absl::string_view rest : pieces) {
    while (!rest.empty()) {
      const ssize_t written = write(file.get(), rest.data(), rest.size());
      if (written < 0 && errno != EINTR) return false;
      if (written > 0) rest.remove_prefix(written);
    }
  }
  return true;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat info {};
  if (file.get() < 0 || fstat(file.get(), &info) != 0) return SystemError(path, "read");
  std::string content;
  if (S_ISREG(info.st_mode)) content.reserve(info.st_size);
  std::array<char, 65536> chunk;
  while (const ssize_t count = read(file.get(), chunk.data(), chunk.size())) {
    if (count < 0 && errno != EINTR) return SystemError(path, "read");
    if (count > 0) content.append(chunk.data(), count);
  }
  return content;
}

absl::string_view WithoutByteOrderMark(absl::string_view utf8) {
  return absl::StripPrefix(utf8, "\xEF\xBB\xBF");
}

absl::StatusOr<std::string> ReadTextFile(const fs::path& path) {
  KILN_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
  text.erase(0, text.size() - WithoutByteOrderMark(text).size());
  return text;
}

absl::Status WriteFile(const fs::path& path, std::span<const absl::string_view> pieces) {
  std::error_code ignored;
  // /dev/stdout may lead to a regular file, which others are writing too.
  const bool is_stream =
      absl::StartsWith(path.native(), "/dev/std") || absl::StartsWith(path.native(), "/dev/fd/");
  if (is_stream || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored))) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (file.get() < 0 || !WriteAll(file, pieces)) return SystemError(path, "write");
    return absl::OkStatus();
  }
  // Renaming onto a symbolic link would replace the link and not the file behind it.
  const fs::path target = fs::exists(path, ignored) ? fs::canonical(path, ignored) : path;
  const fs::path temporary =
      target.parent_path() / absl::StrCat(".kiln-", getpid(), "-", gettid(), ".partial");
  const Descriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file.get() < 0) return SystemError(path, "write");
  if (struct stat earlier{}; stat(target.c_str(), &earlier) == 0)
    fchmod(file.get(), earlier.st_mode & 0777);
  if (!WriteAll(file, pieces) || fsync(file.get()) != 0 ||
      rename(temporary.c_str(), target.c_str()) != 0) {
    absl::Status error = SystemError(path, "write");
    unlink(temporary.c_str());
    return error;
  }
  return absl::OkStatus();
}

absl::Status WriteFile(const fs::path& path, absl::string_view content) {
  return WriteFile(path, std::span(&content, 1));
}

absl::StatusOr<std::shared_ptr<const MappedFile>> MappedFile::Open(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat info {};
  if (file.get() < 0 || fstat(file.get(), &info) != 0) return SystemError(path, "read");
  if (S_ISDIR(info.st_mode)) return SystemError(path, "read", EISDIR);
  if (!S_ISREG(info.st_mode)) return Invalid(path.string(), ": not a regular file");
  std::span<const std::byte> bytes;
  if (info.st_size > 0) {
    const void* start = mmap(nullptr, info.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (start == MAP_FAILED) return SystemError(path, "map");
    bytes = {static_cast<const std::byte*>(start), static_cast<size_t>(info.st_size)};
  }
  return std::shared_ptr<const MappedFile>(new MappedFile(bytes));
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

}  // namespace kiln
