#include "base/file.h"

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
