#include "tools/tensor_io/npy.h"

#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "base/status_matchers.h"

namespace kiln::tools {
namespace {

using testing::ElementsAre;

std::string File(absl::string_view descriptor, absl::string_view fortran, absl::string_view shape,
                 absl::string_view hex, char version = 1) {
  const std::string header = absl::StrCat("{'descr': ", descriptor, ", 'fortran_order': ", fortran,
                                          ", 'shape': ", shape, ", }\n");
  std::string preamble = {version, 0, static_cast<char>(header.size()), 0};
  if (version > 1) preamble.append(2, '\0');
  return absl::StrCat("\x93NUMPY", preamble, header, absl::HexStringToBytes(hex));
}

TEST(Npy, ReadsEachVersion) {
  for (const char version : {'\1', '\2', '\3'}) {
    KILN_ASSERT_OK_AND_ASSIGN(const ir::Tensor array, ParseNpy(File("'<f4'", "False", "(2,)",
                                                                    "0000803f000000c0", version)));
    EXPECT_THAT(array.ToDoubles(), ElementsAre(1, -2));
  }
  EXPECT_THAT(ParseNpy(File("'<f4'", "False", "(0,)", "", 4)), FailsWith("version 4"));
}

TEST(Npy, ReadsBigEndianFortranOrder) {
  KILN_ASSERT_OK_AND_ASSIGN(const ir::Tensor array,
                            ParseNpy(File("'>i2'", "True", "(2, 3)", "00010004000200050003fffa")));
  EXPECT_EQ(ir::ToString(array.type()), "i16[2,3]");
  EXPECT_THAT(array.ToInts(), ElementsAre(1, 2, 3, 4, 5, -6));
}

TEST(Npy, KeepsDoublesAndNormalisesBools) {
  KILN_ASSERT_OK_AND_ASSIGN(const ir::Tensor scalar,
                            ParseNpy(File("'<f8'", "False", "()", "9a9999999999b93f")));
  EXPECT_EQ(ir::ToString(scalar.type()), "f64[]");
  EXPECT_THAT(scalar.ToDoubles(), ElementsAre(0.1));
  KILN_ASSERT_OK_AND_ASSIGN(const ir::Tensor mask,
                            ParseNpy(File("'|b1'", "False", "(2,)", "00ff")));
  EXPECT_THAT(mask.bytes(), ElementsAre(std::byte{0}, std::byte{1}));
}

TEST(Npy, SaysWhatIsWrong) {
  EXPECT_THAT(ParseNpy("PK"), FailsWith("not a .npy file"));
  EXPECT_THAT(ParseNpy(File("'<f4'", "False", "(2,)", "").substr(0, 30)), FailsWith("cut short"));
  EXPECT_THAT(ParseNpy(File("'<f4'", "False", "(2,)", "00")), FailsWith("f32[2] needs 8 bytes"));
  EXPECT_THAT(ParseNpy(File("'<c8'", "False", "(0,)", "")), FailsWith("'<c8'"));
  EXPECT_THAT(ParseNpy(File("[('a', '<f4')]", "False", "(0,)", "")), FailsWith("records"));
  EXPECT_THAT(ParseNpy(File("'<f4'", "False", "(-1,)", "")), FailsWith("not a size"));
  EXPECT_FALSE(ParseNpy(File("'<f4'", "False", "(4294967296, 4294967296)", "")).ok());
}

TEST(Npy, ReadsWhatItWrites) {
  for (const ir::DType dtype : AllOf<ir::DType>()) {
    for (const ir::Dims& shape : {ir::Dims{}, ir::Dims{3}, ir::Dims{2, 0}, ir::Dims{2, 1, 2}}) {
      std::vector<int64_t> values(ir::Product(shape), 1);
      if (values.size() > 1) values[1] = 0;
      const std::string file = EncodeNpy(ir::Tensor::FromInts(dtype, shape, values));
      EXPECT_EQ((file.find('\n') + 1) % 64, 0U);
      KILN_ASSERT_OK_AND_ASSIGN(const ir::Tensor array, ParseNpy(file));
      EXPECT_EQ(array.type().shape, shape);
      // NumPy lacks bf16 and the narrowest types.
      if (dtype == ir::DType::kBF16 || (ir::IsFloat(dtype) && ir::SizeOf(dtype) == 1)) {
        EXPECT_EQ(array.type().dtype, ir::DType::kF32);
      } else if (ir::BitsOf(dtype) >= 8) {
        EXPECT_EQ(array.type().dtype, dtype);
      }
      EXPECT_EQ(array.ToInts(), values);
    }
  }
}

}  // namespace
}  // namespace kiln::tools
