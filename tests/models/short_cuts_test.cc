// The sanitizer copies each load at once, so it is the reference for a run that defers them.
#include <algorithm>
#include <array>
#include <random>
#include <string>

#include "absl/strings/substitute.h"
#include "base/status_matchers.h"
#include "tests/support/kernel_harness.h"
#include "tests/support/model_harness.h"

namespace kiln::tests {
namespace {

void ExpectSameBits(const std::string& text, absl::string_view overrides) {
  const exec::Executable executable = CompileText(text, {.chip = ChipWith(overrides)}).value();
  const Tensors inputs = RandomInputs(executable);
  const Loaded plain(executable, {.threads = 1, .sanitize = true});
  const Loaded fast(executable, {.threads = 2});
  const Tensors expected = plain.NewSession()->Run(inputs).value();
  const Tensors found = fast.NewSession()->Run(inputs).value();
  EXPECT_TRUE(std::ranges::equal(found[0].bytes(), expected[0].bytes())) << text << overrides;
}

TEST(DeferredLoads, LeaveTheBitsOfConvolutionsAndProducts) {
  std::mt19937 random(0);
  const auto pick = [&](auto... choices) {
    return std::array{choices...}[random() % sizeof...(choices)];
  };
  for (int trial = 0; trial < 24; ++trial) {
    const char* const type = pick("f16", "f32", "bf16", "i8");
    const char* const chip = pick("", "cube_cores=1,l1_bytes=65536", "split_cores=0,cube_cores=2");
    const std::array sizes = {pick(1, 2, 3, 7, 50), pick(16, 64, 96, 300), pick(5, 32, 128)};
    ExpectSameBits(
        absl::Substitute("input %a : $0[$1,$2] input %b : $0[$2,$3] %y = matmul(%a, %b) output %y",
                         type, sizes[0], sizes[1], sizes[2]),
        chip);
    const std::array window = {pick(1, 1, 3), pick(1, 1, 2), pick(0, 0, 1)};
    ExpectSameBits(
        absl::Substitute("input %x : $0[2,$1,9,$2] input %w : $0[$3,$1,$4,$4] %y = conv(%x, %w) "
                         "{strides = [$5, 1], pads = [$6, 0, 0, $6]} output %y",
                         type, sizes[1], 2 + sizes[0] % 16, sizes[2], window[0], window[1],
                         window[2]),
        chip);
  }
}

TEST(DeferredLoads, ReachAStoreOnTheVectorPipe) {
  constexpr absl::string_view kKernel = R"(
kernel biased(in x: f16[16, 16], in bias: f32[1, 16], out y: f32[16, 16]) on cube {
  tile l: l1 f16[16, 16]
  tile r: l1 f32[1, 16]
  tile a: l0a f16[16, 16]
  tile b: l0b f16[16, 16]
  tile c: l0c f32[16, 16]
  tile u: ub f32[16, 16]
  load l, x
  load r, bias
  load a, l
  load b, l
  mmad c, a, b shape(16, 16, 16)
  store u, c, r
  copy y, u
})";
  KernelSetup setup{.chip = tile::LoadChip("Ascend310P3").value()};
  const Tensors expected = Simulate(kKernel, setup).outputs.value();
  setup.options.sanitize = false;
  const Tensors found = Simulate(kKernel, setup).outputs.value();
  EXPECT_TRUE(std::ranges::equal(found[0].bytes(), expected[0].bytes()));
}

}  // namespace
}  // namespace kiln::tests
