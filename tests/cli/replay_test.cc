// Boards' profiles, as a user of the kiln command meets them.
#include <string>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/cli_fixture.h"

namespace kiln::tests {
namespace {

using testing::HasSubstr;

// The times are invented.
constexpr absl::string_view kProfile =
    R"csv(Name,Type,Duration(us),Block Dim,Input Shapes,Input Data Types,Output Shapes,Output Data Types
a,Add,4.5,8,"""64,512;512""",FLOAT16;FLOAT16,"""64,512""",FLOAT16
b,MatMulV2,20.25,20,"""256,512;1024,512""",DT_BF16;DT_BF16,"""256,1024""",DT_BF16
c,Add,90.5,8,"""64,512;512""",FLOAT16;FLOAT16,"""64,512""",FLOAT16
d,hcom_allReduce_,700.5,0,N/A,N/A,N/A,N/A
e,Add,5.5,8,"""64,512;512""",FLOAT16;FLOAT16,"""64,512""",FLOAT16
f,Mystery,3.5,1,"""4""",FLOAT,"""4""",FLOAT
)csv";

class ReplayCli : public CliFixture {
 protected:
  nlohmann::json Replay(absl::string_view text, const std::string& flags = "") {
    Put("profile.csv", text);
    EXPECT_EQ(Kiln("replay profile.csv --json=report.json " + flags), 0) << err_;
    return Report();
  }
  std::string Refused(absl::string_view from, absl::string_view to) {
    Put("profile.csv", absl::StrReplaceAll(kProfile, {{from, to}}));
    return Refusal("replay profile.csv --json=none.json");
  }
};

TEST_F(ReplayCli, GivesEachShapesMedianAndCountsWhatItSkips) {
  const nlohmann::json report = Replay(kProfile);
  ASSERT_EQ(report["rows"].size(), 2);
  EXPECT_EQ(report["rows"][0]["input_shapes"], "64,512;512");
  EXPECT_EQ(report["rows"][0]["count"], 3);
  EXPECT_EQ(report["rows"][0]["measured_us"], 5.5);
  EXPECT_EQ(report["skipped"], 2);
  EXPECT_THAT(out_, HasSubstr("1 Mystery: Kiln has no such operator"));
  EXPECT_GT(Replay(kProfile, "--target_overrides=dram_gbps=100")["rows"][1]["simulated_us"],
            report["rows"][1]["simulated_us"]);
}

TEST_F(ReplayCli, TheMeasuredTimeHasNoSayInTheSimulatedOne) {
  const nlohmann::json slower = Replay(absl::StrReplaceAll(kProfile, {{"20.25", "999"}}));
  EXPECT_EQ(slower["rows"][1]["simulated_us"], Replay(kProfile)["rows"][1]["simulated_us"]);
}

TEST_F(ReplayCli, ReadsAProfileThatASpreadsheetSavedAgain) {
  const nlohmann::json clean = Replay(kProfile);
  std::string european;
  for (bool quoted = false; const char c : kProfile) {
    quoted ^= c == '"';
    european += c == ',' && !quoted ? '\t' : c == '.' ? ',' : c;
  }
  for (const std::string& text :
       {absl::StrCat("\xEF\xBB\xBF", kProfile), absl::StrCat("Board 3\n\n", kProfile, ",,,,,,,\n"),
        absl::StrReplaceAll(kProfile, {{"\n", "\r\n"}}), european})
    EXPECT_EQ(Replay(text), clean) << text;
  EXPECT_EQ(Replay(absl::AsciiStrToUpper(kProfile))["median_error"], clean["median_error"]);
}

TEST_F(ReplayCli, NamesAMissingColumn) {
  EXPECT_THAT(Refused("Output Shapes", "Other"), HasSubstr("lacks the column \"Output Shapes\""));
}

TEST_F(ReplayCli, SkipsOnlyADamagedLine) {
  constexpr absl::string_view kEnd = R"(1024,512""",DT_BF16;DT_BF16,"""256,1024""",DT_BF16)";
  for (const auto& [from, to, words] :
       {std::tuple<absl::string_view, const char*, const char*>{"20.25", "soon", "\"soon\""},
        {"256,512", "256,x", "Input Shapes holds \"x\""},
        {kEnd, "10", "a quote is not closed"},
        {kEnd, R"(1""")", "cut short"}}) {
    const nlohmann::json report = Replay(absl::StrReplaceAll(kProfile, {{from, to}}));
    EXPECT_EQ(report["skipped"], 3) << to;
    EXPECT_EQ(report["rows"][0]["count"], 3);
    EXPECT_THAT(out_, testing::AllOf(HasSubstr("line 3: "), HasSubstr(words)));
  }
}

TEST_F(ReplayCli, GivesCoverageARooflineAndAPlot) {
  const nlohmann::json report =
      Replay(absl::StrReplaceAll(kProfile, {{"Mystery", "<b>"}}), "--html=page.html");
  EXPECT_NEAR(report["covered_time_share"].get<double>(), 120.75 / 124.25, 1e-9);
  EXPECT_LT(report["rows"][1]["roofline_us"], report["rows"][1]["simulated_us"]);
  EXPECT_THAT(Get("page.html"), HasSubstr("<title>Add 64,512;512</title>"));
  EXPECT_THAT(Get("page.html"), testing::Not(HasSubstr("<b>")));
}

constexpr absl::string_view kWithFormats =
    "Type|Duration(us)|Input Shapes|Input Data Types|Input Formats|Output Shapes|Output Data "
    "Types|Output Formats\n";

TEST_F(ReplayCli, ReadsFractalsAsTheirMatrices) {
  const auto time = [&](const char* line) {
    return Replay(absl::StrCat(kWithFormats, line))["rows"][0]["simulated_us"];
  };
  EXPECT_EQ(time("SoftmaxV2|1|64,32,16,16|FLOAT16|FRACTAL_NZ|64,32,16,16|FLOAT16|FRACTAL_NZ\n"),
            time("SoftmaxV2|2|512,1024|FLOAT16|ND|512,1024|FLOAT16|ND\n"));
}

TEST_F(ReplayCli, CarriesL2FromLineToLine) {
  const auto time_after = [&](const char* line) -> double {
    return Replay(
        absl::StrCat(kWithFormats, line,
                     "Abs|9|4000000|FLOAT|ND|4000000|FLOAT|ND\n"))["rows"][0]["simulated_us"];
  };
  const double cold = time_after("");
  EXPECT_LT(time_after("Cast|9|4000000|FLOAT16|ND|4000000|FLOAT|ND\n"), 0.8 * cold);
  EXPECT_GT(time_after("Fill|9|1|INT32|ND|40000000|FLOAT|ND\n"), 1.5 * cold);
}

TEST_F(ReplayCli, KnowsTheVendorsFusedOperators) {
  constexpr absl::string_view kLines = R"(
FlashAttentionScore|9|64,2,256;64,2,128;64,2,128;;;;2048,2048|BF16;BF16;BF16||2,4,64,8;2,4,64,8;;64,2,256|FLOAT;FLOAT;BF16;BF16|
FusedInferAttentionScore|9|2,8,1,64;2,2,99,64;2,2,99,64|BF16;BF16;BF16||2,8,1,64|BF16|
QuantBatchMatmulV3|9|32,64;64,48;48|INT8;INT8;FLOAT||32,48|FLOAT16|
ReduceSumD|9|8,64,30|FLOAT||64|FLOAT|
RotaryPositionEmbedding|9|9,1,4,64;9,1,1,64;9,1,1,64|BF16;BF16;BF16||9,1,4,64|BF16|
SwiGluGrad|9|8,32;8,64|BF16;BF16||8,64|BF16|
RmsNormGrad|9|8,64;8,64;8,1;64|BF16;BF16;FLOAT;BF16||8,64;64|BF16;FLOAT|
ForeachMulScalar|9|8,4;5;|FLOAT;FLOAT;FLOAT||32;5|FLOAT;FLOAT|
Conv2DBackpropInputD|9|18,3,16,16;1,3,7,7,16|FLOAT16;FLOAT16||1,2,7,7,16|FLOAT16|
Conv2DBackpropFilterD|9|1,2,7,7,16;1,3,7,7,16|FLOAT16;FLOAT16||18,3,16,16|FLOAT|
TransData|9|30,64|FLOAT16|ND|4,2,16,16|FLOAT16|FRACTAL_NZ
TransData|9|18,2,16,16|FLOAT16|FRACTAL_Z|32,32,3,3|FLOAT16|NCHW
)";
  EXPECT_EQ(Replay(absl::StrCat(kWithFormats, kLines))["rows"].size(), 12) << out_;
}

