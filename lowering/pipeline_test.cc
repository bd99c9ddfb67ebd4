#include "lowering/pipeline.h"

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

TEST(Pipeline, NamesOpenDimensionsAndSaysHowToFixThem) {
  KILN_ASSERT_OK_AND_ASSIGN(
      const ir::Graph graph,
      ir::ParseGraph("input %x : f32[?,4] input %y : f32[2] output %x", ir::OpRegistry()));
  EXPECT_THAT(Compile(graph, {}),
              FailsWith("\"x\" is f32[?,4]; fix them with --input_shape=\"x:N,4\""));
}

}  // namespace
}  // namespace kiln::lowering
