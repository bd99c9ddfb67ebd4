// Every dependency below the kiln command must be one that the table of packages allows. Bazel's
// sandbox sees to it that a source includes only what it depends on.
#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/status_matchers.h"

namespace kiln::tests {
namespace {

// A package may use what its row names, whatever those may use, and its own subpackages. "ir/*" is
// ir with all below it. The first row that matches counts.
struct Row {
  absl::string_view package;
  absl::string_view may_use;
};
constexpr std::array kTable = {
    Row{"base", ""},
    Row{"ir", "base ir/ops"},
    Row{"ir/ops", "base ir"},
    Row{"ir/onnx", "ir third_party/onnx"},
    Row{"ir/tile/*", "ir"},
    Row{"ir/tiling", "ir ir/tile"},
    Row{"ir/exec", "ir ir/tile"},
    Row{"kernels/*", "ir/*"},
    Row{"lowering/memory/*", "base"},
    Row{"lowering/*", "ir/* kernels/* lowering/*"},
    Row{"hal", "ir/*"},
    Row{"hal/ascend", "hal"},
    Row{"simulator/*", "hal"},
    Row{"runtime/*", "hal ir/* kernels/* runtime/*"},
    Row{"api/*", "lowering/* runtime/* hal/* simulator/*"},
    Row{"tools/*", "api/*"},
};

bool Matches(absl::string_view pattern, absl::string_view package) {
  const bool with_subpackages = absl::ConsumeSuffix(&pattern, "/*");
  return package == pattern ||
         (with_subpackages && absl::StartsWith(package, absl::StrCat(pattern, "/")));
}

bool MayUse(absl::string_view user, absl::string_view used) {
  // These have only the precompiled library headers, and the list of Abseil's parts.
  if (used == "tools/bazel" || used == "third_party") return true;
  const auto* row =
      std::ranges::find_if(kTable, [&](const Row& entry) { return Matches(entry.package, user); });
  if (row == kTable.end()) return user == used;
  std::vector<absl::string_view> allowed = {row->package};
  std::vector<const Row*> pending = {row};
  while (!pending.empty()) {
    const absl::string_view may_use = pending.back()->may_use;
    pending.pop_back();
    for (const absl::string_view pattern : absl::StrSplit(may_use, ' ', absl::SkipEmpty())) {
      if (std::ranges::count(allowed, pattern) > 0) continue;
      allowed.push_back(pattern);
      for (const Row& next : kTable) {
        if (Matches(pattern, absl::StripSuffix(next.package, "/*"))) pending.push_back(&next);
      }
    }
  }
  return std::ranges::any_of(allowed, [&](auto pattern) { return Matches(pattern, used); });
}

// The package of a label in this repository, or else nothing.
absl::string_view PackageOf(absl::string_view label) {
  return absl::ConsumePrefix(&label, "//") ? label.substr(0, label.find(':')) : "";
}

struct Edge {
  std::string user;
  std::string used;
};

// The edges between this repository's targets.
std::vector<Edge> ReadEdges(const char* query = "tests/dependency_graph") {
  const std::string graph = ReadFile(query).value();
  std::vector<Edge> edges;
  for (const absl::string_view line : absl::StrSplit(graph, '\n')) {
    const std::vector<std::string> parts = absl::StrSplit(line, '"');  // "a" -> "b"
    if (parts.size() >= 5 && parts[2] == " -> " && !PackageOf(parts[1]).empty() &&
        !PackageOf(parts[3]).empty())
      edges.push_back({parts[1], parts[3]});
  }
  return edges;
}

TEST(Layering, TheTableForbidsWhatTheDesignForbids) {
  EXPECT_FALSE(MayUse("runtime", "lowering/memory"));
  EXPECT_FALSE(MayUse("runtime", "simulator"));
  EXPECT_FALSE(MayUse("lowering/memory", "ir"));
  EXPECT_FALSE(MayUse("lowering/exec", "hal"));
  EXPECT_FALSE(MayUse("ir/tile", "ir/exec"));
  EXPECT_FALSE(MayUse("unlisted", "base"));
  EXPECT_TRUE(MayUse("simulator", "base"));
}

// A front end may have no tile program, so the machine must not know of one.
TEST(Layering, OnlyItsFrontEndShowsTheMachineATileProgram) {
  const std::vector<Edge> edges = ReadEdges();
  std::set<std::string> reaching = {"//ir/tile:program"};
  for (size_t before = 0; before != reaching.size();) {
    before = reaching.size();
    for (const Edge& edge : edges) {
      if (reaching.contains(edge.used)) reaching.insert(edge.user);
    }
  }
  EXPECT_TRUE(reaching.contains("//simulator/tile:tile_frontend"));
  for (const std::string& label : reaching) {
    EXPECT_THAT(std::string(PackageOf(label)),
                testing::Not(testing::AnyOf("simulator/machine", "simulator/values",
                                            "simulator/timing", "simulator/sanitizer")))
        << label;
  }
}

TEST(Layering, TheCommandComesThroughTheApi) {
  int files = 0;
  for (const std::filesystem::path& file : EntriesOf("tools/cli")) {
    ++files;
    EXPECT_THAT(ReadFile(file).value(),
                testing::Not(testing::ContainsRegex("#include .(runtime|simulator)/")))
        << file;
  }
  EXPECT_GT(files, 20);
}

TEST(Layering, TheRuntimeLinksNoCompiler) {
  std::set<std::string> linked = {"//api:runtime"};
  const std::vector<Edge> edges = ReadEdges("tests/runtime_graph");
  for (const Edge& edge : edges) linked.insert(edge.used);
  EXPECT_TRUE(linked.contains("//kernels/matmul:tiling"));
  for (const std::string& label : linked) {
    EXPECT_FALSE(Matches("lowering/*", PackageOf(label)) || absl::EndsWith(label, ":generator"))
        << label;
  }
}

TEST(Layering, EveryEdgeIsAllowed) {
  const std::vector<Edge> edges = ReadEdges();
  EXPECT_GT(edges.size(), 100);
  for (const Edge& edge : edges)
    EXPECT_TRUE(MayUse(PackageOf(edge.user), PackageOf(edge.used)))
        << edge.user << " -> " << edge.used;
}

}  // namespace
}  // namespace kiln::tests
