// Users' operators and optimisers, linked in.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <functional>
#include <latch>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "api/compiler_extensions.h"
#include "base/file.h"
#include "base/status.h"
#include "base/status_matchers.h"
#include "ir/exec/kiln_file.h"
#include "ir/exec/text.h"
#include "ir/text.h"
#include "ir/tile/text.h"
#include "tests/kernel_harness.h"
#include "tests/model_harness.h"

namespace kiln::tests {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

absl::StatusOr<std::vector<ir::TensorType>> AsFirst(const ir::OpCall& call) {
  return std::vector{*call.inputs[0].type};
}
absl::StatusOr<tiling::Tiling> OneBlock(const tiling::Context& context) {
  return tiling::Tiling{.data = {context.output().elements()}};
}

constexpr std::array kOperators = {api::Operator{{"t::A", AsFirst}, {.tile = OneBlock}},
                                   api::Operator{{"t::B", AsFirst}, {.tile = OneBlock}},
                                   api::Operator{{"t::C", AsFirst}, {.tile = OneBlock}}};
constexpr api::Plugin kPlugin{.name = "test", .version = 3, .operators = kOperators};

using Step = std::function<absl::StatusOr<std::string>(const lowering::CompileContext&)>;

class Copying : public lowering::CompiledOperator {
 public:
  explicit Copying(Step step, std::string options = "")
      : step_(std::move(step)), options_(std::move(options)) {}
  absl::StatusOr<std::string> Compile(const lowering::CompileContext& context) override {
    return step_(context);
  }
  absl::StatusOr<tile::Program> Generate(const tiling::Context&, int64_t) const override {
    return tile::Parse(
        "kernel k<n>(in x: f32[n], out y: f32[n]) on vector { tile t: ub f32[64] copy t, x "
        "shape(n) copy y, t shape(n) " +
        options_ + " }");
  }

 private:
  Step step_;
  std::string options_;
};

constexpr absl::string_view kGraph = R"(
  input %x : f32[s0,4]
  input %c : bool[]
  %a = "t::A"(%x) @a1
  %b = "t::B"(%a) @b1
  %d = if(%c) then { %t = "t::A"(%b) @a2 yield %t } else { %e = "t::C"(%b) @c1 yield %e }
  %y = "t::B"(%d) @b2
  output %y)";

class Plugins : public testing::Test {
 protected:
  void SetUp() override {
    KILN_ASSERT_OK(registry_.Add(kPlugin));
    options_.extensions = api::CompilerExtensions(registry_).value();
  }

  // C shares the instance of A.
  void Define(const Step& a, const Step& b, const std::string& copy_options = "") {
    const auto shared = std::make_shared<Copying>(a, copy_options);
    KILN_ASSERT_OK(options_.extensions.AddOperator("t::A", shared));
    KILN_ASSERT_OK(options_.extensions.AddOperator("t::C", shared));
    KILN_ASSERT_OK(options_.extensions.AddOperator("t::B", std::make_shared<Copying>(b)));
  }

  // In gears of 1 and 2 rows.
  absl::StatusOr<exec::Executable> Compile(int threads = 16) {
    options_.threads = threads;
    const auto gear = [&](size_t i) {
      return ir::ParseGraph(absl::StrReplaceAll(kGraph, {{"s0", absl::StrCat(i + 1)}}),
                            registry_.ops());
    };
    return lowering::CompileGears(2, gear, options_);
  }

  api::PluginRegistry registry_;
  lowering::CompileOptions options_{.chip = ChipWith()};
};

absl::StatusOr<std::string> Describe(const lowering::CompileContext& context) {
  return absl::StrCat(context.name, ir::ShapeToString(context.inputs[0].storage_shape),
                      std::string("\0\n\xff\"", 4));
}

TEST_F(Plugins, InstancesOverlapButNoneWithItself) {
  // Neither first call can end until the other has begun. The lists have no lock, so that
  // ThreadSanitizer reports any two calls of one instance that are not ordered.
  std::latch both_inside(2);
  std::array<std::vector<std::string>, 2> seen;
  std::array<std::atomic<int>, 2> inside{};
  const auto step = [&](size_t i) {
    return [&, i](const lowering::CompileContext& context) {
      EXPECT_EQ(inside[i].fetch_add(1, std::memory_order_relaxed), 0);
      seen[i].push_back(absl::StrCat(context.name, "x", context.inputs[0].origin_shape[0]));
      if (seen[i].size() == 1) both_inside.arrive_and_wait();
      inside[i].fetch_sub(1, std::memory_order_relaxed);
      return std::string();
    };
  };
  Define(step(0), step(1));
  KILN_ASSERT_OK(Compile().status());
  EXPECT_THAT(seen[0], ElementsAre("a1x1", "a2x1", "c1x1", "a1x2", "a2x2", "c1x2"));
  EXPECT_THAT(seen[1], ElementsAre("b1x1", "b2x1", "b1x2", "b2x2"));
}

