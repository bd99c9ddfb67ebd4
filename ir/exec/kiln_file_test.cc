#include "ir/exec/kiln_file.h"

#include <cstdint>
#include <string>

#include "base/file.h"
#include "base/status_matchers.h"
#include "ir/exec/example.h"
#include "ir/exec/text.h"

namespace kiln::exec {
namespace {

class KilnFile : public testing::Test {
 protected:
  void SetUp() override {
    KILN_ASSERT_OK_AND_ASSIGN(executable_, Parse(kExample, registry_));
    KILN_ASSERT_OK(WriteKilnFile(executable_, path_));
    KILN_ASSERT_OK_AND_ASSIGN(bytes_, ReadFile(path_));
  }

  absl::Status ReadBack(absl::string_view bytes) const {
    KILN_RETURN_IF_ERROR(WriteFile(path_, bytes));
    return ReadKilnFile(path_, registry_).status();
  }

  std::string Flipped(size_t index) const {
    std::string bytes = bytes_;
    bytes[index] ^= 4;
    return bytes;
  }

  const std::string path_ = testing::TempDir() + "/model.kiln";
  const ir::OpRegistry registry_;
  Executable executable_;
  std::string bytes_;
};

TEST_F(KilnFile, GivesBackTheExecutableWithItsWeightsOnAPage) {
  EXPECT_TRUE(IsKilnFile(path_));
  KILN_ASSERT_OK_AND_ASSIGN(const Executable loaded, ReadKilnFile(path_, registry_));
  EXPECT_EQ(Print(loaded), kExample);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(loaded.constants[0].bytes().data()) % 4096, 0U);
}

TEST_F(KilnFile, RefusesGearsThatCannotBeToldApart) {
  executable_.host.gears.push_back(executable_.host.gears[0]);
  executable_.host.main.statements[4].blocks.emplace_back();
  KILN_ASSERT_OK(WriteKilnFile(executable_, path_));
  EXPECT_THAT(ReadKilnFile(path_, registry_), FailsWith("gears 0 and 1 both take"));
}

TEST_F(KilnFile, RefusesOtherFiles) {
  EXPECT_THAT(ReadBack(""), FailsWith("model.kiln: the file is empty"));
  EXPECT_THAT(ReadBack("plain text"), FailsWith("not a .kiln file"));
  EXPECT_FALSE(IsKilnFile(path_));
}

TEST_F(KilnFile, RefusesANewerVersionByName) {
  bytes_[8] = 9;
  EXPECT_THAT(ReadBack(bytes_), FailsWith("format version 9, which is newer"));
}

TEST_F(KilnFile, RefusesAFileThatIsCutShort) {
  for (const size_t size : {size_t{3}, size_t{40}, size_t{200}, bytes_.size() - 1}) {
    EXPECT_THAT(ReadBack(bytes_.substr(0, size)), FailsWith("cut short")) << size;
  }
}

TEST_F(KilnFile, RefusesAFlippedBitAnywhere) {
  for (size_t index = 0; index < 16; ++index)
    EXPECT_THAT(ReadBack(Flipped(index)), FailsWith("damaged")) << index;
  for (size_t index = 16; index < 64; index += 7) {
    EXPECT_THAT(ReadBack(Flipped(index)), FailsWith("its header does not match")) << index;
  }
  EXPECT_THAT(ReadBack(Flipped(100)), FailsWith("its program does not match"));
  EXPECT_THAT(ReadBack(Flipped(bytes_.size() - 9)), FailsWith("its program does not match"));
  EXPECT_THAT(ReadBack(Flipped(bytes_.size() - 1)), FailsWith("its weights do not match"));
}

TEST_F(KilnFile, VerifiesWhatItLoads) {
  executable_.sections[0].values[1].place.offset = 1024;
  KILN_ASSERT_OK(WriteKilnFile(executable_, path_));
  EXPECT_THAT(ReadKilnFile(path_, registry_), FailsWith("do not lie inside arena 0"));
}

TEST_F(KilnFile, NamesAnOpThatItLacks) {
  const ir::OpSchema unknown{.name = "twist"};
  std::get<Launch>(executable_.sections[0].steps[0].action).op = &unknown;
  KILN_ASSERT_OK(WriteKilnFile(executable_, path_));
  EXPECT_THAT(ReadKilnFile(path_, registry_), FailsWith("needs the op \"twist\""));
}

}  // namespace
}  // namespace kiln::exec
