#include "lowering/graph/passes.h"

#include <string>
#include <vector>

#include "base/status_matchers.h"
#include "lowering/graph/pass_testing.h"

namespace kiln::lowering {
namespace {

TEST(GraphPasses, LeaveAResidualBlockWithFewLaunches) {
  for (const Precision precision : AllOf<Precision>()) {
    const ir::Graph graph = RunChecked(GraphPassesFor(ir::KernelSource::kKiln, {}), R"(
      input %x : f32[1,8,5,5]
      const %w : f32[8,8,3,3] = nan
      const %scale : f32[8,1,1] = nan
      const %dense : f32[10,8] = nan
      const %bias : f32[10] = nan
      %conv = conv(%x, %w) {pads = [1, 1, 1, 1]}
      %norm = elementwise(%conv, %scale) {formula = <mul_add($0, $1, 0.5)>}
      %relu = elementwise(%norm) {formula = <max($0, 0)>}
      %add = elementwise(%relu, %x) {formula = <add($0, $1)>}
      %gate = elementwise(%add) {formula = <mul($0, sigmoid($0))>}
      %pool = reduce(%gate, [2, 3]) {kind = max, keep_dims = 0}
      %fc = matmul(%pool, %dense) {transpose_b = 1}
      %y = elementwise(%fc, %bias) {formula = <add($0, $1)>}
      output %y)",
                                       {precision});
    std::vector<std::string> names;
    for (const ir::Node& node : graph.body.nodes) {
      if (node.op->name != "relayout" && node.op->name != "reshape") names.push_back(node.name);
    }
    using Names = std::vector<std::string>;
    const Names without_casts = {"conv", "gate", "pool", "fc"};
    // The input may be a mask for the maximum, so the last matmul has a cast before it.
    const Names with_casts = {"conv", "conv", "gate", "pool", "fc", "fc"};
    EXPECT_EQ(names, precision == Precision::kKeep ? without_casts : with_casts);
  }
}

}  // namespace
}  // namespace kiln::lowering
