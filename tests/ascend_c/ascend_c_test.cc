// Ascend C, through the command.
#include <regex>
#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "tests/support/cli_fixture.h"

namespace kiln::tests {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string Source(const std::string& path) { return std::filesystem::absolute(path).string(); }

class AscendC : public CliFixture {
 protected:
  void SetUp() override {
    CliFixture::SetUp();
    Put("stdout", "");
  }

  // The kernel has 256 floats in `x` and `y`, and the tensors `a` and `b` of 64. Its body starts at
  // line 8.
  int Sim(const std::string& body, const std::string& flags = "--blocks=1 --sanitize") {
    Put("k.cpp", absl::StrCat(R"(#include "kernel_operator.h"
using namespace AscendC;
#define ALL PipeBarrier<PIPE_ALL>()
__global__ __aicore__ void k(__gm__ float* in, __gm__ float* out) {
  GlobalTensor<float> x, y;
  x.SetGlobalBuffer(in), y.SetGlobalBuffer(out);
  LocalTensor<float> a(TPosition::VECIN, 0, 64), b(TPosition::VECIN, 256, 64);
)",
                              body, "\n}\n"));
    Put("zeros.bin", std::string(1024, '\0'));
    return Kiln("sim k.cpp '--args=f32[256];inout:f32:zeros.bin' --json=report.json " + flags);
  }

