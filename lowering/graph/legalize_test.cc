#include "lowering/graph/legalize.h"

#include <string>

#include "base/status_matchers.h"
#include "lowering/graph/pass_testing.h"

namespace kiln::lowering {
namespace {

std::string Conv(int inputs, int outputs, int groups, absl::string_view weights = "const") {
  return absl::StrCat("input %x : f32[1,", inputs, ",3,3] ", weights, " %w : f32[", outputs, ",",
                      inputs / groups, ",2,2]", weights == "const" ? " = nan" : "",
                      " %y = conv(%x, %w) {groups = ", groups, "} output %y");
}

TEST(MergeConvGroups, MergesNoMoreGroupsThanNeeded) {
  ExpectRewrite(MergeConvGroups, Conv(32, 64, 8), Conv(32, 64, 2));
  ExpectRewrite(MergeConvGroups, Conv(32, 64, 32), Conv(32, 64, 2));
  ExpectRewrite(
      MergeConvGroups, Conv(72, 72, 3),
      "input %x : f32[1,72,3,3] const %w : f32[72,72,2,2] = 0 %y = conv(%x, %w) output %y");
}

TEST(MergeConvGroups, LeavesWhatKernelsTake) {
  ExpectUnchanged(MergeConvGroups, Conv(3, 5, 1));
  ExpectUnchanged(MergeConvGroups, Conv(7, 7, 7));
  ExpectUnchanged(MergeConvGroups, Conv(32, 64, 2));
}

TEST(MergeConvGroups, SpreadsWeightsThatAreNotConstant) {
  const GraphPass passes[] = {{"merge", MergeConvGroups}};
  const ir::Graph graph = RunChecked(passes, Conv(6, 4, 2, "input"));
  EXPECT_EQ(ToString(graph[graph.body.nodes.back().inputs[1]].type), "f32[4,6,2,2]");
}

TEST(SplitReductions, KeepsF32BetweenRuns) {
  ExpectRewrite(SplitReductions, R"(
    input %x : f16[2,3,4,5]
    %y = reduce(%x, [0, 2, 3]) {kind = mean, keep_dims = 0}
    output %y)",
                R"(
    input %x : f16[2,3,4,5]
    %wide = elementwise(%x) {formula = <f32($0)>}
    %a = reduce(%wide, [2, 3]) {kind = mean}
    %b = reduce(%a, [0]) {kind = mean}
    %narrow = elementwise(%b) {formula = <f16($0)>}
    %y = reshape(%narrow, [3])
    output %y)");
}

TEST(SplitReductions, DividesAnIntegerMeanOnce) {
  const GraphPass passes[] = {{"split", SplitReductions}};
  const ir::Graph graph =
      RunChecked(passes, "input %x : i8[3,20,3] %y = reduce(%x, [0, 2]) {kind = mean} output %y");
  EXPECT_GT(graph.body.nodes.size(), 1);
}

TEST(SplitReductions, IgnoresAxesOfSizeOne) {
  ExpectUnchanged(SplitReductions, "input %x : f32[2,1,4] %y = reduce(%x, [0, 2]) output %y");
}

}  // namespace
}  // namespace kiln::lowering
