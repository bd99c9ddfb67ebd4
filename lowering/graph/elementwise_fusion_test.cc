#include "lowering/graph/elementwise_fusion.h"

#include <string>

#include "base/status_matchers.h"
#include "ir/ops/core_ops.h"
#include "lowering/graph/pass_testing.h"

namespace kiln::lowering {
namespace {

TEST(FuseElementwise, FusesADiamondAndItsScalars) {
  ExpectRewrite(FuseElementwise, R"(
    input %x : f32[4]
    const %k : f32[1] = 3
    %a = elementwise(%x, %k) {formula = <add($0, $1)>}
    %b = elementwise(%a) {formula = <sigmoid($0)>}
    %c = elementwise(%a, %b) {formula = <mul($0, $1)>}
    output %c)",
                R"(
    input %x : f32[4]
    %c = elementwise(%x) {formula = <mul(#0=add($0, 3), sigmoid(#0))>}
    output %c)");
}

TEST(FuseElementwise, KeepsAScalarThatRaisesTheRank) {
  ExpectUnchanged(FuseElementwise, R"(
    input %x : f32[4]
    const %k : f32[1,1] = 3
    %y = elementwise(%x, %k) {formula = <add($0, $1)>}
    output %y)");
}

TEST(FuseElementwise, RepeatsNoWork) {
  ExpectUnchanged(FuseElementwise, R"(
    input %x : f32[8,4]
    input %row : f32[4]
    %broadcast = elementwise(%row) {formula = <exp($0)>}
    %shared = elementwise(%x, %broadcast) {formula = <mul($0, $1)>}
    %y = elementwise(%shared) {formula = <neg($0)>}
    output %y
    output %shared)");
}

TEST(FuseElementwise, DropsOnlyCastsThatLoseNothing) {
  ExpectRewrite(FuseElementwise, R"(
    input %h : f16[4]
    input %f : f32[4]
    %wide = elementwise(%h) {formula = <f32($0)>}
    %same = elementwise(%wide) {formula = <f16($0)>}
    %narrow = elementwise(%f) {formula = <f16($0)>}
    %rounded = elementwise(%narrow) {formula = <f32($0)>}
    output %same
    output %rounded)",
                R"(
    input %h : f16[4]
    input %f : f32[4]
    %rounded = elementwise(%f) {formula = <f32(f16($0))>}
    output %h
    output %rounded)");
}

TEST(FuseElementwise, CapsInputsAndTerms) {
  std::string text = "input %v0 : f32[4]\n";
  for (int i = 1; i <= 100; ++i) {
    absl::StrAppend(&text, "input %x", i, " : f32[4] %v", i, " = elementwise(%v", i - 1, ", %x",
                    i <= 20 ? i : 1, ") {formula = <sin(add($0, $1))>}\n");
  }
  const GraphPass passes[] = {{"fuse", FuseElementwise}};
  const ir::Graph graph = RunChecked(passes, text + "output %v100");
  EXPECT_LE(graph.body.nodes.size(), 10);
  for (const ir::Node& node : graph.body.nodes) {
    EXPECT_LE(node.inputs.size(), 6);
    EXPECT_LE(SettingsOf<ir::ops::ElementwiseAttributes>(node).formula.terms.size(), 32);
  }
}

}  // namespace
}  // namespace kiln::lowering