  // Builds and runs a program, and gives its exit status.
  int Program(const std::string& sources, const std::string& flags = "--sanitize") {
    EXPECT_EQ(Kiln(absl::StrCat("cc ", sources, " -o app")), 0);
    EXPECT_EQ(err_, "");
    return Kiln(absl::StrCat("--version >/dev/null && KILN_FLAGS='", flags, "' ./app"));
  }
};

TEST_F(AscendC, VectorCallsAgreeWithTheirModels) {
  EXPECT_EQ(Program("-w -O0 " + Source("tests/ascend_c/data/vector_model.cpp")), 0)
      << out_ << err_.substr(err_.size() - std::min<size_t>(err_.size(), 900));
  EXPECT_EQ(out_, "0 failures\n");
}

TEST_F(AscendC, CopiesAndCubeCallsAgreeWithTheirModels) {
  EXPECT_EQ(Program("-w -O0 " + Source("tests/ascend_c/data/cube_model.cpp")), 0)
      << out_ << err_.substr(err_.size() - std::min<size_t>(err_.size(), 900));
  EXPECT_EQ(out_, "0 failures\n");
}

TEST_F(AscendC, CallsOnSeveralAxesAgreeWithTheirModels) {
  EXPECT_EQ(Program("-w -O0 " + Source("tests/ascend_c/data/matrix_model.cpp")), 0)
      << out_ << err_.substr(err_.size() - std::min<size_t>(err_.size(), 900));
  EXPECT_EQ(out_, "0 failures\n");
}

TEST_F(AscendC, AWholeProgramReportsItsLaunchesAndFailsOverBudget) {
  const std::string sources =
      absl::StrCat(Source("examples/ascend_c/main.cpp"), " ", Source("examples/ascend_c/add.cpp"));
  EXPECT_EQ(Program(sources, "--sanitize --cycle_budget=100"), 1);
  EXPECT_EQ(out_, "0 of 100003 sums are wrong\n");
  EXPECT_THAT(err_, AllOf(StartsWith("kiln: add: "), HasSubstr("in 8 blocks\nkiln: over budget")));
}

TEST_F(AscendC, TheExampleMatmulGivesTheBitsOfTheTileKernel) {
  ASSERT_EQ(Kiln(absl::StrCat("sim ", Source("examples/ascend_c/matmul.cpp"),
                              " '--args=f16[256,512];f16[512,256];out:f16[256,256];256;256;512' "
                              "--sanitize --outputs=ours")),
            0)
      << err_;
  ASSERT_EQ(Kiln(absl::StrCat("sim ", Source("examples/kernels/matmul.tile"),
                              " --fields=m=256,n=256,k=512 --outputs=theirs")),
            0);
  EXPECT_EQ(Get("ours/output_0.npy"), Get("theirs/output_0.npy"));
}

TEST_F(AscendC, DeletingAnyFlagOfTheExamplesIsCaught) {
  for (const auto& [name, arguments] :
       {std::pair("square", "f32[8192];out:f32[8192];8192"),
        {"matmul", "f16[256,512];f16[512,256];out:f16[256,256];256;256;512"}}) {
    const std::string text = ReadFile(absl::StrCat("examples/ascend_c/", name, ".cpp")).value();
    const std::regex event("<HardEvent::\\w+>");
    const std::set<std::string> events(std::sregex_token_iterator(text.begin(), text.end(), event),
                                       {});
    EXPECT_GE(events.size(), 4);
    for (const std::string& deleted : events) {
      Put("k.cpp",
          std::regex_replace(text, std::regex(absl::StrCat("\\w+", deleted, "\\(\\w*\\)")), ""));
      EXPECT_EQ(Kiln(absl::StrCat("sim k.cpp --blocks=1 --sanitize '--args=", arguments, "'")), 1)
          << name << deleted;
      EXPECT_THAT(err_, HasSubstr("pipe_race")) << name << deleted;
    }
  }
}

TEST_F(AscendC, ASumWithAMaskAddsItsRepeatsAsATree) {
  // In order, each 1 would be lost beside 2048.
  ASSERT_EQ(
      Sim("LocalTensor<half> h(TPosition::VECIN, 512, 1024); Duplicate(h, half(0), 512); ALL;"
          "h.SetValue(0, half(2048)), h.SetValue(256, half(1)), h.SetValue(384, half(1)); ALL;"
          "ReduceSum(h[512], h, h[768], 128, 4, 8); ALL;"
          "out[0] = static_cast<float>(h.GetValue(512));",
          "--blocks=1 --outputs=out"),
      0)
      << err_;
  EXPECT_EQ(Values("out/output_0.npy")[0], 2050);
}

TEST_F(AscendC, OverlapsAreFoundWithStridesAndInPermutations) {
  const std::string start =
      "LocalTensor<float> c(TPosition::VECIN, 512, 1024); Duplicate(c, 0.f, 1024);"
      "Duplicate(b, 0.f, 64); ALL;";
  for (const char* call : {"Abs(c[128], c, 64, 4, {1, 1, 16, 16});", "Brcb(c, c, 4, {1, 8});",
                           "Gather(c, c, b.ReinterpretCast<uint32_t>(), 0, 64);",
                           "Select(c[8], b.ReinterpretCast<uint8_t>(), c, 1.f, "
                           "SELMODE::VSEL_TENSOR_SCALAR_MODE, 512);"}) {
    EXPECT_EQ(Sim(start + call), 1) << call;
    EXPECT_THAT(err_, HasSubstr("overlap")) << call;
  }
  // Interleaved repeats do not meet, and a sum may stay in one place.
  EXPECT_EQ(Sim(start + "Abs(c[64], c, 64, 4, {1, 1, 16, 16}); ALL;"
                        "Add(c, c[64], c, 64, 4, {1, 1, 1, 0, 8, 0});"),
            0)
      << err_;
}

TEST_F(AscendC, ACopyMayFillTheHoleOfAMask) {
  EXPECT_EQ(
      Sim("Duplicate(b, 1.f, 64); ALL; uint64_t mask[2] = {0xff000000000000ff, 0};"
          "Abs(a, b, mask, 1, {1, 1, 8, 8}); DataCopy(a[8], x, 48); ALL; DataCopy(y, a, 64);"),
      0)
      << err_;
}

TEST_F(AscendC, AHintKeepsATensorOutOfL2) {
  const auto dram_bytes = [&](const std::string& hint, const std::string& flags = "") -> int64_t {
    EXPECT_EQ(
        Sim(hint + "DataCopy(a, x[64], 64); ALL; DataCopy(b, x[64], 64);", "--blocks=1 " + flags),
        0);
    return Report()["launches"][0]["dram_bytes"];
  };
  EXPECT_EQ(dram_bytes(""), 512);
  EXPECT_EQ(dram_bytes("", "--warm_l2"), 0);
  EXPECT_EQ(dram_bytes("x.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);", "--warm_l2"), 2 * 256);
}

TEST_F(AscendC, TheSystemCounterTicksAt50MHz) {
  ASSERT_EQ(Sim("Duplicate(a, 1.f, 64); ALL; int64_t start = GetSystemCycle();"
                "for (int i = 0; i < 100; ++i) Exp(b, a, 64);"
                "ALL; printf(\"%d\\n\", int(GetSystemCycle() - start));",
                "--blocks=1 --target_overrides=clock_mhz=1000,vector_exp_cycles=18"),
            0);
  // Each call writes what the last did, and so waits for that result.
  EXPECT_THAT(out_, StartsWith(absl::StrCat(100 * (18 + 22) / 20, "\n")));
}

TEST_F(AscendC, DequantisesEachRowByTheSameScales) {
  ASSERT_EQ(Sim("auto sums = a.ReinterpretCast<int32_t>(); CreateVecIndex(sums, 0, 16);"
                "CreateVecIndex(a[16], 1.f, 8); AscendDequant(b, sums, a[16], "
                "a[32].ReinterpretCast<uint8_t>(), {2, 8, 8});"
                "ALL; DataCopy(y, b, 16);",
                "--blocks=1 --sanitize --outputs=out"),
            0)
      << err_;
  const std::vector<double> y = Values("out/output_0.npy");
  for (int i = 0; i < 16; ++i) EXPECT_EQ(y[i], i * (i % 8 + 1));
}

TEST_F(AscendC, CyclesAndStallsFollowFromTheChip) {
  ASSERT_EQ(Sim("DataCopy(a, x, 64); SetFlag<HardEvent::MTE2_V>(0); "
                "WaitFlag<HardEvent::MTE2_V>(0);\nExp(b, a, 64);",
                "--blocks=1 "
                "--target_overrides=launch_us=0,issue_cycles=1,transfer_startup=10,global_read_"
                "rate=8,l2_latency=20,dram_latency=100,vector_startup=5,vector_exp_cycles=3"),
            0)
      << err_;
  constexpr int kLoaded = 1 + 10 + 256 / 8 + 20 + 100;
  const nlohmann::json report = Report();
  EXPECT_EQ(report["cycles"], kLoaded + 5 + 3);
  EXPECT_EQ(report["lines"].back(), nlohmann::json({{"file", "k.cpp"},
                                                    {"line", 9},
                                                    {"core", "vector"},
                                                    {"pipe", "vector"},
                                                    {"count", 1},
                                                    {"busy_cycles", 8},
                                                    {"stall_cycles", kLoaded},
                                                    {"stalled_on", "mte2"}}));
}

TEST_F(AscendC, EachMistakeIsNamedWithItsLines) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {"DataCopy(a, x, 64);\nAbs(b, a, 64);", "pipe_race",
       "k.cpp:9 `Abs(b, a, 64);`: it reads ub [0, 256), which mte2 writes at k.cpp:8"},
      {"DataCopy(a, x, 64);\nDataCopy(a, x, 8);", "pipe_race", "no barrier orders them"},
      {"DataCopy(a, x, 32); ALL;\nAbs(b, a, 64); ALL;\nDataCopy(y, b, 64);", "uninitialized_read",
       "ub [128, 256) through the buffer from k.cpp:7, which nothing has written; that reaches "
       "global memory at k.cpp:10"},
      {"DataCopyPad(a, x, {1, 20, 0, 0, 0}, {}); ALL;\nReduceSum(b, a, b, 8);\ny.SetValue(0, "
       "b.GetValue(0));",
       "uninitialized_read", "padding of no defined value; that reaches a scalar"},
      {"DataCopy(y[250], a, 64);", "out_of_bounds", "writes global memory [1000, 1256) of \"out\""},
      {"Abs(a[1], b, 8);", "misaligned", "multiple of 32"},
      {"Abs(a.ReinterpretCast<int>(), b.ReinterpretCast<int>(), 8);", "not_on_chip",
       "no vabs for i32"},
      {"SetFlag<HardEvent::V_MTE2>(0);", "flag_not_waited", "k.cpp:8"},
      {"WaitFlag<HardEvent::V_S>(0);", "deadlock", "scalar waits at k.cpp:8"},
      {"CrossCoreSetFlag<0, PIPE_MTE3>(2);", "flag_not_waited", "a signal that no core awaits"},
      {"TPipe p; TBufPool<TPosition::VECCALC> u, v; p.InitBufPool(u, 32); p.InitBufPool(v, 64, u);",
       "bad_operand", "that it shares has 32"},
      {"CrossCoreWaitFlag(2);", "deadlock", "never comes"},
      {"ALL;\nin[1L << 30] = 1;", "crash",
       "the code after k.cpp:8 `ALL;`: it writes through a wild pointer"},
      {"out[0] = *reinterpret_cast<volatile float*>(64);", "crash", "wild pointer, to 0x40"},
      {"ASSERT(GetBlockNum() == 2, \"only %d\", 1);", "crash", "GetBlockNum() == 2 fails: only 1"},
      {"while (true) Duplicate(a, 1, 8);", "cycle_limit", "k.cpp:8"},
  };
  for (const auto& [body, kind, words] : cases) {
    ASSERT_EQ(Sim(body, "--blocks=1 --sanitize --max_cycles=100000"), 1) << body;
    EXPECT_THAT(err_, AllOf(HasSubstr("(" + kind + ")"), HasSubstr(words))) << body;
  }
}

