// What the cost model chooses: each choice keeps the values, and pays in simulated time.
#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_matchers.h"
#include "tests/support/kernel_harness.h"
#include "tests/support/model_harness.h"

namespace kiln::tests {
namespace {

using testing::ElementsAre;

// Checks the values and the hazards on the way.
runtime::RunRecord Checked(const std::string& text, absl::string_view overrides = "") {
  const exec::Executable executable =
      Stored(CompileText(text, {.chip = ChipWith(overrides)}).value());
  const Loaded loaded(executable);
  const auto session = loaded.NewSession();
  KILN_EXPECT_OK(CompareWithReference(text, *session, RandomInputs(executable)));
  return session->record();
}

std::vector<std::string> Ops(const runtime::RunRecord& run) {
  std::vector<std::string> ops;
  ops.reserve(run.launches.size());
  for (const auto& launch : run.launches) ops.emplace_back(launch.op->name);
  return ops;
}

std::string MatMul(absl::string_view a, absl::string_view b) {
  return absl::StrCat("input %a : f32[", a, "] input %b : f32[", b,
                      "] %c = matmul(%a, %b) output %c");
}

TEST(Tuning, AThinMatMulIsSplitAlongItsSumOverMoreCores) {
  const runtime::RunRecord split = Checked(MatMul("9,20011", "20011,13"));
  EXPECT_THAT(Ops(split), ElementsAre("matmul", "reduce"));
  EXPECT_GT(split.launches[0].blocks, 4);
  const runtime::RunRecord whole = Checked(MatMul("9,20011", "20011,13"), "cube_cores=1");
  EXPECT_THAT(Ops(whole), ElementsAre("matmul"));
  EXPECT_LT(2 * split.profile.cycles, whole.profile.cycles);
  EXPECT_THAT(Ops(Checked(MatMul("9,100", "100,13"))), ElementsAre("matmul"));
}

TEST(Tuning, ALongLineIsSummedByManyCores) {
  const runtime::RunRecord run =
      Checked("input %x : f32[1048576] %y = reduce(%x, [0]) {kind = max} output %y");
  EXPECT_THAT(Ops(run), ElementsAre("reduce", "reduce"));
  EXPECT_GT(run.launches[0].blocks, 4);
}

TEST(Tuning, LinesOf64BitIntegersAreSharedAmongScalarUnits) {
  const runtime::RunRecord run = Checked("input %x : i64[2,8192] %y = reduce(%x, [1]) output %y");
  EXPECT_THAT(Ops(run), ElementsAre("reduce", "reduce"));
  EXPECT_GT(run.launches[0].blocks, 8);
}

TEST(Tuning, ASmallFactorStaysInL1) {
  const std::string text = MatMul("4099,96", "96,120");
  const exec::Executable executable = CompileText(text, {.chip = ChipWith("cube_cores=2")}).value();
  const Loaded loaded(executable, {.threads = 1, .sanitize = true, .trace = true});
  const auto session = loaded.NewSession();
  KILN_EXPECT_OK(CompareWithReference(text, *session, RandomInputs(executable)));
  std::map<int, int> loads;  // By line of the kernel, on the first core.
  for (const hal::Trace::Track& track :
       session->record().profile.trace.value_or(hal::Trace()).tracks) {
    if (track.core != 0 || track.pipe != tile::Pipe::kMte2) continue;
    for (const hal::Trace::Span& span : track.spans) ++loads[span.line];
  }
  ASSERT_EQ(loads.size(), 2);
  const auto [b_loads, a_loads] = std::minmax(loads.begin()->second, loads.rbegin()->second);
  EXPECT_GE(a_loads, 4 * b_loads);
}

TEST(Tuning, ABatchThatOutgrowsL2GoesThroughItsLayersInParts) {
  const std::string text = R"(
    input %x : f32[5,16,24,24] input %w : f32[64,16,1,1]
    %wide = conv(%x, %w)
    %y = pool(%wide) {kind = max, kernel = [4, 4], strides = [4, 4]}
    output %y)";
  EXPECT_EQ(std::ranges::count(Ops(Checked(text)), "conv"), 1);
  EXPECT_GE(std::ranges::count(Ops(Checked(text, "l2_bytes=524288,dram_gbps=4")), "conv"), 3);
  // With a fast DRAM, the launches would cost more than they save.
  EXPECT_EQ(std::ranges::count(Ops(Checked(text, "l2_bytes=524288")), "conv"), 1);
}

// Each formula rides on a product, the depthwise layer is on the cube, and the padding of a maximum
// is no part of it. Small memories cut the tiles into strips.
TEST(Tuning, ABlockOfAMobileNetIsItsProductsOnEachKindOfCore) {
  const std::string text = R"(
    input %x : f32[2,20,13,11] input %up : f32[48,20,1,1] input %down : f32[20,48,1,1]
    const %taps : f32[48,1,3,3] = 0.25
    %a = conv(%x, %up)
    %b = elementwise(%a) {formula = <min(max($0, -1), 6)>}
    %c = conv(%b, %taps) {groups = 48, pads = [1, 1, 1, 1]}
    %d = elementwise(%c) {formula = <min(max($0, 0), 6)>}
    %e = conv(%d, %down)
    %f = elementwise(%e, %x) {formula = <sub(neg(abs($0)), abs($1))>}
    %y = pool(%f) {kind = max, kernel = [3, 2], strides = [2, 1], pads = [1, 0, 1, 1]}
    output %y)";
  for (const char* cores :
       {"", "split_cores=0", "split_cores=0,fixpipe=0", "ub_bytes=24576,cube_cores=1"}) {
    const runtime::RunRecord run = Checked(text, cores);
    std::vector<std::string> ops = Ops(run);
    for (size_t i = 0; i < ops.size(); ++i)
      EXPECT_TRUE(ops[i] != "conv" || run.profile.launches[i].engine != hal::Engine::kVector);
    std::erase(ops, "relayout");
    EXPECT_THAT(ops, ElementsAre("conv", "conv", "conv", "pool")) << cores;
  }
}

TEST(Tuning, WidePatchesBecomeAMatMul) {
  EXPECT_THAT(Ops(Checked(R"(input %x : f32[2,3,8,48] input %w : f32[5,3,4,16] input %b : f32[5]
      %y = conv(%x, %w, %b) {strides = [4, 16], activation = relu} output %y)")),
              ElementsAre("transpose", "matmul", "transpose"));
}

TEST(Tuning, OneIndexOfTheOutermostAxisIsAView) {
  EXPECT_THAT(Ops(Checked(R"(input %x : f32[3,5,8] %part = gather(%x, [-2])
      %y = elementwise(%part) {formula = <neg($0)>} output %y)")),
              ElementsAre("elementwise"));
}

TEST(Tuning, EachBlockCostsItsStartSoSmallWorkTakesFew) {
  const auto negate = [](int64_t count) {
    return absl::StrCat("input %x : f32[", count,
                        "] %y = elementwise(%x) {formula = <neg($0)>} output %y");
  };
  EXPECT_EQ(Checked(negate(512)).launches[0].blocks, 1);
  const runtime::RunRecord slow = Checked(negate(65536));
  const runtime::RunRecord quick = Checked(negate(65536), "block_start_us=0.001");
  EXPECT_GT(quick.launches[0].blocks, slow.launches[0].blocks);
  EXPECT_LT(quick.profile.cycles, slow.profile.cycles);
}

}  // namespace
}  // namespace kiln::tests
