// Tile kernels through the command: their language, what is legal, emitting them, and using them as
// operators.
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/cli_fixture.h"

namespace kiln::tests {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

std::string Source(const std::string& path) { return std::filesystem::absolute(path).string(); }

class TileKernels : public CliFixture {
 protected:
  void SetUp() override {
    CliFixture::SetUp();
    Put("stdout", "");
  }

  void PutFloats(const std::string& name, const ir::Dims& shape,
                 const std::vector<double>& values) {
    Put(name, tools::EncodeNpy(ir::Tensor::FromDoubles(ir::DType::kF32, shape, values)));
  }

  // Runs it as a tile program and as Ascend C, expects the same of both, and gives the first
  // output.
  std::vector<double> BothWays(const std::string& kernel, const std::string& flags = "") {
    Put("k.tile", kernel);
    const std::string command = absl::StrCat("sim k.tile --sanitize --json=report.json ", flags);
    EXPECT_EQ(Kiln(command + " --outputs=tiles"), 0) << err_;
    const double cycles = Report()["cycles"];
    EXPECT_EQ(Report()["launches"][0]["kernel"], "tile");
    EXPECT_EQ(Report()["launches"][0]["legal"], true);
    EXPECT_EQ(Kiln(command + " --outputs=source --via=ascend_c --auto_sync=false"), 0) << err_;
    EXPECT_EQ(Report()["launches"][0]["kernel"], "ascend_c");
    EXPECT_NEAR(Report()["cycles"], cycles, 0.03 * cycles);
    EXPECT_TRUE(Get("tiles/output_0.npy") == Get("source/output_0.npy"));
    return Values("tiles/output_0.npy");
  }

  int64_t CyclesOf(const std::string& kernel) {
    Put("k.tile", kernel);
    EXPECT_EQ(Kiln("sim k.tile --timing_only --json=report.json"), 0) << err_;
    return Report()["cycles"];
  }
};

TEST_F(TileKernels, TheExamplesRunFromTheirSource) {
  for (const char* name : {"vector_add", "softmax", "matmul"})
    EXPECT_FALSE(
        BothWays(ReadFile(absl::StrCat("examples/kernels/", name, ".tile")).value()).empty());
}

TEST_F(TileKernels, UpdateAnArgumentInPlaceWithAFloatField) {
  PutFloats("x.npy", {2}, {1, 2});
  PutFloats("cache.npy", {3, 2}, {9, 9, 9, 9, 9, 9});
  EXPECT_THAT(
      BothWays(
          R"(kernel k<at, gain: f32 = 1, const room = 8>(in x: f32[2], inout cache: f32[3, 2]) on vector {
      tile a: ub f32[room]
      copy a, x shape(2)
      mul a, a, gain shape(2)
      copy cache[at, 0], a shape(2) })",
          "--inputs=x=x.npy,cache=cache.npy --fields=at=1,gain=0.5,room=16"),
      ElementsAre(9, 9, 0.5, 1, 9, 9));
  EXPECT_THAT(Refusal("sim k.tile --fields=at=0.5"), HasSubstr("the field \"at\" is an integer"));
}

TEST_F(TileKernels, BranchOnWhatTheyComputeAndPrintIt) {
  PutFloats("x.npy", {4}, {1, -8, 3, 2});
  EXPECT_THAT(BothWays(R"(kernel k(in x: f32[4], out y: i32[4]) on vector {
      tile a: ub f32[4]  tile sum: ub f32[1]  tile bits: ub i32[4]  tile whole: ub i32[1]
      copy a, x
      reduce add sum[0; 0], a shape(4)
      read total = sum[0]
      print total
      cast whole, sum
      read n = whole[0]
      copy bits, a reinterpret=1
      if n < 0 { shift_right bits, bits, 23  bit_and bits, bits, 255 }
      copy y, bits })",
                       "--inputs=x.npy"),
              ElementsAre(127, 130, 128, 128));
  EXPECT_THAT(out_, HasSubstr("line 6: -2"));
}

TEST_F(TileKernels, WaitForAllCores) {
  const std::string before = R"(kernel k(out y: f32[4, 8], workspace w: f32[4, 8]) on vector {
      tile a: ub f32[8]  tile b: ub f32[8]
      fill a, block
      copy w[block, 0], a )";
  const std::string after = " copy b, w[3 - block, 0]  copy y[block, 0], b }";
  const std::vector<double> values = BothWays(before + "sync_all" + after, "--blocks=4");
  EXPECT_EQ(values.front(), 3);
  EXPECT_EQ(values.back(), 0);
  EXPECT_EQ(Kiln("sim k.tile --blocks=4 --timing_only"), 0);
  Put("k.tile", before + after);
  EXPECT_EQ(Kiln("sim k.tile --blocks=4 --sanitize"), 1);
  EXPECT_THAT(err_, HasSubstr("core_race"));
}