TEST_F(AscendC, ALoopThatIssuesNothingIsStopped) {
  EXPECT_EQ(Sim("for (volatile int go = 1; go != 0;) {}"), 1);
  EXPECT_THAT(err_, HasSubstr("is a loop endless?"));
}

TEST_F(AscendC, UnusedLanesAreNoAlarmAndAHazardCanBeSuppressed) {
  EXPECT_EQ(Sim("DataCopy(a, x, 32); ALL; Abs(b, a, 64); ALL; DataCopy(y, b, 32);"), 0) << err_;
  EXPECT_EQ(Sim("DataCopy(a, x, 64);\nAbs(b, a, 64);  // kiln: ignore pipe_race"), 0) << err_;
  EXPECT_EQ(Sim("DataCopy(a, x, 64);\nAbs(b, a, 64);  // kiln: ignore core_race"), 1);
}

TEST_F(AscendC, TheCompilersBarriersAreAssumedUnlessTurnedOff) {
  const std::string body = "Duplicate(a, 2, 64);\nAbs(b, a, 64);\ny.SetValue(0, b.GetValue(0));";
  EXPECT_EQ(Sim(body), 0) << err_;
  EXPECT_EQ(Sim(body, "--blocks=1 --sanitize --auto_sync=false"), 1);
  EXPECT_EQ(Report()["hazards"].size(), 2);
}