TEST_F(Plugins, FilesHoldCompileInfoAndDoNotDependOnThreads) {
  Define(Describe, Describe);
  const std::string path = testing::TempDir() + "/plugin.kiln";
  const auto bytes = [&](int threads) {
    KILN_EXPECT_OK(exec::WriteKilnFile(Compile(threads).value(), path));
    return ReadFile(path).value();
  };
  EXPECT_EQ(bytes(1), bytes(16));
  const exec::Executable stored = exec::ReadKilnFile(path, registry_.ops()).value();
  const auto& first = std::get<exec::Launch>(stored.sections[0].steps[0].action);
  EXPECT_EQ(std::get<std::string>(first.attributes.at(ir::kCompileInfo)),
            std::string("a1[1,4]\0\n\xff\"", 11));

  EXPECT_THAT(exec::ReadKilnFile(path, {}),
              FailsWith("version 3 of the plugin \"test\", which is not loaded"));
  constexpr api::Plugin kNewer{.name = "test", .version = 4, .operators = kOperators};
  api::PluginRegistry newer;
  KILN_ASSERT_OK(newer.Add(kNewer));
  EXPECT_THAT(exec::ReadKilnFile(path, newer.ops()), FailsWith("but version 4 is loaded"));
}

TEST_F(Plugins, TheErrorIsTheEarliestNodesEvenIfItFailsLast) {
  std::latch other_failed(1);
  Define(
      [&](const auto&) -> std::string {
        other_failed.wait();
        throw std::runtime_error("out of ideas");
      },
      [&](const auto&) {
        other_failed.count_down();
        return Invalid("too early");
      });
  EXPECT_THAT(std::string(Compile().status().message()),
              AllOf(HasSubstr("node \"a1\" (t::A)"), HasSubstr("out of ideas")));
}

TEST_F(Plugins, DeterminismRulesOutAtomics) {
  Define(Describe, Describe, "atomic=1");
  KILN_EXPECT_OK(Compile().status());
  options_.determinism = 1;
  EXPECT_THAT(Compile(), FailsWith("adds atomically"));
}

TEST_F(Plugins, MistakesInRegisteringAreNamed) {
  EXPECT_THAT(registry_.Add({.interface = 0}), FailsWith("built for version 0"));
  EXPECT_THAT(registry_.Add({.name = "other", .operators = kOperators}),
              FailsWith("\"t::A\" is already defined by plugin \"test\""));
  EXPECT_THAT(Compile(), FailsWith("neither a kernel nor a reference"));
  Define(Describe, Describe);
  EXPECT_THAT(options_.extensions.AddOperator("t::A", nullptr), FailsWith("already has a kernel"));
  EXPECT_THAT(options_.extensions.AddOperator("t::D", nullptr), FailsWith("no plugin has"));
}

struct Logging : lowering::Optimizer {
  std::string name() const override { return "logging"; }
  absl::Status Initialize(const lowering::OptimizerOptions& options) override {
    log += options.settings.at("greeting");
    return absl::OkStatus();
  }
  absl::StatusOr<bool> OptimizeOriginalGraph(ir::Graph&) override { return (log += "o").empty(); }
  absl::StatusOr<bool> OptimizeFusedGraph(ir::Graph&) override { return (log += "f").empty(); }
  absl::Status OptimizeWholeGraph(std::span<ir::Graph> gears) override {
    absl::StrAppend(&log, " whole", gears.size());
    if (breaks) std::ranges::reverse(gears[1].body.nodes);
    return absl::OkStatus();
  }
  absl::Status Finalize() override {
    log += " end";
    return absl::OkStatus();
  }
  std::string log;
  bool breaks = false;
};

TEST_F(Plugins, OptimisersSeeEachPhaseAndAreAlwaysFinalised) {
  Define(Describe, Describe);
  const auto optimizer = std::make_shared<Logging>();
  KILN_ASSERT_OK(options_.extensions.AddOptimizer(optimizer));
  EXPECT_THAT(options_.extensions.AddOptimizer(optimizer), FailsWith("already an optimiser"));
  options_.optimizer_settings["greeting"] = "hi ";
  KILN_ASSERT_OK(Compile().status());
  EXPECT_EQ(std::exchange(optimizer->log, ""), "hi ooofffooofff whole2 end");
  optimizer->breaks = true;
  EXPECT_THAT(Compile(), FailsWith("optimiser \"logging\": it broke the graph"));
  EXPECT_THAT(optimizer->log, testing::EndsWith(" end"));
}

}  // namespace
}  // namespace kiln::tests