TEST_F(TileKernels, OfBothKindsWaitForAllCores) {
  const std::string head =
      "kernel k(in x: f32[2, 16], out y: f32[4, 8], workspace w: f32[2, 16]) on ";
  BothWays(
      absl::StrCat(
          head,
          "cube { tile t: l1 f32[16] copy t, x[block, 0] copy w[block, 0], t sync_all } with ",
          head,
          "vector { tile t: ub f32[8] sync_all copy t, w[24 - 8 * block; 1] copy y[block, 0], t }"),
      "--blocks=2");
}

TEST_F(TileKernels, LeaveRoomForTheFractalsThatALoadReads) {
  const auto product = [](const std::string& at, const std::string& between) {
    const auto place = [&](const std::string& address) {
      return at.empty() ? "\n" : " at " + address + "\n";
    };
    return absl::StrCat(
        "kernel k(in a: i8[16, 16], in b: i8[16, 32], out c: i32[16, 32]) on cube { tile a1: l1 "
        "i8[16, 16]",
        place("0"), "tile b1: l1 i8[16, 32]", place(at), "tile a0: l0a i8[32, 32]", place("0"),
        "tile b0: l0b i8[32, 32]", place("0"), "tile s: l0c i32[16, 32]", place("0"),
        "load a1, a load b1, b ", between, " load a0, a1 shape(16, 16) load b0, b1 shape(16, 32) ",
        between, " mmad s, a0, b0 shape(16, 32, 16) ", between, " store c, s }");
  };
  BothWays(product("", ""));
  Put("k.tile", product("523776", "barrier"));
  EXPECT_EQ(Kiln("sim k.tile --sanitize"), 1);
  EXPECT_THAT(err_, HasSubstr("reach past the end of l1"));
}

TEST_F(TileKernels, GiveTheSameNaNsAndExactPowersOfTwo) {
  PutFloats("x.npy", {3}, {100, 0, -100});
  const std::vector<double> values =
      BothWays(R"(kernel k(in x: f32[3], out y: f32[2, 3]) on vector {
      tile a: ub f32[3]  tile b: ub f32[3]
      copy a, x
      pow b, 2, a  copy y[0, 0], b
      rem b, a, a  copy y[1, 0], b })",
               "--inputs=x.npy");
  EXPECT_THAT(values, ElementsAre(0x1p100, 1, 0x1p-100, 0, testing::IsNan(), 0));
}

TEST_F(TileKernels, AddEachRowOfAnAtomicCopy) {
  Put("k.tile",
      "kernel k(out y: f32[8]) on vector { tile a: ub f32[5, 8] fill a, 1 copy y[0; 0, 1], a "
      "shape(5, 8) atomic=1 }");
  EXPECT_EQ(Kiln("sim k.tile --outputs=out"), 0);
  EXPECT_THAT(Values("out/output_0.npy"), Each(5));
}

TEST_F(TileKernels, KeepNamesThatCppHasAUseFor) {
  EXPECT_THAT(BothWays("kernel int<class = 3>(out half: f32[8]) on vector { tile unit: ub f32[8] "
                       "fill unit, class copy half, unit }"),
              Each(3));
}

TEST_F(TileKernels, PayForWhatTheChipWouldNeed) {
  const auto with = [&](const std::string& type, const std::string& body) {
    return CyclesOf(absl::StrCat("kernel k(in x: ", type, "[16384]) on vector { tile a: ub ", type,
                                 "[16384] copy a, x for i in 0 to 100 { ", body, " } }"));
  };
  EXPECT_GT(with("f16", "copy a[0; 128, 1], x[0; 1, 128] shape(128, 128)"), 100 * 16384);
  EXPECT_GT(with("f16", "copy a, x[0; 0]"), 100 * 32768 / 110);
  EXPECT_GT(with("bf16", "add a, a, a"), 2 * with("f16", "add a, a, a"));
  EXPECT_GT(with("i64", "add a, a, a shape(512)"), 100 * 512);
  EXPECT_GT(with("f32", "erf a, a"), 5 * with("f32", "abs a, a"));
}