TEST_F(AscendC, SyncAllOrdersTheCoresAndTheirTimes) {
  const std::string write =
      "Duplicate(a, GetBlockIdx(), 8); ALL; DataCopy(y[8 * GetBlockIdx()], a, 8);\n";
  const std::string read =
      "DataCopy(b, y[8 * (3 - GetBlockIdx())], 8); ALL; DataCopy(y[32 + 8 * GetBlockIdx()], b, 8);";
  ASSERT_EQ(Sim(write + "SyncAll();\n" + read, "--blocks=4 --sanitize --outputs=out"), 0) << err_;
  const std::vector<double> y = Values("out/output_0.npy");
  EXPECT_THAT((std::vector{y[32], y[40], y[48], y[56]}), ElementsAre(3, 2, 1, 0));
  EXPECT_THAT(out_, HasSubstr("another core"));
  EXPECT_EQ(Sim(write + "ALL;\n" + read, "--blocks=4 --sanitize"), 1);
  EXPECT_THAT(err_, HasSubstr("core_race"));
  EXPECT_EQ(Sim("SyncAll();", "--blocks=41"), 1);
  EXPECT_THAT(err_, HasSubstr("runs only 40 of the 41 at once"));
}

TEST_F(AscendC, ScalarWritesOfTwoCoresMustNotShareACacheLine) {
  EXPECT_EQ(Sim("y.SetValue(16 * GetBlockIdx(), 1);", "--blocks=2 --sanitize"), 0) << err_;
  EXPECT_EQ(Sim("y.SetValue(GetBlockIdx(), 1);", "--blocks=2 --sanitize"), 1);
  EXPECT_THAT(err_, HasSubstr("cache line"));
}