TEST_F(ReplayCli, ARunsLaunchesReplayToTheirOwnTimeAndNamesStayText) {
  Put("model.graph", R"text(input %a : f16[256,512] input %b : f16[512,384]
                        %c = matmul(%a, %b) @"=SUM(A1,\"x\")" output %c)text");
  ASSERT_EQ(Kiln("run model.graph --csv=launches.csv"), 0) << err_;
  EXPECT_THAT(Get("launches.csv"), HasSubstr(R"text(0,0,"'=SUM(A1,""x"")",matmul,AI_CORE,)text"));
  EXPECT_LT(Replay(Get("launches.csv"))["median_error"], 0.001);
}

TEST_F(ReplayCli, TellsTheClockFromEitherNameOfTheCycles) {
  for (const char* cycles : {"aic_total_cycles", "total_cycles"}) {
    Replay(
        absl::StrCat("Type,Duration(us),Block Dim,Input Shapes,Input Data Types,Output Shapes,"
                     "Output Data Types,aicore_time(us),",
                     cycles, "\nAdd,5,2,4;4,FLOAT;FLOAT,4,FLOAT,4,7200\n"));
    EXPECT_THAT(err_, HasSubstr("imply 900 MHz")) << cycles;
    EXPECT_EQ(err_.find("cannot be from Ascend910B4") != std::string::npos, cycles[0] == 't');
  }
}

}  // namespace
}  // namespace kiln::tests