TEST_F(TileKernels, ErfAndTanhErrToNeitherSide) {
  constexpr int kCount = 16384;
  std::vector<double> x(kCount);
  for (int i = 0; i < kCount; ++i) x[i] = 3.0 * i / kCount;
  x.back() = 100;
  PutFloats("x.npy", {kCount}, x);
  for (const std::string op : {"erf", "tanh"}) {
    Put("k.tile", absl::StrCat("kernel k(in x: f32[16384], out y: f32[16384]) on vector { tile a: ",
                               "ub f32[16384] copy a, x ", op, " a, a copy y, a }"));
    ASSERT_EQ(Kiln("sim k.tile --inputs=x.npy --outputs=out"), 0) << err_;
    const std::vector<double> y = Values("out/output_0.npy");
    double total = 0;
    for (int i = 0; i < kCount; ++i) {
      const double exact = op == "erf" ? std::erf(x[i]) : std::tanh(x[i]);
      ASSERT_NEAR(y[i], exact, 5e-7 * exact) << op << " of " << x[i];
      total += y[i] - exact;
    }
    EXPECT_NEAR(total / kCount, 0, 1e-8) << op;
    EXPECT_EQ(y.back(), 1) << op;
  }
}

TEST_F(TileKernels, ThatTheChipCannotRunStillGiveTheirValues) {
  Put("k.tile",
      "kernel k(out y: f32[8]) on vector { tile a: ub f32[8] at 0 fill a, 2\nsign a, a barrier "
      "copy y, a }");
  EXPECT_EQ(Kiln("sim k.tile --outputs=out --json=report.json"), 0);
  EXPECT_THAT(Values("out/output_0.npy"), Each(1));
  EXPECT_EQ(Report()["launches"][0]["legal"], false);
  EXPECT_EQ(Kiln("sim k.tile --sanitize"), 1);
  EXPECT_THAT(err_, AllOf(HasSubstr("not_on_chip"), HasSubstr("line 2 `sign")));
  EXPECT_THAT(Refusal("emit k.tile --output=emitted"),
              HasSubstr("cannot be written as Ascend C: line 2"));
}

TEST_F(TileKernels, AreNotCheckedOnOtherFamilies) {
  const std::string kernel = Source("examples/kernels/vector_add.tile") + " --target=Ascend310P3";
  EXPECT_EQ(Kiln("sim --sanitize --json=report.json " + kernel), 0);
  EXPECT_EQ(Report()["launches"][0]["legal"], false);
  EXPECT_THAT(Report()["launches"][0]["why_not_legal"], HasSubstr("not checked"));
  EXPECT_THAT(Refusal("sim --via=ascend_c " + kernel), HasSubstr("910B family"));
}

TEST_F(TileKernels, AnEmittedFileRunsByItself) {
  const std::string kernel = Source("examples/kernels/vector_add.tile");
  ASSERT_EQ(Kiln("emit --output=emitted --fields=piece=64 " + kernel), 0) << err_;
  EXPECT_THAT(Get("emitted/vector_add.cpp"),
              AllOf(HasSubstr("copy a[0; 1], x[i; 1]"), HasSubstr("AscendC::Add(c, a, b,")));
  PutFloats("x.npy", {999}, std::vector<double>(999, 2));
  EXPECT_EQ(Kiln("sim emitted/vector_add.cpp '--args=x.npy;x.npy;out:f32[999];999' --blocks=3 "
                 "--outputs=out --sanitize --auto_sync=false"),
            0)
      << err_;
  EXPECT_THAT(Values("out/output_0.npy"), Each(4));
  EXPECT_EQ(Kiln("emit --output=emitted " + kernel), 0);
  const std::string edited = Get("emitted/vector_add.cpp") + "// Mine.";
  Put("emitted/vector_add.cpp", edited);
  EXPECT_THAT(Refusal("emit --output=emitted " + kernel), HasSubstr("would be overwritten"));
  EXPECT_EQ(Get("emitted/vector_add.cpp"), edited);
}

TEST_F(TileKernels, AModelIsEmittedWithItsLaunches) {
  ASSERT_EQ(Kiln("emit --output=emitted " + Source("tests/format1/static.kiln")), 0) << err_;
  const nlohmann::json launches = nlohmann::json::parse(Get("emitted/launches.json"))["launches"];
  ASSERT_GT(launches.size(), 5);
  for (const nlohmann::json& launch : launches) {
    EXPECT_THAT(Get("emitted/" + launch["files"][0].get<std::string>()),
                HasSubstr("void " + launch["function"].get<std::string>() + "("));
    EXPECT_TRUE(launch["parameters"][0].contains("tensor"));
  }
}

