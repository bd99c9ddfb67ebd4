// Spelled-out attention and norms, masks in 16 bits, and indices that are out of range.
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "api/compare/compare.h"
#include "base/status_matchers.h"
#include "tests/support/model_harness.h"

namespace kiln::tests {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string Attention(absl::string_view masking, absl::string_view outputs = "%y") {
  return absl::StrCat(R"(
    input %q : f32[2,20,4,16]
    input %k : f32[2,37,4,16]
    input %v : f32[2,37,4,24]
    input %keep : bool[2,1,1,37]
    input %bias : f32[1,4,20,37]
    %qh = transpose(%q) {perm = [0, 2, 1, 3]}
    %kh = transpose(%k) {perm = [0, 2, 3, 1]}
    %vh = transpose(%v) {perm = [0, 2, 1, 3]}
    %scores = matmul(%qh, %kh)
    %scaled = elementwise(%scores) {formula = <div($0, 4)>}
    )",
                      masking, R"(
    %p = softmax(%masked) {axis = 3}
    %heads = matmul(%p, %vh)
    %y = transpose(%heads) {perm = [0, 2, 1, 3]}
    output )",
                      outputs);
}

constexpr absl::string_view kAddBias =
    "%masked = elementwise(%scaled, %bias) {formula = <add($0, $1)>}";

TEST(Attention, BecomesOneLaunchWithItsTransposes) {
  EXPECT_THAT(Launched(Attention(kAddBias)), ElementsAre("attention"));
}

TEST(Attention, StaysSpelledOutIfItsWeightsAreAnOutput) {
  EXPECT_THAT(Launched(Attention(kAddBias, "%y output %p")), testing::Contains("softmax"));
}

TEST(Attention, AMaskOfTheLowestFloatMakesNoNaNIn16Bits) {
  for (const char* masking :
       {"%masked = elementwise(%keep, %scaled) {formula = <select($0, $1, -3.4028235e38)>}",
        "%low = elementwise(%keep) {formula = <mul(sub(1, f32($0)), -3.4028235e38)>}"
        "%masked = elementwise(%scaled, %low) {formula = <add($0, $1)>}"}) {
    for (const char* outputs : {"%y", "%y output %p"}) {
      const auto run = [&](lowering::Precision precision) {
        const exec::Executable executable =
            CompileText(Attention(masking, outputs), {.graph = {precision}}).value();
        Tensors inputs = RandomInputs(executable);
        std::vector<int64_t> keep(74);  // The second sequence is all padding.
        std::fill_n(keep.begin(), 30, 1);
        inputs[3] = ir::Tensor::FromInts(ir::DType::kBool, {2, 1, 1, 37}, keep);
        return Loaded(executable).NewSession()->Run(inputs).value()[0].ToDoubles();
      };
      const std::vector<double> exact = run(lowering::Precision::kKeep);
      for (const auto precision : {lowering::Precision::kFp16, lowering::Precision::kBf16}) {
        const std::vector<double> found = run(precision);
        for (size_t i = 0; i < found.size(); ++i) {
          ASSERT_TRUE(std::isfinite(found[i])) << masking << outputs;
          if (i >= found.size() / 2) continue;
          ASSERT_NEAR(found[i], exact[i], 0.02) << masking << outputs;
        }
      }
    }
  }
}

TEST(Attention, NeedsNoMemoryForAllItsScores) {
  const exec::Executable executable = CompileText(R"(
    input %x : f16[1,1,16384,64]
    %y = attention(%x, %x, %x)
    output %y)")
                                          .value();
  EXPECT_LT(executable.sections[0].arenas[0].bytes, 16384 * 16384 / 16);
}

TEST(Norms, AreRecognisedWithTheirScaleAndShift) {
  EXPECT_THAT(Launched(R"(
    input %x : f32[3,5,70]
    const %scale : f32[70] = 1.5
    const %shift : f32[70] = -0.25
    %mean = reduce(%x, [2]) {kind = mean}
    %c = elementwise(%x, %mean) {formula = <sub($0, $1)>}
    %squares = elementwise(%c) {formula = <mul($0, $0)>}
    %variance = reduce(%squares, [2]) {kind = mean}
    %safe = elementwise(%variance) {formula = <add($0, 0.001)>}
    %deviation = elementwise(%safe) {formula = <sqrt($0)>}
    %unit = elementwise(%c, %deviation) {formula = <div($0, $1)>}
    %scaled = elementwise(%unit, %scale) {formula = <mul($0, $1)>}
    %y = elementwise(%scaled, %shift) {formula = <add($0, $1)>}
    output %y)"),
              ElementsAre("norm"));
}

TEST(Indices, OutOfRangeAreAnErrorThatNamesTheNode) {
  for (const char* node : {"gather(%x, %at)", "scatter(%x, %at, %row)"}) {
    const Loaded loaded(
        CompileText(
            absl::StrCat("input %x : f32[5,8] input %at : i64[1] const %row : f32[1,8] = 1\n%y = ",
                         node, " @lookup\noutput %y"))
            .value());
    const auto session = loaded.NewSession();
    const auto run = [&](int64_t index) {
      return session
          ->Run(Tensors{RandomFloats({5, 8}),
                        ir::Tensor::FromInts(ir::DType::kI64, {1}, {&index, 1})})
          .status();
    };
    for (const int64_t index : {5, -6})
      EXPECT_THAT(std::string(run(index).message()),
                  AllOf(HasSubstr("lookup"), HasSubstr(absl::StrCat(index))))
          << node;
    KILN_EXPECT_OK(run(4));
  }
}

}  // namespace
}  // namespace kiln::tests
