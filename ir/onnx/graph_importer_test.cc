// If and Loop.
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/status_matchers.h"
#include "ir/interpreter.h"
#include "ir/onnx/test_model.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {
namespace {

using testing::ElementsAre;

OnnxAttribute Subgraph(std::vector<OnnxNode> nodes, std::vector<std::string> outputs,
                       std::vector<OnnxInput> inputs = {}) {
  return std::make_shared<const OnnxGraph>(OnnxGraph{
      .inputs = std::move(inputs), .nodes = std::move(nodes), .outputs = std::move(outputs)});
}

OnnxNode If(const std::string& condition, const std::string& result, const OnnxNode& then_node,
            const OnnxNode& else_node) {
  return {"",
          "If",
          {condition},
          {result},
          {{"then_branch", Subgraph({then_node}, then_node.outputs)},
           {"else_branch", Subgraph({else_node}, else_node.outputs)}}};
}

absl::StatusOr<Graph> Import(std::vector<OnnxNode> nodes) {
  return ImportModel(MakeModel({16,
                                {{"x", {DType::kF32, {3}}}, {"p", {DType::kBool}}},
                                {{"yes", Tensor::FromInts(DType::kBool, {}, Dims{1})},
                                 {"two", Tensor::FromInts(DType::kI64, {1}, Dims{2})}},
                                std::move(nodes)}));
}

absl::StatusOr<std::vector<double>> Evaluate(const Graph& graph, bool p) {
  const std::array inputs = {Tensor::FromInts(DType::kF32, {3}, Dims{1, -2, 3}),
                             Tensor::FromInts(DType::kBool, {}, Dims{p})};
  KILN_ASSIGN_OR_RETURN(const std::vector<Tensor> outputs, Interpret(graph, inputs));
  return outputs[0].ToDoubles();
}

const OnnxNode kNeg = {"", "Neg", {"x"}, {"t"}};
const OnnxNode kImpossible = {"pair", "Reshape", {"x", "two"}, {"t"}};

TEST(OnnxIf, CapturesThroughTwoLevelsAValueThatIsDefinedLaterInTheFile) {
  KILN_ASSERT_OK_AND_ASSIGN(
      const Graph graph,
      Import({If("p", "y", If("p", "inner", {"", "Identity", {"late"}, {"t"}}, kNeg), kNeg),
              {"", "Abs", {"x"}, {"late"}}}));
  EXPECT_THAT(Evaluate(graph, true).value(), ElementsAre(1, 2, 3));
  EXPECT_THAT(Evaluate(graph, false).value(), ElementsAre(-1, 2, -3));
}

TEST(OnnxIf, BecomesItsBranchIfTheConditionIsKnown) {
  KILN_ASSERT_OK_AND_ASSIGN(const Graph graph, Import({If("yes", "unused", kNeg, kImpossible),
                                                       If("yes", "y", kNeg, kImpossible)}));
  ASSERT_EQ(graph.body.nodes.size(), 1);
  EXPECT_EQ(graph.body.nodes[0].op->name, "elementwise");
}

TEST(OnnxIf, ABranchThatCannotRunFailsOnlyWhenItIsTaken) {
  KILN_ASSERT_OK_AND_ASSIGN(const Graph graph, Import({If("p", "y", kImpossible, kNeg)}));
  EXPECT_THAT(Evaluate(graph, false).value(), ElementsAre(-1, 2, -3));
  EXPECT_THAT(Evaluate(graph, true), FailsWith("node \"pair\" (Reshape): cannot reshape"));
  EXPECT_THAT(Import({If("p", "y", kImpossible, kImpossible)}), FailsWith("cannot reshape"));
}

TEST(OnnxIf, NestsUpToTheLimit) {
  OnnxNode node = kNeg;
  for (int depth = 1; depth < kMaxSubgraphDepth; ++depth) node = If("p", "t", node, kNeg);
  KILN_EXPECT_OK(Import({If("p", "y", node, kNeg)}));
  EXPECT_THAT(Import({If("p", "y", If("p", "t", node, kNeg), kNeg)}),
              FailsWith("nest over 64 deep"));
}

TEST(OnnxLoop, DoesNotFoldTheShapeOfACarriedValueThatGrows) {
  const OnnxAttribute body =
      Subgraph({{"", "Concat", {"now", "x"}, {"next"}, {{"axis", int64_t{0}}}},
                {"", "Size", {"now"}, {"size"}}},
               {"go", "next", "size"}, {{"i"}, {"go"}, {"now"}});
  KILN_ASSERT_OK_AND_ASSIGN(
      const Graph graph,
      Import({{"", "Loop", {"two", "p", "x"}, {"last", "y"}, {{"body", body}}}}));
  EXPECT_THAT(Evaluate(graph, true).value(), ElementsAre(3, 6));
  EXPECT_THAT(Evaluate(graph, false).value(), testing::IsEmpty());
}

}  // namespace
}  // namespace kiln::ir
