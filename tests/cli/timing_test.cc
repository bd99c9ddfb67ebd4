// The flags that choose what a simulated run stands for.
#include <limits>
#include <string>
#include <vector>

#include "tests/support/cli_fixture.h"

namespace kiln::tests {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Timing : public CliFixture {
 protected:
  nlohmann::json Run(const std::string& flags) {
    EXPECT_EQ(Kiln("run model.graph --json=report.json --sanitize " + flags), 0) << err_;
    return Report();
  }
};

TEST_F(Timing, AWarmRunFindsItsWeightsInL2AndGivesTheSameValues) {
  Put("model.graph", R"(input %x : f32[4,256] input %sum : f32[4,512] const %w : f32[256,512] = 0.5
      %y = matmul(%x, %w) %next = elementwise(%sum, %y) {formula = <add($0, $1)>}
      %z = elementwise(%next) {formula = <neg($0)>} output %z output %next)");
  for (const std::string state : {"", " --state=sum:next"}) {
    const nlohmann::json cold = Run("--outputs=cold" + state);
    const nlohmann::json warm = Run("--outputs=warm --warm_l2" + state);
    EXPECT_LE(warm["launches"][0]["dram_bytes"], 4 * 512 * 4);  // The state has two buffers.
    EXPECT_LT(warm["cycles"], cold["cycles"]);
    EXPECT_LT(warm["roofline_us"], cold["roofline_us"]);
    EXPECT_EQ(Values("warm/output_0.npy"), Values("cold/output_0.npy"));
  }
}

TEST_F(Timing, TheVendorsLaunchesAreNeitherFusedNorLeftInBlocks) {
  Put("model.graph", R"(input %x : f32[1,16,8,8] const %w : f32[16,16,1,1] = 0.5
      %a = conv(%x, %w) %b = elementwise(%a, %x) {formula = <tanh(add($0, $1))>}
      %y = conv(%b, %w) output %y)");
  const auto ops = [&](const std::string& flags) {
    const nlohmann::json report = Run("--compare " + flags);
    std::vector<std::string> names;
    for (const nlohmann::json& launch : report["launches"]) names.push_back(launch["op"]);
    return names;
  };
  EXPECT_THAT(ops(""), ElementsAre("relayout", "conv", "conv", "relayout"));
  EXPECT_THAT(ops("--kernels=vendor"), ElementsAre("relayout", "conv", "relayout", "elementwise",
                                                   "elementwise", "relayout", "conv", "relayout"));
}

TEST_F(Timing, AdviceOnAWarmRunHoldsForAWarmRun) {
  Put("model.graph", R"(input %x : f32[1024,512] const %w : f32[512,512] = 0.001
      %a = matmul(%x, %w) %y = matmul(%a, %w) output %y)");
  const nlohmann::json advice = Run("--warm_l2 --advice")["advice"];
  ASSERT_FALSE(advice.empty());
  const std::string flag = advice[0]["flag"];
  EXPECT_EQ(Run("--warm_l2 " + flag)["time_us"], advice[0]["time_us"]);
}

TEST_F(Timing, AFileRemembersWhoseLaunchesItTimes) {
  Put("model.graph", "input %x : f32[8,8] %y = matmul(%x, %x) output %y");
  ASSERT_EQ(Kiln("compile model.graph --kernels=vendor --output=model.kiln"), 0) << err_;
  EXPECT_EQ(Kiln("run model.kiln --kernels=vendor"), 0) << err_;
  EXPECT_EQ(Kiln("run model.kiln --kernels=kiln"), 2);
  EXPECT_THAT(err_, testing::HasSubstr("compiled with --kernels=vendor"));
}

TEST_F(Timing, TheCureNamesEachDepthwiseLayerThatAnInfinityReaches) {
  Put("model.graph", R"(input %x : f32[1,1,2,2] const %up : f32[16,1,1,1] = 1
      const %down : f32[1,16,1,1] = 1
      %a = conv(%x, %up) %b = conv(%a, %up) {groups = 16} %c = conv(%b, %down)
      %d = conv(%c, %up) %e = conv(%d, %up) {groups = 16} %y = conv(%e, %down) output %y)");
  const std::vector<double> x = {-1, std::numeric_limits<double>::infinity(), 1, -2};
  Put("x.npy", tools::EncodeNpy(ir::Tensor::FromDoubles(ir::DType::kF32, {1, 1, 2, 2}, x)));
  const std::string run = "run model.graph --inputs=x.npy --precision=fp16";
  for (const std::string given : {"", " --keep_dtype=b"}) {
    EXPECT_EQ(Kiln(run + given), 1);
    EXPECT_THAT(err_, testing::HasSubstr("--keep_dtype=b,e"));
  }
  EXPECT_EQ(Kiln(run + " --keep_dtype=b,e"), 0) << err_;
}

// Only a clamp rules an infinity out. Without one, it is an error under --precision.
TEST_F(Timing, AnInfinityNeverSpreadsThroughADepthwiseLayerUnseen) {
  Put("model.graph", R"(input %x : f32[1,1,2,2] const %up : f32[16,1,1,1] = 1
      const %taps : f32[16,1,1,1] = -1 const %down : f32[1,16,1,1] = 1
      %a = conv(%x, %up) %b = conv(%a, %taps) {groups = 16, activation = relu}
      %y = conv(%b, %down) output %y)");
  const std::vector<double> x = {-1, std::numeric_limits<double>::infinity(), 1, -2};
  Put("x.npy", tools::EncodeNpy(ir::Tensor::FromDoubles(ir::DType::kF32, {1, 1, 2, 2}, x)));
  for (const std::string flags : {"", "--precision=fp16 --keep_dtype=b"}) {
    Run("--inputs=x.npy --outputs=out " + flags);
    EXPECT_THAT(Values("out/output_0.npy"), ElementsAre(16, 0, 0, 32));
  }
  EXPECT_EQ(Kiln("run model.graph --inputs=x.npy --precision=fp16"), 1);
  EXPECT_THAT(err_, HasSubstr("an infinity reaches node \"b\""));
}

}  // namespace
}  // namespace kiln::tests
