#include "ir/tile/chip.h"

#include "absl/strings/str_replace.h"
#include "base/status_matchers.h"

namespace kiln::tile {
namespace {

TEST(Chip, IsFoundInAnyLetterCaseAndSurvivesJson) {
  KILN_ASSERT_OK_AND_ASSIGN(const Chip chip, LoadChip("ASCEND910b4"));
  EXPECT_EQ(chip.cube_cores, 20);
  EXPECT_EQ(chip.Cores(CoreKind::kVector), 40);
  EXPECT_EQ(chip.Capacity(Memory::kUB), 192 * 1024);
  EXPECT_NEAR(2 * chip.PeakMacsPerCycle(2) * chip.clock_mhz / 1e6, 245.8, 0.1);  // TFLOPS
  EXPECT_EQ(*ChipFromJson(ChipToJson(chip)), chip);
}

TEST(Chip, OverridesChangeSingleValues) {
  Chip expected = *LoadChip(kDefaultChip);
  KILN_ASSERT_OK_AND_ASSIGN(const Chip changed,
                            WithOverrides(expected, " Clock_MHz = 1650.5,ub_bytes=16384,"));
  expected.clock_mhz = 1650.5;
  expected.ub_bytes = 16384;
  EXPECT_EQ(changed, expected);
}

TEST(Chip, ErrorsNameTheCause) {
  const Chip chip = *LoadChip(kDefaultChip);
  EXPECT_THAT(LoadChip("Ascend9"), FailsWith("neither a file nor a known chip (Ascend910B4"));
  EXPECT_THAT(WithOverrides(chip, "clock=1"), FailsWith("unknown key \"clock\""));
  EXPECT_THAT(WithOverrides(chip, "ub_bytes=16K"), FailsWith("key=number"));
  EXPECT_THAT(WithOverrides(chip, "dram_gbps=0"), FailsWith("dram_gbps must be from"));
  EXPECT_THAT(WithOverrides(chip, "dram_gbps=nan"), FailsWith("dram_gbps needs a number"));
  EXPECT_THAT(WithOverrides(chip, "cube_cores=1.5"), FailsWith("whole number"));
  EXPECT_THAT(WithOverrides(chip, "l2_line_bytes=48"), FailsWith("power of two"));
  EXPECT_THAT(ChipFromJson("{"), FailsWith("not a JSON chip description"));
  EXPECT_THAT(ChipFromJson(R"({"name": "x", "clock_mhz": 5})"), FailsWith("lacks cube_cores"));
  EXPECT_THAT(ChipFromJson(absl::StrReplaceAll(ChipToJson(chip), {{"l1_bytes", "l1_size"}})),
              FailsWith("unknown key \"l1_size\""));
}

}  // namespace
}  // namespace kiln::tile
