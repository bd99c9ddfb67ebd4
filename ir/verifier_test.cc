#include "ir/verifier.h"

#include <utility>

#include "base/status_matchers.h"
#include "ir/builder.h"
#include "ir/ops/core_ops.h"

namespace kiln::ir {
namespace {

class VerifierTest : public testing::Test {
 protected:
  VerifierTest() {
    graph_.body.inputs = {graph_.AddValue("x", {DType::kF32, {1, 2, 3, 4}})};
    GraphBuilder builder(graph_, Folding::kNever);
    builder.set_node_name("there");
    const ValueId blocked =
        builder.Add(ops::kRelayout, graph_.body.inputs, ops::RelayoutAttributes{Format::kNC1HWC0});
    builder.set_node_name("back");
    graph_.body.outputs = {builder.Add(ops::kRelayout, {blocked})};
    graph_.output_names = {"y"};
  }

  Graph graph_;
};

TEST_F(VerifierTest, AcceptsWhatTheBuilderMakes) { KILN_EXPECT_OK(Verify(graph_)); }

TEST_F(VerifierTest, RefusesAUseBeforeItsDefinition) {
  std::swap(graph_.body.nodes[0], graph_.body.nodes[1]);
  EXPECT_THAT(Verify(graph_),
              FailsWith("node \"back\" (relayout): \"x\" is used before it is defined"));
}

TEST_F(VerifierTest, RefusesASecondDefinition) {
  graph_.body.nodes.push_back(graph_.body.nodes[0]);
  EXPECT_THAT(Verify(graph_), FailsWith("is defined twice"));
}

TEST_F(VerifierTest, RefusesAStaleType) {
  graph_[graph_.body.outputs[0]].type.dtype = DType::kF16;
  EXPECT_THAT(Verify(graph_), FailsWith("has type f16[1,2,3,4], but the op gives f32[1,2,3,4]"));
}

TEST_F(VerifierTest, RefusesAnUnknownValue) {
  graph_.body.nodes[0].inputs = {ValueId{99}};
  EXPECT_THAT(Verify(graph_), FailsWith("there is no value 99"));
}

TEST_F(VerifierTest, RefusesABlockedOutput) {
  graph_.body.outputs = graph_.body.nodes[0].outputs;
  EXPECT_THAT(Verify(graph_), FailsWith("must be in format nd"));
}

}  // namespace
}  // namespace kiln::ir
