// What the fusions and the rewrites of types leave of a model, and that its values stay.
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_matchers.h"
#include "tests/support/model_harness.h"

namespace kiln::tests {
namespace {

using testing::Contains;
using testing::ElementsAre;

std::string Rotary(absl::string_view second_half) {
  return absl::StrCat(R"(
    input %raw : f32[2,5,3,16]
    input %cos : f32[1,1,5,16]
    input %sin : f32[1,1,5,16]
    %x = transpose(%raw) {perm = [0, 2, 1, 3]}
    %low = slice(%x, [0], [8], [3])
    %high = slice(%x, )",
                      second_half, R"(, [3])
    %minus = elementwise(%high) {formula = <neg($0)>}
    %turned = concat(%minus, %low) {axis = 3}
    %a = elementwise(%x, %cos) {formula = <mul($0, $1)>}
    %b = elementwise(%turned, %sin) {formula = <mul($0, $1)>}
    %y = elementwise(%a, %b) {formula = <add($0, $1)>}
    output %y)");
}

TEST(Rotary, BecomesOneLaunchWithItsTranspose) {
  EXPECT_THAT(Launched(Rotary("[8], [9999]")), ElementsAre("rotary"));
}

TEST(Rotary, StaysSpelledOutIfTheSlicesAreNoHalves) {
  EXPECT_THAT(Launched(Rotary("[7], [15]")), Contains("concat"));
}

std::string AttentionOfRank3(absl::string_view scaling) {
  return absl::StrCat(R"(
    input %q : f32[8,20,16]
    input %k : f32[8,37,16]
    input %v : f32[8,37,16]
    %kt = transpose(%k) {perm = [0, 2, 1]}
    %scores = matmul(%q, %kt)
    )",
                      scaling, R"(
    %p = softmax(%scaled) {axis = 2}
    %y = matmul(%p, %v)
    output %y)");
}

TEST(Attention, OfRank3BecomesOneLaunch) {
  EXPECT_THAT(Launched(AttentionOfRank3("%scaled = elementwise(%scores) {formula = <div($0, 4)>}")),
              ElementsAre("attention"));
}

TEST(Attention, TakesASoftcap) {
  EXPECT_THAT(Launched(AttentionOfRank3(R"(
    %small = elementwise(%scores) {formula = <div($0, 2)>}
    %capped = elementwise(%small) {formula = <tanh($0)>}
    %scaled = elementwise(%capped) {formula = <mul($0, 2)>})")),
              ElementsAre("attention"));
}

TEST(Epilogue, TakesScalesAResidualAndAnActivation) {
  EXPECT_THAT(Launched(R"(
    input %x : i8[37,70]
    input %skip : f32[37,45]
    input %scales : f32[45]
    const %w : i8[70,45] = 3
    %sums = matmul(%x, %w)
    %y = elementwise(%sums, %scales, %skip) {formula = <max(add(mul(f32($0), $1), $2), 0)>}
    output %y)"),
              ElementsAre("matmul"));
}

TEST(Epilogue, LeavesSumsThatAreAnOutput) {
  EXPECT_THAT(Launched(R"(
    input %x : i8[37,70]
    const %w : i8[70,45] = 3
    %sums = matmul(%x, %w)
    %y = elementwise(%sums) {formula = <mul(f32($0), 0.5)>}
    output %y output %sums)"),
              ElementsAre("matmul", "elementwise"));
}

TEST(Codes, SaturateAndWrapAsWritten) {
  for (const char* formula :
       {"f32(sub(i32(i8(round(mul(f32($0), 3.25)))), 3))", "u8(add(round(mul(f32($0), 900)), 7))",
        "f32(add($0, 100))", "f32(u8($0))"}) {
    EXPECT_THAT(Launched(absl::StrCat("input %x : i8[999] %y = elementwise(%x) {formula = <",
                                      formula, ">} output %y")),
                ElementsAre("elementwise"))
        << formula;
  }
}

TEST(Types, ThatNoCoreHasStillRunOnTheCores) {
  for (const char* type : {"i16", "u16", "u32", "i4", "u4", "f8e4m3fn", "f8e5m2fnuz", "f4e2m1"}) {
    const std::string text = absl::StrCat(
        "input %x : f32[9,300] %codes = elementwise(%x) {formula = <", type, R"((mul(abs($0), 7))>}
      %moved = transpose(%codes) {perm = [1, 0]}
      %y = elementwise(%moved) {formula = <f32($0)>}
      output %y)");
    const exec::Executable executable = CompileText(text).value();
    const Loaded loaded(executable);
    const auto session = loaded.NewSession();
    KILN_EXPECT_OK(CompareWithReference(text, *session, RandomInputs(executable))) << type;
    for (const auto& launch : session->record().profile.launches)
      EXPECT_NE(launch.engine, hal::Engine::kControlCpu) << type;
  }
}

TEST(RandomKeys, FollowTheSeedAndChangeFromRunToRun) {
  const Loaded loaded(Stored(CompileText("%y = random_key() output %y").value()));
  const auto two_keys = [&](uint64_t seed) {
    const auto session = loaded.NewSession({.seed = seed});
    const std::vector<int64_t> first = session->Run({}).value()[0].ToInts();
    return std::vector{first, session->Run({}).value()[0].ToInts()};
  };
  EXPECT_EQ(two_keys(5), two_keys(5));
  EXPECT_NE(two_keys(5)[0], two_keys(5)[1]);
  EXPECT_NE(two_keys(5)[0], two_keys(6)[0]);
}

}  // namespace
}  // namespace kiln::tests
