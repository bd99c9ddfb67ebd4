#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "base/status_matchers.h"
#include "ir/interpreter.h"
#include "ir/onnx/operator_testing.h"
#include "ir/onnx/test_model.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {
namespace {

using testing::ElementsAre;

// x is 1, 2, 3.
absl::StatusOr<Numbers> Evaluate(std::vector<OnnxNode> nodes, int64_t size = 3) {
  KILN_ASSIGN_OR_RETURN(const Graph graph, ImportModel(MakeModel({18,
                                                                  {{"x", {DType::kF32, {size}}}},
                                                                  {{"first", Index(0)},
                                                                   {"last", Index(-1)},
                                                                   {"nine", Floats(Numbers{9})},
                                                                   {"zero", Real(0)},
                                                                   {"far", Index(3)}},
                                                                  std::move(nodes)})));
  KILN_ASSIGN_OR_RETURN(const auto outputs, Interpret(graph, std::array{Floats({1, 2, 3})}));
  return outputs[0].ToDoubles();
}

OnnxAttribute Body(std::vector<OnnxInput> inputs, std::vector<OnnxNode> nodes,
                   std::vector<std::string> outputs) {
  return std::make_shared<const OnnxGraph>(OnnxGraph{
      .inputs = std::move(inputs), .nodes = std::move(nodes), .outputs = std::move(outputs)});
}

const OnnxNode kSplit = {"", "SplitToSequence", {"x"}, {"parts"}};
OnnxNode Join(const std::string& sequence) {
  return {"", "ConcatFromSequence", {sequence}, {"y"}, {{"axis", 0}}};
}

TEST(Sequences, AreEditedWhenCompiling) {
  EXPECT_THAT(Evaluate({kSplit,
                        {"", "SequenceInsert", {"parts", "nine", "last"}, {"more"}},
                        {"", "SequenceErase", {"more", "first"}, {"fewer"}},
                        Join("fewer")})
                  .value(),
              ElementsAre(2, 9, 3));
  EXPECT_THAT(Evaluate({{"", "SequenceEmpty", {}, {"none"}},
                        {"", "SequenceInsert", {"none", "x"}, {"one"}},
                        Join("one")})
                  .value(),
              ElementsAre(1, 2, 3));
  EXPECT_THAT(Evaluate({{"", "SequenceConstruct", {"x", "nine"}, {"two"}},
                        {"", "SequenceAt", {"two", "last"}, {"y"}}})
                  .value(),
              ElementsAre(9));
  EXPECT_THAT(Evaluate({kSplit, {"", "SequenceLength", {"parts"}, {"y"}}}).value(), ElementsAre(3));
}

TEST(Sequences, MapRunsItsBodyOnEachElement) {
  const OnnxAttribute body = Body({{"a"}, {"b"}}, {{"", "Mul", {"a", "b"}, {"c"}}}, {"c"});
  EXPECT_THAT(Evaluate({kSplit,
                        {"", "SequenceMap", {"parts", "nine"}, {"mapped"}, {{"body", body}}},
                        Join("mapped")})
                  .value(),
              ElementsAre(9, 18, 27));
}

TEST(Sequences, AreRefusedWhereARunWouldDecide) {
  EXPECT_THAT(Evaluate({kSplit, Join("parts")}, kUnknownDim), FailsWith("known when compiling"));
  EXPECT_THAT(Evaluate({{"", "SplitToSequence", {"x"}, {"y"}}}), FailsWith("sequence"));
  EXPECT_THAT(Evaluate({kSplit, {"", "SequenceAt", {"parts", "far"}, {"y"}}}), FailsWith("3"));
}

TEST(Optionals, HoldAValueOrNone) {
  const OnnxNode wrap = {"", "Optional", {"x"}, {"maybe"}};
  EXPECT_THAT(Evaluate({wrap, {"", "OptionalGetElement", {"maybe"}, {"y"}}}).value(),
              ElementsAre(1, 2, 3));
  EXPECT_THAT(Evaluate({wrap, {"", "OptionalHasElement", {"maybe"}, {"y"}}}).value(),
              ElementsAre(1));
  EXPECT_THAT(Evaluate({{"", "OptionalHasElement", {}, {"y"}}}).value(), ElementsAre(0));
}

TEST(Scan, CarriesItsStateInEitherDirection) {
  const OnnxAttribute body =
      Body({{"sum"}, {"item"}},
           {{"", "Add", {"sum", "item"}, {"next"}}, {"", "Neg", {"next"}, {"shown"}}},
           {"next", "shown"});
  for (const int64_t size : {int64_t{3}, kUnknownDim}) {
    OnnxNode scan = {
        "", "Scan", {"zero", "x"}, {"total", "y"}, {{"body", body}, {"num_scan_inputs", 1}}};
    EXPECT_THAT(Evaluate({scan}, size).value(), ElementsAre(-1, -3, -6));
    scan.attributes["scan_input_directions"] = Dims{1};
    EXPECT_THAT(Evaluate({scan}, size).value(), ElementsAre(-3, -5, -6));
  }
}

}  // namespace
}  // namespace kiln::ir
