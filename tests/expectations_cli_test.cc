// What kiln_test relies on, and the hints for mistyped names.
#include <cstdint>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "tests/cli_fixture.h"

namespace kiln::tests {
namespace {

using testing::HasSubstr;
using testing::Not;

class ExpectationsCli : public CliFixture {
 protected:
  void SetUp() override {
    CliFixture::SetUp();
    Put("neg.graph",
        "input %image : f32[64] %y = elementwise(%image) {formula = <neg($0)>} output %y");
    Put("abs.graph",
        "input %image : f32[64] %y = elementwise(%image) {formula = <abs($0)>} output %y");
    std::filesystem::copy_file("examples/kernels/softmax.tile", folder_ / "softmax.tile");
  }
};

TEST_F(ExpectationsCli, WrongValuesFail) {
  ASSERT_EQ(Kiln("run neg.graph --outputs=out"), 0) << err_;
  EXPECT_EQ(Kiln("run neg.graph --expect=y=out/output_0.npy"), 0) << err_;
  EXPECT_EQ(Kiln("run abs.graph --expect=out"), 1);
  EXPECT_THAT(err_, HasSubstr("wrong values: output \"y\""));
  EXPECT_EQ(Kiln("run abs.graph --expect=out --atol=2"), 0) << err_;
  EXPECT_EQ(Kiln("sim softmax.tile --fields=rows=4 --expect=out"), 1);
  EXPECT_THAT(Refusal("run neg.graph --expect=out --timing_only", 2), HasSubstr("needs values"));
}

TEST_F(ExpectationsCli, ABudgetAllowsItsLastCycleAndByte) {
  ASSERT_EQ(Kiln("sim softmax.tile --fields=rows=4 --json=report.json"), 0) << err_;
  const auto with = [&](const char* flag, int64_t budget) {
    return Kiln(absl::StrCat("sim softmax.tile --fields=rows=4 --", flag, "=", budget));
  };
  const int64_t cycles = Report()["cycles"];
  const int64_t bytes = Report()["launches"][0]["dram_bytes"];
  EXPECT_EQ(with("cycle_budget", cycles), 0);
  EXPECT_EQ(with("cycle_budget", cycles - 1), 1);
  EXPECT_EQ(with("byte_budget", bytes), 0);
  EXPECT_EQ(with("byte_budget", bytes - 1), 1);
  EXPECT_THAT(err_, HasSubstr("over budget"));
  EXPECT_EQ(Kiln("run " + std::filesystem::absolute("examples/classifier.onnx").string() +
                 " --byte_budget=100"),
            1);
  EXPECT_THAT(err_, HasSubstr("bytes of device memory"));
}

TEST_F(ExpectationsCli, AMistypedNameGetsASuggestion) {
  EXPECT_THAT(Refusal("rnu neg.graph", 2), HasSubstr("did you mean \"run\"?"));
  EXPECT_THAT(Refusal("run neg.graph --sanitise", 2), HasSubstr("did you mean \"sanitize\"?"));
  EXPECT_THAT(Refusal("run neg.graph --target=ascend310p"),
              HasSubstr("did you mean \"Ascend310P3\"?"));
  EXPECT_THAT(Refusal("run neg.graph --target=910b2"), HasSubstr("did you mean \"Ascend910B2\"?"));
  EXPECT_THAT(Refusal("run neg.graph --inputs=imgae=x.npy"), HasSubstr("did you mean \"image\"?"));
  EXPECT_THAT(Refusal("run neg.graph --banana", 2), Not(HasSubstr("did you mean")));
}

TEST_F(ExpectationsCli, ACompiledFileKeepsTheTolerancesOfItsPrecision) {
  Put("m.graph", "input %a : f32[8,8] input %b : f32[8,8] %y = matmul(%a, %b) output %y");
  ASSERT_EQ(Kiln("run m.graph --outputs=exact"), 0) << err_;
  ASSERT_EQ(Kiln("compile m.graph --precision=bf16 --output=m.kiln"), 0) << err_;
  EXPECT_EQ(Kiln("run m.kiln --expect=exact"), 0) << err_;
  EXPECT_EQ(Kiln("run m.kiln --expect=exact --rtol=1e-3 --atol=1e-5"), 1);
}

TEST_F(ExpectationsCli, TolerancesApplyToTheComparisonWithTheReference) {
  Put("m.graph", "input %a : f32[8,8] input %b : f32[8,8] %y = matmul(%a, %b) output %y");
  EXPECT_EQ(Kiln("run m.graph --precision=bf16 --compare"), 0) << out_;
  EXPECT_EQ(Kiln("run m.graph --precision=bf16 --compare --rtol=0 --atol=1e-6"), 1);
  EXPECT_THAT(out_, HasSubstr("where 1e-06 is allowed"));
}

TEST_F(ExpectationsCli, StatesItsVersion) {
  EXPECT_EQ(Kiln("--version"), 0);
  EXPECT_THAT(out_, testing::MatchesRegex("kiln [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST_F(ExpectationsCli, AsksForTheSizesOfRandomInputsBeforeItCompiles) {
  Put("open.graph", "input %x : f32[?,4] %y = softmax(%x) output %y");
  EXPECT_THAT(Refusal("run open.graph --dump_ir=dump"), HasSubstr("--input_shape=\"x:N,4\""));
}

}  // namespace
}  // namespace kiln::tests