TEST_F(AscendC, TheManualListsTheCallsOfTheHeaders) {
  EXPECT_EQ(ReadFile("docs/ascend_c_calls.md").value(),
            ReadFile("docs/generated/ascend_c_calls.md").value());
}

TEST_F(AscendC, PrintsAndDumps) {
  ASSERT_EQ(Sim("CreateVecIndex(a, 5, 8); printf(\"%.1f\\n\", half(1.5)); DumpTensor(a, 7, 3);"), 0)
      << err_;
  EXPECT_THAT(out_, StartsWith("1.5\nDumpTensor 7, vector core 0, f32:\n[5, 6, 7]\n"));
}

TEST_F(AscendC, ErrorsNameTheUsersLineOrTheParameter) {
  EXPECT_EQ(Sim("SoftMax(a, b);"), 1);
  EXPECT_THAT(err_, AllOf(StartsWith("kiln sim: k.cpp:8:"), HasSubstr("SoftMax")));
  EXPECT_EQ(Sim("Transpose(a, b);"), 1);
  EXPECT_THAT(err_, StartsWith("kiln sim: k.cpp:8:"));
  const std::string square = "sim " + Source("examples/ascend_c/square.cpp");
  EXPECT_THAT(Refusal(square + " '--args=f32[8];out:f32[8]'"), HasSubstr("\"n\" has none"));
  EXPECT_THAT(Refusal(square + " '--args=f16[8];out:f32[8];8'"),
              HasSubstr("parameter \"x\" of square(x, y, n): it points to f32"));
  EXPECT_THAT(Refusal(square + " '--args=f32[8];out:f32[8];-1'"), HasSubstr("parameter \"n\""));
  EXPECT_THAT(Refusal(square + " --target=Ascend310P3"), HasSubstr("910B family"));
}

TEST_F(AscendC, TilingDataComesFromTheOperatorsHeader) {
  Put("op_host/k_tiling.h", R"(#include "register/tilingdata_base.h"
namespace optiling {
BEGIN_TILING_DATA_DEF(KTiling)
  TILING_DATA_FIELD_DEF(uint8_t, index);  // TILING_DATA_FIELD_DEF(int, gone);
  TILING_DATA_FIELD_DEF_ARR(float, 2, values);
  TILING_DATA_FIELD_DEF(float, last);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(K, KTiling)
})");
  Put("op_kernel/k.cpp", R"(#include "kernel_operator.h"
template <int kFactor> __global__ __aicore__ void k(GM_ADDR y, GM_ADDR tiling) {
  GET_TILING_DATA(t, tiling);
  if (TILING_KEY_IS(7)) *reinterpret_cast<__gm__ DTYPE_Y*>(y) = kFactor * t.values[t.index];
})");
  Put("tiling.json", R"({"index": 1, "values": [1.5, 2.5]})");
  const std::string sim =
      "sim op_kernel/k.cpp '--kernel=k<4>' --defines=DTYPE_Y=int32_t --blocks=1 --sanitize "
      "'--args=out:i32[1];tiling' ";
  for (const char* data : {"tiling.json", "'index=1,values[1]=2.5'"}) {
    ASSERT_EQ(Kiln(absl::StrCat(sim, "--tiling_key=7 --outputs=out --tiling_data=", data)), 0)
        << err_;
    EXPECT_THAT(Values("out/output_0.npy"), ElementsAre(10));
  }
  EXPECT_THAT(Refusal(sim + "--tiling_data=tiling.json"), HasSubstr("matches the tiling key 0"));
  EXPECT_THAT(Refusal(sim + "--tiling_data=gone=1"), HasSubstr("no number \"gone\""));
  EXPECT_THAT(Refusal(sim + "'--tiling_data=values[2]=1'"), HasSubstr("past its array's end"));
  EXPECT_THAT(Refusal(sim + "--tiling_data=index=300"), HasSubstr("300 does not fit in u8"));
}

}  // namespace
}  // namespace kiln::tests
