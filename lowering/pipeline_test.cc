#include "lowering/pipeline.h"

#include <algorithm>

#include "base/status_matchers.h"
#include "ir/text.h"

namespace kiln::lowering {
namespace {

TEST(Pipeline, NamesThePassThatBrokeTheGraph) {
  KILN_ASSERT_OK_AND_ASSIGN(
      ir::Graph graph,
      ir::ParseGraph("input %x : f32[4] %y = softmax(%x) output %y", ir::OpRegistry()));
  const GraphPass drop_nodes{"drop_nodes",
                             [](ir::Graph& victim, const GraphOptions&) -> absl::StatusOr<bool> {
                               victim.body.nodes.clear();
                               return true;
                             }};
  EXPECT_THAT(RunGraphPass(drop_nodes, graph, {}), FailsWith("the pass drop_nodes broke the IR"));
}

TEST(Pipeline, RunsAPassInsideSubgraphs) {
  KILN_ASSERT_OK_AND_ASSIGN(ir::Graph graph, ir::ParseGraph(R"(
    input %x : f32[4] input %p : bool[]
    %y = if(%p) then { %same = reshape(%x, [4]) yield %same } else { yield %x }
    output %y)",
                                                            ir::OpRegistry()));
  KILN_ASSERT_OK(
      RunGraphPass(*std::ranges::find(GraphPasses(), "simplify", &GraphPass::name), graph, {}));
  EXPECT_THAT(graph.body.nodes.at(0).subgraphs.at(0).body.nodes, testing::IsEmpty());
}

}  // namespace
}  // namespace kiln::lowering
