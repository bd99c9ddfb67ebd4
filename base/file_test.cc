#include "base/file.h"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <string>

#include "base/status_matchers.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

fs::path EmptyFolder() {
  fs::path folder =
      fs::path(testing::TempDir()) / testing::UnitTest::GetInstance()->current_test_info()->name();
  fs::remove_all(folder);
  fs::create_directories(folder);
  return folder;
}

TEST(WriteFile, KeepsThePermissionsOfTheFileThatItReplaces) {
  const fs::path path = EmptyFolder() / "private";
  constexpr fs::perms kOwnerOnly = fs::perms::owner_read | fs::perms::owner_write;
  KILN_ASSERT_OK(WriteFile(path, "old"));
  fs::permissions(path, kOwnerOnly);
  KILN_ASSERT_OK(WriteFile(path, "new"));
  EXPECT_EQ(fs::status(path).permissions(), kOwnerOnly);
}

TEST(WriteFile, ReplacesTheContentAndLeavesNothingElse) {
  const fs::path folder = EmptyFolder();
  KILN_ASSERT_OK(WriteFile(folder / "é x", "a longer text"));
  KILN_ASSERT_OK(WriteFile(folder / "é x", "short"));
  EXPECT_EQ(*ReadFile(folder / "é x"), "short");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST(WriteFile, WritesThroughASymbolicLink) {
  const fs::path folder = EmptyFolder();
  KILN_ASSERT_OK(WriteFile(folder / "file", "old"));
  fs::create_symlink("file", folder / "link");
  KILN_ASSERT_OK(WriteFile(folder / "link", "new"));
  EXPECT_EQ(*ReadFile(folder / "file"), "new");
}

TEST(WriteFile, NamesAPathThatCannotBeWritten) {
  EXPECT_THAT(WriteFile(EmptyFolder() / "no/such", ""), FailsWith("no/such: cannot write"));
}

// Past this limit on its size, a write fails as on a full disk, or else the signal kills the
// writer.
void WriteTooMuch(const fs::path& path, sighandler_t on_signal) {
  const rlimit limit = {4096, 4096};
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, on_signal);
  std::cerr << WriteFile(path, std::string(10000, 'x')).message();
  _exit(0);
}

TEST(WriteFile, LeavesTheEarlierFileWholeAfterAFailureOrAKill) {
  const fs::path folder = EmptyFolder();
  KILN_ASSERT_OK(WriteFile(folder / "file", "old"));
  EXPECT_EXIT(WriteTooMuch(folder / "file", SIG_IGN), testing::ExitedWithCode(0),
              "file: cannot write");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  EXPECT_EXIT(WriteTooMuch(folder / "file", [](int) { std::raise(SIGKILL); }),
              testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(*ReadFile(folder / "file"), "old");
}

TEST(ReadTextFile, DropsAByteOrderMark) {
  const fs::path path = EmptyFolder() / "text";
  KILN_ASSERT_OK(WriteFile(path, "\xEF\xBB\xBFid"));
  EXPECT_EQ(*ReadTextFile(path), "id");
}

TEST(MappedFile, MapsAnEmptyFileAndRefusesAFolder) {
  const fs::path folder = EmptyFolder();
  KILN_ASSERT_OK(WriteFile(folder / "empty", ""));
  EXPECT_TRUE((*MappedFile::Open(folder / "empty"))->bytes().empty());
  EXPECT_THAT(MappedFile::Open(folder), FailsWith("Is a directory"));
}

}  // namespace
}  // namespace kiln