TEST_F(TileKernels, UpgradingGivesAFileOfThePresentFormat) {
  for (const std::string shapes : {"static", "geared", "dynamic"}) {
    ASSERT_EQ(Kiln("upgrade --output=new.kiln " + Source("tests/format1/" + shapes + ".kiln")), 0)
        << err_;
    EXPECT_EQ(Get("new.kiln")[8], 2);
    EXPECT_EQ(Kiln(absl::StrCat("run new.kiln --sanitize --json=report.json --inputs=",
                                Source("tests/format1/image.npy"), " --expect=probabilities=",
                                Source("tests/format1/probabilities.npy"))),
              0)
        << err_;
    const nlohmann::json report = Report();
    for (const nlohmann::json& launch : report["launches"])
      EXPECT_EQ(launch["legal"], true) << launch;
  }
  EXPECT_THAT(Refusal("upgrade new.kiln --output=new.kiln", 2), HasSubstr("new.kiln"));
}

constexpr absl::string_view kScale = R"(// operator: com.example::Scale
kernel scale<rows, n, alpha: f32 = 1>(in x: f32[rows, n], out y: f32[rows, n / 2]) on vector {
  for i in block to rows step blocks {
    tile a: ub f32[64]
    copy a, x[i, 0] shape(n / 2)
    mul a, a, alpha shape(n / 2)
    copy y[i, 0], a shape(n / 2)
  }
})";

TEST_F(TileKernels, AndAscendCFilesAreOperatorsOnEachDevice) {
  Put("scale.tile", kScale);
  Put("model.graph", R"(input %x : f32[?,2,2]
      %a = "com.example::Scale"(%x) {alpha = 0.5}
      %b = "com.example::Add"(%a, %a)
      %y = elementwise(%b) {formula = <add($0, 1)>}
      output %y)");
  PutFloats("x.npy", {2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  PutFloats("y.npy", {2, 2, 1}, {2, 4, 6, 8});
  environment_ = "ASCEND_HOME_PATH=" + Source("tests/cann/split");
  const std::string plugins = " --plugins=scale.tile," + Source("examples/ascend_c/add.cpp");
  for (const std::string device :
       {" --device=sim", " --device=ascend --kernels=vendor", " --device=ascend --kernels=kiln"}) {
    ASSERT_EQ(Kiln(absl::StrCat("compile model.graph --output=open.kiln", plugins, device)), 0)
        << err_;
    for (const char* model : {"model.graph", "open.kiln"})
      EXPECT_EQ(Kiln(absl::StrCat("run ", model, " --inputs=x.npy --expect=y=y.npy --sanitize",
                                  plugins, device)),
                0)
          << device << err_;
  }
  EXPECT_THAT(Refusal("inspect open.kiln"), HasSubstr("\"com.example::Add\", which is not loaded"));
}

TEST_F(TileKernels, AnOperatorsMistakesAreNamed) {
  const auto refusal = [&](const std::string& file, absl::string_view text,
                           absl::string_view node) {
    Put(file, text);
    Put("model.graph",
        absl::StrCat("input %x : f32[3,4] input %h : f16[3,4] %y = \"com.example::Scale\"", node,
                     " output %y"));
    return Refusal("run model.graph --plugins=" + file);
  };
  EXPECT_THAT(refusal("k.tile", kScale, "(%h)"), HasSubstr("input \"x\" is of f32"));
  EXPECT_THAT(refusal("k.tile", kScale, "(%x, %x)"), HasSubstr("takes 1 inputs"));
  EXPECT_THAT(refusal("k.tile", kScale, "(%x) {beta = 1}"),
              HasSubstr("no field for the attribute \"beta\""));
  EXPECT_THAT(refusal("k.tile", kScale, "(%x) {n = 6}"), HasSubstr("needs the size 6 on axis 1"));
  EXPECT_THAT(refusal("k.tile", kScale.substr(kScale.find('\n')), "(%x)"),
              HasSubstr("// operator:"));
  EXPECT_THAT(refusal("k.tile",
                      "// operator: com.example::Scale\nkernel k(in x: f32[12], out y: f32[12]) on "
                      "vector { tile a: ub f32[12] copy a, x copy y, a atomic=1 }",
                      "(%x)"),
              HasSubstr("does not start as zeros"));
  EXPECT_THAT(refusal("k.cpp",
                      "// operator: com.example::Scale\n// signature: k<n>(in x: f32[n],\n//   out "
                      "y: f32[n])\n__global__ void k(GM_ADDR x, GM_ADDR y, int size) {}",
                      "(%x)"),
              HasSubstr("`int size` of k"));
}

}  // namespace
}  // namespace kiln::tests
