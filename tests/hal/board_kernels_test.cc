// Kiln's own kernels on the board backend, against the stand-in for CANN.
#include <cstdlib>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/code_cache.h"
#include "base/status_matchers.h"
#include "ir/tile/text.h"
#include "tests/cann/control.h"
#include "tests/support/model_harness.h"
#include "tests/support/stand_in.h"

namespace kiln::tests {
namespace {

using hal::KernelKind;
using stand_in::CallsOf;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr absl::string_view kAdd =
    "input %x : f32[3,5] %y = elementwise(%x) {formula = <add($0, 1)>} @increment output %y";

class BoardKernels : public testing::Test {
 protected:
  void SetUp() override {
    stand_in::Reset();
    ForgetBinaries();
  }
  void TearDown() override {
    EXPECT_EQ(stand_in::LiveObjects(), "");
    EXPECT_THAT(stand_in::TakeViolations(), IsEmpty());
  }

  static void ForgetBinaries() { std::filesystem::remove_all(OpenCodeCache("board").value()); }

  static exec::Executable Compile(absl::string_view text) {
    return CompileText(text, {.device = ir::DeviceKind::kAscend}).value();
  }

  // Gives what ran each launch of the last set of inputs.
  static absl::StatusOr<std::vector<KernelKind>> Run(absl::string_view text,
                                                     const exec::Executable& executable,
                                                     const std::vector<Tensors>& sets,
                                                     const std::string& layout = "split") {
    KILN_ASSIGN_OR_RETURN(const auto device, OpenStandIn(StandInOptions(layout)));
    KILN_ASSIGN_OR_RETURN(const auto model, runtime::Model::Load(executable, *device));
    KILN_ASSIGN_OR_RETURN(const auto session, runtime::Session::Create(model));
    for (const Tensors& inputs : sets)
      KILN_RETURN_IF_ERROR(CompareWithReference(text, *session, inputs));
    std::vector<KernelKind> kinds;
    for (const hal::LaunchProfile& launch : session->record().profile.launches)
      kinds.push_back(launch.kernel);
    return kinds;
  }
  static absl::Status RunAdd(const std::string& layout = "split") {
    return Run(kAdd, Compile(kAdd), {{RandomFloats({3, 5})}}, layout).status();
  }
};

TEST_F(BoardKernels, RunWithOpenShapesThroughBothCompilers) {
  constexpr absl::string_view kText = R"(
    input %x : f32[?,5]
    %a = transpose(%x) {perm = [1, 0]}
    %b = matmul(%a, %x)
    %y = elementwise(%b) {formula = <f64($0)>}
    output %y)";
  for (const char* layout : {"split", "older"}) {
    KILN_ASSERT_OK_AND_ASSIGN(
        const auto kinds,
        Run(kText, Compile(kText), {{RandomFloats({3, 5})}, {RandomFloats({37, 5})}}, layout));
    EXPECT_THAT(kinds, ElementsAre(KernelKind::kAscendC, KernelKind::kNone)) << layout;
  }
  EXPECT_GT(CallsOf("aclrtLaunchKernelWithConfig"), 0);
  EXPECT_EQ(CallsOf("KilnStandInLaunch"), CallsOf("aclrtLaunchKernelWithConfig"));
}

TEST_F(BoardKernels, AreCompiledOnceForEachChip) {
  KILN_ASSERT_OK(RunAdd());
  KILN_ASSERT_OK(RunAdd());
  EXPECT_EQ(CallsOf("aclrtcCompileProg"), 1);
  stand_in::Reset({.chip = "Ascend910B2"});
  KILN_ASSERT_OK(RunAdd());
  EXPECT_EQ(CallsOf("aclrtcCompileProg"), 1);
}

TEST_F(BoardKernels, AreRefusedOnAnotherFamily) {
  stand_in::Reset({.chip = "Ascend310P3"});
  EXPECT_THAT(RunAdd(), FailsWith("differs from that of the device, Ascend310P3"));
  EXPECT_THAT(CompileText(kAdd, {.chip = tile::LoadChip("Ascend310P3").value(),
                                 .device = ir::DeviceKind::kAscend}),
              FailsWith("only for boards of the 910B family"));
}

TEST_F(BoardKernels, AFailedCompileShowsTheVendorsLog) {
  stand_in::Reset({.source_prefix = "#error out of order\n"});
  EXPECT_THAT(RunAdd(), AllOf(FailsWith("node \"increment\""),
                              FailsWith("aclrtcCompileProg failed with error 176003"),
                              FailsWith("out of order")));
  stand_in::Reset();
  setenv("KILN_CXX", "false", 1);
  EXPECT_THAT(RunAdd("older"), FailsWith("bisheng failed; the vendor's compiler says"));
  unsetenv("KILN_CXX");
  KILN_EXPECT_OK(RunAdd());
}

// The slice is a view that starts in the middle of a block, and the concat's other part lies right
// behind the result.
TEST_F(BoardKernels, ALaunchThatCannotBeEmittedUsesTheVendorsOperatorOrTheHost) {
  constexpr absl::string_view kText = R"(
    input %x : f32[4,5]
    %part = slice(%x, [1], [4], [0])
    %first = elementwise(%x) {formula = <add($0, 1)>}
    %second = softmax(%part)
    %y = concat(%first, %second, %first)
    output %y)";
  exec::Executable executable = Compile(kText);
  for (auto& program : executable.programs) {
    if (program->name != "softmax") continue;
    std::string text = Print(*program);
    text.insert(text.rfind('}'), "if blocks < 0 { tile never: ub f32[8] at 0 sign never, never }");
    program = std::make_shared<const tile::Program>(tile::Parse(text).value());
  }
  const std::vector<Tensors> inputs = {{RandomFloats({4, 5})}};
  EXPECT_THAT(
      Run(kText, executable, inputs).value(),
      AllOf(testing::Contains(KernelKind::kVendor), testing::Contains(KernelKind::kAscendC)));
  stand_in::Reset({.refused = {"aclnnSoftmax", "aclnnReduceSum"}});
  EXPECT_THAT(Run(kText, executable, inputs).value(), testing::Contains(KernelKind::kNone));
}

