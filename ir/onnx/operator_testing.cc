#include "ir/onnx/operator_testing.h"

#include <algorithm>
#include <utility>

#include "base/status_matchers.h"
#include "ir/interpreter.h"
#include "ir/onnx/test_model.h"
#include "ir/verifier.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {
namespace {

void ExpectResult(const Case& test, bool open_shape) {
  SCOPED_TRACE(test.type + (open_shape ? " with an open shape" : ""));
  OnnxGraph source{test.opset, {{"x", test.inputs[0].type()}}};
  if (open_shape) std::ranges::fill(source.inputs[0].type.shape, kUnknownDim);
  OnnxNode& node =
      source.nodes.emplace_back(OnnxNode{"", test.type, {"x"}, test.outputs, test.attributes});
  for (size_t i = 1; i < test.inputs.size(); ++i) {
    const bool absent = test.inputs[i].type() == Absent().type();
    node.inputs.push_back(absent ? "" : absl::StrCat(i));
    if (!absent) source.initializers.emplace(node.inputs.back(), test.inputs[i]);
  }
  KILN_ASSERT_OK_AND_ASSIGN(const Graph graph, ImportModel(MakeModel(source)));
  KILN_ASSERT_OK(Verify(graph));
  EXPECT_TRUE(open_shape || !test.has_static_shape ||
              graph[graph.body.outputs[0]].type.is_static());
  KILN_ASSERT_OK_AND_ASSIGN(const auto outputs, Interpret(graph, {test.inputs.data(), 1}));
  EXPECT_EQ(ToString(outputs[0].type()), ToString(test.expected.type()));
  EXPECT_THAT(outputs[0].ToDoubles(),
              testing::Pointwise(testing::DoubleNear(1e-5), test.expected.ToDoubles()));
}

}  // namespace

Tensor Floats(Dims shape, const Numbers& values) {
  return Tensor::FromDoubles(DType::kF32, std::move(shape), values);
}
Tensor Floats(const Numbers& values) { return Floats({std::ssize(values)}, values); }
Tensor List(const Dims& values) {
  return Tensor::FromInts(DType::kI64, {std::ssize(values)}, values);
}

Tensor Of(DType type, const Dims& shape, const Numbers& values) {
  return Tensor::FromDoubles(type, shape, values);
}
Tensor Bools(const Numbers& values) { return Of(DType::kBool, {std::ssize(values)}, values); }
Tensor Real(double value) { return Floats({}, {value}); }
Tensor Index(double value) { return Of(DType::kI64, {}, {value}); }
Tensor Absent() { return Of(DType::kBool, {0, 0, 0}, {}); }

void ExpectResults(const std::vector<Case>& cases) {
  for (const Case& test : cases) {
    ExpectResult(test, false);
    if (test.takes_open_shape) ExpectResult(test, true);
  }
}

}  // namespace kiln::ir
