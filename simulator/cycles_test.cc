// Cycle counts worked out from the timing model in docs/simulator.md, on a small invented chip.
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/status_matchers.h"
#include "tests/support/kernel_harness.h"

namespace kiln::tests {
namespace {

// A microsecond is 1,000 cycles. DRAM sustains 64 bytes a cycle, and L2 has 16 lines. Scalar
// arithmetic is free, unless a test sets its cost.
constexpr absl::string_view kChip =
    "clock_mhz=1000,launch_us=1,block_start_us=0.125,issue_cycles=2,cube_cores=2,vector_cores=4,"
    "vector_bytes=256,vector_startup=5,vector_move_cycles=1,vector_add_cycles=2,"
    "vector_exp_cycles=3,vector_div_cycles=7,vector_reduce_cycles=11,vector_gather_cycles=13,"
    "transfer_startup=10,burst_cycles=3,global_read_rate=32,global_write_rate=16,"
    "l1_to_l0a_rate=128,l1_to_l0b_rate=64,l0c_read_rate=8,cube_startup=6,cube_f32_slowdown=4,"
    "l2_bytes=4096,l2_line_bytes=256,l2_read_rate=128,l2_write_rate=128,l2_latency=20,"
    "vector_sum_cycles=9,vector_mul_add_cycles=8,scalar_access_cycles=4,miss_rate_share=1,"
    "cube_read_gain=1,dram_turnaround=0,dram_gbps=128,dram_efficiency=0.5,dram_latency=100,scalar_"
    "cycles=0,scalar_divide_cycles=0,";
constexpr int64_t kLaunch = 1000;
constexpr int64_t kIssue = 2;
constexpr int64_t kVectorStartup = 5;
constexpr int64_t kTransferStartup = 10;
constexpr int64_t kFromL2 = 20;
constexpr int64_t kFromDram = kFromL2 + 100;
// How long 256 floats keep a pipe busy.
constexpr int64_t kRead = kTransferStartup + 1024 / 32;
constexpr int64_t kWrite = kTransferStartup + 1024 / 16;

constexpr absl::string_view kHead =
    "kernel k(in x: f32[1024], in at: i32[1], out y: f32[1024], workspace w: f32[256]) on ";

std::string OnVector(absl::string_view body) {
  return absl::StrCat(kHead, "vector { tile a: ub f32[1024] at 0 tile b: ub f32[1024] at 4096 ",
                      body, " }");
}

std::string OnCube(absl::string_view type, absl::string_view body) {
  return absl::StrCat(kHead, "cube { tile l: l1 ", type, "[32, 32] at 0 tile a: l0a ", type,
                      "[32, 32] at 0 tile b: l0b ", type, "[32, 32] at 0 tile c: l0c ",
                      type == "i8" ? "i32" : "f32", "[32, 32] at 0 ", body, " }");
}

hal::Profile ProfileOf(const std::string& kernel, int64_t blocks = 1,
                       absl::string_view overrides = "") {
  const KernelResult result = Simulate(kernel, {.chip = ChipWith(absl::StrCat(kChip, overrides)),
                                                .blocks = blocks,
                                                .options = {},
                                                .timing_only = true});
  EXPECT_EQ(result.HazardMessages(), "");
  return result.profile;
}

// Without the fixed cost of the launch.
int64_t Cycles(const std::string& kernel, int64_t blocks = 1, absl::string_view overrides = "") {
  return ProfileOf(kernel, blocks, overrides).cycles - kLaunch;
}

TEST(Launch, HasAFixedCost) { EXPECT_EQ(ProfileOf(OnVector("")).cycles, kLaunch); }

TEST(Launch, StartsItsBlocksOneAfterAnother) {
  EXPECT_EQ(Cycles(OnVector("fill a, 0 shape(64)"), 3), 125 + 125 + kIssue + kVectorStartup + 1);
}

TEST(Launch, WaitsForACoreWhenAllAreTaken) {
  // A barrier is issued before the first addition.
  const int64_t block = 2 * kIssue + 100 * (kVectorStartup + 2);
  EXPECT_EQ(Cycles(OnVector("for i in 0 to 100 { add a, a, b shape(64) }"), 5), 2 * block);
}

TEST(ScalarPipe, IssuesEachStepInTurn) {
  EXPECT_EQ(Cycles(OnVector(
                "set mte2 -> vector wait mte2 -> vector set vector -> mte3 wait vector -> mte3")),
            4 * kIssue);
}

TEST(ScalarPipe, WaitsForWhatItReads) {
  EXPECT_EQ(Cycles(OnVector("read n = at[0] fill a, n shape(64)")),
            4 + kFromL2 + kIssue + kVectorStartup + 1);
}

TEST(ScalarPipe, PaysForExpressionsAndBranches) {
  const auto ten_passes = [](absl::string_view body) {
    const auto loop = [&](int passes) {
      return Cycles(OnVector(absl::StrCat("for i in 0 to ", passes, " { ", body, " }")), 1,
                    "scalar_cycles=3,scalar_divide_cycles=17");
    };
    return loop(20) - loop(10);
  };
  constexpr int64_t kPass = int64_t{2} * 3;  // It counts, and it compares.
  EXPECT_EQ(ten_passes(""), 10 * kPass);
  EXPECT_EQ(ten_passes("if i % 7 == 9 { fill a, 0 }"), 10 * (kPass + 17 + 3 + 3));
  EXPECT_EQ(ten_passes("if i % 8 == 9 { fill a, 0 }"), 10 * (kPass + 3 + 3 + 3));
  EXPECT_EQ(ten_passes("if block % 7 == 9 { fill a, 0 }"), 10 * (kPass + 3));
}

TEST(VectorPipe, StartsAnInstructionForEachPassOfItsLoop) {
  // Repeats follow the axis of 4, so the axes of 2 and 3 are a loop.
  EXPECT_EQ(Cycles(OnVector("exp a[0; 512, 160, 32, 1], b[0; 512, 160, 32, 1] shape(2, 3, 4, 25)")),
            kIssue + int64_t{6} * 4 * 3 + kVectorStartup);
}

TEST(VectorPipe, ChargesEachRepeatByTheOp) {
  const auto per_repeat = [](absl::string_view instruction) {
    const int64_t sixteen = Cycles(OnVector(instruction)) - kIssue - kVectorStartup;
    return static_cast<double>(sixteen) / 16;
  };
  EXPECT_EQ(per_repeat("copy a, b"), 1);
  EXPECT_EQ(per_repeat("mul a, b, 2"), 1);
  EXPECT_EQ(per_repeat("add a, a, b"), 2);
  EXPECT_EQ(per_repeat("exp a, b"), 3);
  EXPECT_EQ(per_repeat("div a, a, b"), 7);
}

// It negates, takes exp, adds 1, fills a block with ones, and divides.
TEST(VectorPipe, ChargesTheSequenceOfAnOpThatItLacks) {
  EXPECT_EQ(Cycles(OnVector("sigmoid a, b")),
            kIssue + 5 * kVectorStartup + int64_t{16} * (1 + 3 + 1 + 7) + 1);
}

TEST(VectorPipe, CountsRepeatsInBytes) {
  EXPECT_EQ(Cycles(OnVector("exp a, b shape(65)")), kIssue + kVectorStartup + 3 + 3);
  EXPECT_EQ(Cycles(OnVector("tile h: ub f16[128] at 8192 abs h, h")), kIssue + kVectorStartup + 1);
  EXPECT_EQ(Cycles(OnVector("tile h: ub f16[128] at 8192 exp h, h")), kIssue + kVectorStartup + 6);
}

TEST(VectorPipe, TakesARepeatForEachRaggedRow) {
  EXPECT_EQ(Cycles(OnVector("exp a[0; 8, 1], b[0; 8, 1] shape(16, 2)")),
            kIssue + kVectorStartup + int64_t{16} * 3);
}

TEST(VectorPipe, GathersElementsThatLieApart) {
  // Seven instructions count to 64, and three make offsets of that.
  constexpr int64_t kOffsets = 10 * (kVectorStartup + 1);
  EXPECT_EQ(Cycles(OnVector("copy a[0; 1], b[0; 2] shape(64)")),
            kIssue + kOffsets + kVectorStartup + 13);
}

TEST(VectorPipe, FoldsEachRowAcrossItsLanes) {
  constexpr int64_t kRows = 4;
  EXPECT_EQ(Cycles(OnVector("reduce add a[0; 1, 0], b[0; 64, 1] shape(4, 64)")),
            kIssue + kVectorStartup + kRows * 9);
  EXPECT_EQ(Cycles(OnVector("reduce max a[0; 1, 0], b[0; 64, 1] shape(4, 64)")),
            kIssue + kVectorStartup + kRows * 11);
}

TEST(VectorPipe, WaitsForAResultOnlyWhereItIsNeeded) {
  EXPECT_EQ(Cycles(OnVector("exp a, a shape(64) div b, b, b shape(64)")),
            kIssue + 3 + 7 + kVectorStartup);
  EXPECT_EQ(Cycles(OnVector("exp a, a shape(64) div b, b, a shape(64)")),
            kIssue + 3 + kVectorStartup + 7 + kVectorStartup);
}

TEST(VectorPipe, StallsOnConflictsBetweenBanks) {
  const auto sixteen_repeats = [](int64_t address, absl::string_view instruction) {
    return Cycles(OnVector(absl::StrCat("tile c: ub f32[16384] at ", address, " ", instruction)), 1,
                  "vector_add_cycles=1") -
           kIssue - kVectorStartup;
  };
  constexpr int64_t kNextBank = 65536;
  EXPECT_EQ(sixteen_repeats(kNextBank, "add a, a, c shape(1024)"), 32);
  EXPECT_EQ(sixteen_repeats(kNextBank + 256, "add a, a, c shape(1024)"), 16);
  EXPECT_EQ(sixteen_repeats(8192, "abs c, a shape(1024)"), 16);
  EXPECT_EQ(sixteen_repeats(8192 + 32, "abs c, a shape(1024)"), 28);
  EXPECT_EQ(sixteen_repeats(kNextBank + 32, "abs c, a shape(1024)"), 16);
  EXPECT_EQ(sixteen_repeats(kNextBank, "abs c[0; 64, 1], a[0; 8, 1] shape(128, 8)"), 64);
  EXPECT_EQ(sixteen_repeats(kNextBank, "abs c[0; 72, 1], a[0; 8, 1] shape(128, 8)"), 16);
}

TEST(Mte2, PaysForALineThatARunStraddles) {
  const int64_t aligned = Cycles(OnVector("copy a, x shape(256)"));
  EXPECT_EQ(Cycles(OnVector("copy a, x[8] shape(256)")), aligned + 256 / 32);
  EXPECT_EQ(Cycles(OnVector("copy a, x[8] shape(56)")), Cycles(OnVector("copy a, x shape(56)")));
}

TEST(Mte2, HasRoomForOnlySoManyMisses) {
  // The misses take four times as long, of which the last wait for DRAM is paid anyway.
  EXPECT_EQ(Cycles(OnVector("copy a, x"), 1, "miss_rate_share=0.25"),
            kIssue + kTransferStartup + 4 * 4096 / 32 + kFromL2);
}

TEST(L2, MakesASecondReaderWaitForALineThatIsOnItsWay) {
  const hal::Profile profile =
      ProfileOf(OnVector("copy a, x shape(256) barrier"), 2, "block_start_us=0.01");
  EXPECT_EQ(profile.launches[0].dram_bytes, 1024);
  EXPECT_EQ(Cycles(OnVector("copy a, x shape(256) if block { barrier exp a, a }"), 2,
                   "block_start_us=0.01"),
            kIssue + kRead + kFromDram + kIssue + int64_t{16} * 3 + kVectorStartup);
}

TEST(Dram, TurnsAroundForWriteBacksAmongReads) {
  const std::string kernel = OnVector("copy y, a barrier copy b, x");
  EXPECT_EQ(
      Cycles(kernel, 1, "dram_gbps=16,dram_turnaround=0.5") - Cycles(kernel, 1, "dram_gbps=16"),
      4096 / 2 / 8);
}

TEST(Mte2, IsFreeBeforeItsDataArrives) {
  EXPECT_EQ(Cycles(OnVector("copy a, x shape(256)")), kIssue + kRead + kFromDram);
  EXPECT_EQ(Cycles(OnVector("copy a, x shape(256) copy b, x[256] shape(256)")),
            kIssue + 2 * kRead + kFromDram);
}

TEST(Mte2, ChargesEachShortRunABurst) {
  constexpr int64_t kRuns = 8;
  EXPECT_EQ(Cycles(OnVector("copy a[0; 8, 1], x[0; 32, 1] shape(8, 8)")),
            kIssue + kTransferStartup + kRuns * 3 + kFromDram);
}

TEST(Mte3, WritesToL2WithoutFetching) {
  const hal::Profile profile = ProfileOf(OnVector("copy y, a shape(256)"));
  EXPECT_EQ(profile.cycles, kLaunch + kIssue + kWrite + kFromL2);
  EXPECT_EQ(profile.launches[0].dram_bytes, 0);
}

TEST(Mte1, HasARateForEachTarget) {
  EXPECT_EQ(Cycles(OnCube("f16", "load a, l")), kIssue + 6 + 2048 / 128);
  EXPECT_EQ(Cycles(OnCube("f16", "load b, l")), kIssue + 6 + 2048 / 64);
}

TEST(CubePipe, TakesAStepForEachFractalProduct) {
  EXPECT_EQ(Cycles(OnCube("f16", "mmad c, a, b shape(32, 17, 32)")), kIssue + 6 + 8);
  EXPECT_EQ(Cycles(OnCube("f32", "mmad c, a, b shape(32, 17, 32)")), kIssue + 6 + 32);
  EXPECT_EQ(Cycles(OnCube("i8", "mmad c, a, b shape(32, 17, 32)")), kIssue + 6 + 4);
}

TEST(Fixpipe, GoesAtTheRateOfL0c) {
  const std::string kernel = OnCube("f16", "store y[0; 16, 16], c shape(16, 16)");
  EXPECT_EQ(Cycles(kernel), kIssue + kTransferStartup + 1024 / 8 + kFromL2);
  EXPECT_EQ(Cycles(kernel, 1, "l0c_read_rate=64"), kIssue + kTransferStartup + 1024 / 64 + kFromL2);
}

TEST(Flags, AloneOrderTwoPipes) {
  const int64_t arrival = kIssue + kRead + kFromDram;
  EXPECT_EQ(Cycles(OnVector("copy a, x shape(256) exp b, b shape(64)")), arrival);
  EXPECT_EQ(Cycles(OnVector(
                "copy a, x shape(256) set mte2 -> vector wait mte2 -> vector exp b, a shape(64)")),
            arrival + kVectorStartup + 3);
}

TEST(Signals, GoByWayOfL2) {
  const std::string kernel =
      absl::StrCat(kHead, "cube { tile t: l1 f32[256] at 0 copy w, t signal=1 } with ",
                   OnVector("copy a, w shape(256) await=1"));
  EXPECT_EQ(Cycles(kernel), kIssue + kWrite + kFromL2 + kFromL2 + kRead + kFromL2);
}

TEST(L2, ServesASecondRead) {
  const hal::Profile profile =
      ProfileOf(OnVector("copy a, x shape(256) barrier copy b, x shape(256)"));
  EXPECT_EQ(profile.cycles, kLaunch + kIssue + kRead + kFromDram + kIssue + kRead + kFromL2);
  EXPECT_EQ(profile.launches[0].dram_bytes, 1024);
}

TEST(L2, WritesBackTheLinesThatItReplaces) {
  EXPECT_EQ(ProfileOf(OnVector("copy y, a barrier copy b, x shape(256)")).launches[0].dram_bytes,
            2048);
}

TEST(L2, HasOnePortForAllCores) {
  EXPECT_EQ(
      Cycles(OnVector("copy y[block * 256], a shape(256)"), 2, "block_start_us=0,l2_write_rate=4"),
      kIssue + 2048 / 4 + kFromL2);
}

TEST(Dram, IsSharedAtItsSustainedRate) {
  EXPECT_EQ(
      Cycles(OnVector("copy a, x[block * 256] shape(256)"), 2, "block_start_us=0,dram_gbps=16"),
      kIssue + 2048 / 8 + kFromDram);
}

}  // namespace
}  // namespace kiln::tests