TEST_F(BoardKernels, FailingEachCallInTurnGivesACleanErrorAndLeaksNothing) {
  std::set<std::string> reported;
  for (const char* prefix : {"", "#error out of order\n"}) {
    for (int64_t call = 1;; ++call) {
      ForgetBinaries();
      stand_in::Reset({.source_prefix = prefix});
      stand_in::FailCall(call);
      const absl::Status status = RunAdd();
      const std::string function = stand_in::FailedFunction();
      SCOPED_TRACE(absl::StrCat("call ", call, ", ", function));
      ASSERT_EQ(stand_in::LiveObjects(), "");
      ASSERT_THAT(stand_in::TakeViolations(), IsEmpty());
      if (function.empty()) break;
      if (absl::StrContains(status.message(), stand_in::kInjectedText)) {
        EXPECT_THAT(std::string(status.message()), HasSubstr(function));
        reported.insert(function);
      } else {  // A release is tried again.
        EXPECT_EQ(status.ok(), *prefix == 0);
        EXPECT_THAT(function,
                    testing::ContainsRegex(
                        "Destroy|Free|Reset|Finalize|UnLoad|CurrentContext|SynchronizeStream"));
      }
    }
  }
  EXPECT_THAT(reported, testing::IsSupersetOf(
                            {"aclrtcCreateProg", "aclrtcCompileProg", "aclrtcGetCompileLogSize",
                             "aclrtcGetCompileLog", "aclrtcGetBinDataSize", "aclrtcGetBinData",
                             "aclrtBinaryLoadFromData", "aclrtBinaryGetFunction",
                             "aclrtKernelArgsInit", "aclrtKernelArgsAppend",
                             "aclrtKernelArgsFinalize", "aclrtLaunchKernelWithConfig"}));
}

}  // namespace
}  // namespace kiln::tests
