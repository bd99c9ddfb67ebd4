#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "base/status_matchers.h"
#include "ir/interpreter.h"
#include "ir/onnx/operator_testing.h"
#include "ir/onnx/test_model.h"
#include "ir/verifier.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {
namespace {

// The result of one node, all of whose inputs are the model's.
std::vector<double> ResultOf(const std::string& type, const std::vector<Tensor>& inputs,
                             const decltype(OnnxNode::attributes)& attributes = {},
                             int64_t opset = 21) {
  OnnxGraph source{opset};
  OnnxNode& node = source.nodes.emplace_back(OnnxNode{"", type, {}, {"y"}, attributes});
  for (const Tensor& input : inputs) {
    node.inputs.push_back(absl::StrCat("x", source.inputs.size()));
    source.inputs.push_back({node.inputs.back(), input.type()});
  }
  return Interpret(ImportModel(MakeModel(source)).value(), inputs).value()[0].ToDoubles();
}

TEST(OnnxOperators, Products) {
  ExpectResults({
      {"ConvTranspose",
       {Floats({1, 1, 2}, {1, 10}), Floats({1, 1, 3}, {1, 2, 3})},
       {{"strides", Dims{2}}},
       Floats({1, 1, 5}, {1, 2, 13, 20, 30})},
      {"Einsum",
       {Floats({2, 2}, {1, 2, 3, 4}), Floats({1, 10})},
       {{"equation", std::string("ij,i->j")}},
       Floats({31, 42})},
  });
}

TEST(OnnxOperators, Indexing) {
  const Tensor x = Floats({2, 3}, {1, 5, 3, 6, 2, 4});
  const auto indices = [](const Dims& shape, const Dims& values) {
    return Tensor::FromInts(DType::kI64, shape, values);
  };
  ExpectResults({
      {"GatherElements",
       {x, indices({2, 1}, {-1, 0})},
       {{"axis", int64_t{1}}},
       Floats({2, 1}, {3, 6})},
      {"GatherND", {x, indices({2, 2}, {1, 1, 0, -2})}, {}, Floats({2, 5})},
      {"ScatterND",
       {x, indices({2, 2}, {1, 1, 1, 1}), Floats({10, 20})},
       {{"reduction", std::string("add")}},
       Floats({2, 3}, {1, 5, 3, 6, 32, 4})},
      {"TopK", {x, List({2})}, {}, indices({2, 2}, {1, 2, 0, 2}), 21, {"values", "y"}},
      {"ArgMin", {x}, {{"keepdims", int64_t{0}}}, List({0, 1, 0})},
      {"CumSum", {x, List({1})}, {{"reverse", int64_t{1}}}, Floats({2, 3}, {9, 8, 3, 12, 6, 4})},
      {"Trilu", {x}, {{"upper", int64_t{0}}}, Floats({2, 3}, {1, 0, 0, 6, 2, 0})},
  });
}

TEST(OnnxOperators, RecurrentLayersCarryTheirState) {
  const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
  const Numbers steps = {0.5, -1, 2};
  Numbers lstm;
  Numbers gru;
  double h = 0;
  double c = 0;
  double g = 0;
  for (const double x : steps) {
    c = sigmoid(3 * x - h) * c + sigmoid(x + h) * std::tanh(4 * x + 2 * h);
    lstm.push_back(h = sigmoid(2 * x + 0.5 * h) * std::tanh(c));
    const double keep = sigmoid(x + g);
    gru.push_back(g = keep * g + (1 - keep) * std::tanh(3 * x - sigmoid(2 * x + 0.5 * g) * g));
  }
  const Tensor x = Floats({3, 1, 1}, steps);
  ExpectResults({
      {"LSTM",
       {x, Floats({1, 4, 1}, {1, 2, 3, 4}), Floats({1, 4, 1}, {1, 0.5, -1, 2})},
       {{"hidden_size", int64_t{1}}},
       Floats({3, 1, 1, 1}, lstm)},
      {"GRU",
       {x, Floats({1, 3, 1}, {1, 2, 3}), Floats({1, 3, 1}, {1, 0.5, -1})},
       {{"hidden_size", int64_t{1}}},
       Floats({3, 1, 1, 1}, gru)},
  });
}

TEST(OnnxOperators, HyperbolicFunctionsKeepTheirDigitsAtBothEnds) {
  const auto expect = [](const std::string& type, double (*exact)(double), const Numbers& inputs) {
    const Tensor x = Floats(inputs);
    OnnxGraph source{21, {{"x", x.type()}}};
    source.nodes.push_back({"", type, {"x"}, {"y"}});
    const Numbers results =
        Interpret(ImportModel(MakeModel(source)).value(), {&x, 1}).value()[0].ToDoubles();
    for (size_t i = 0; const double input : x.ToDoubles()) {
      EXPECT_NEAR(results[i++] / exact(input), 1, 1e-5) << type << " of " << input;
    }
  };
  expect("Sinh", sinh, {1e-8, -1e-3, 2, -89});
  expect("Cosh", cosh, {0, -2, 89});
  expect("Asinh", asinh, {1e-8, -0.039, 0.041, 5, -1e20});
  expect("Atanh", atanh, {1e-8, -0.039, 0.041, 0.9});
}

TEST(OnnxOperators, Elementwise) {
  const Tensor x = Floats({-2, 3});
  const auto gelu = [](double v) {
    return v / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (v + 0.044715 * v * v * v)));
  };
  ExpectResults({
      {"LeakyRelu", {x}, {{"alpha", 0.5}}, Floats({-1, 3})},
      {"Clip", {x}, {{"max", 1.0}}, Floats({-2, 1}), 9},
      {"Gelu", {x}, {{"approximate", "tanh"}}, Floats({gelu(-2), gelu(3)})},
      {"Softplus", {Floats({-200, 200})}, {}, Floats({0, 200})},
      {"Mod", {List({-7, 7, -6}), List({3, -3, 3})}, {}, List({2, -2, 0})},
      {"Pow", {List({4, 9}), Floats({0.5})}, {}, List({2, 3})},
      {"Mean", {x, Floats({2}), Floats({3})}, {}, Floats({1, 8.0 / 3})},
  });
}

TEST(OnnxOperators, Layers) {
  const Tensor line = Floats({1, 1, 4}, {1, 2, 3, 4});
  ExpectResults({
      {"Conv",
       {line, Floats({1, 1, 2}, {1, 10}), Floats({0.5})},
       {{"strides", Dims{2}}, {"pads", Dims{1, 0}}},
       Floats({1, 1, 2}, {10.5, 32.5})},
      {"MaxPool",
       {line},
       {{"kernel_shape", Dims{2}}, {"auto_pad", "SAME_UPPER"}},
       Floats({1, 1, 4}, {2, 3, 4, 4})},
      {"AveragePool",
       {Floats({1, 1, 2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8})},
       {{"kernel_shape", Dims{2, 1, 2}}},
       Floats({1, 1, 1, 2, 1}, {3.5, 5.5})},
      {"MatMul", {line, Floats({1, 0, 0, 1})}, {}, Floats({1, 1}, {5})},
      {"Gemm",
       {Floats({2, 1}, {1, 2}), Floats({2, 1}, {3, 4}), Floats({1})},
       {{"transA", 1}, {"alpha", 2.0}, {"beta", 3.0}},
       Floats({1, 1}, {25})},
      {"LRN",
       {Floats({1, 2, 1}, {1, 2})},
       {{"size", 2}, {"alpha", 2.0}, {"beta", 1.0}},
       Floats({1, 2, 1}, {1.0 / 6, 0.4})},
  });
}

TEST(OnnxOperators, ReductionsAndNorms) {
  const Tensor x = Floats({1, 2, 2}, {1, 3, 4, 8});
  const Tensor zeros = Floats({1, 2, 2}, {0, 0, 0, 0});
  const Tensor scale = Floats({1, 10});
  const Tensor shift = Floats({0, 1});
  ExpectResults({
      {"Softmax", {zeros}, {}, Floats({1, 2, 2}, Numbers(4, 0.25)), 11},
      {"Softmax", {zeros}, {{"axis", 1}}, Floats({1, 2, 2}, Numbers(4, 0.5))},
      {"ReduceSum", {x, List({})}, {{"keepdims", 0}}, Floats({}, {16})},
      {"ReduceSum", {x, List({})}, {{"noop_with_empty_axes", 1}}, x},
      {"ReduceL2", {Floats({3, 4})}, {{"axes", Dims{-1}}}, Floats({5}), 13},
      {"ReduceLogSumExp", {Floats({100, -HUGE_VAL})}, {}, Floats({100})},
      {"BatchNormalization",
       {x, scale, shift, Floats({1, 4}), Floats({4, 16})},
       {{"epsilon", 0.0}},
       Floats({1, 2, 2}, {0, 1, 1, 11})},
      {"InstanceNormalization",
       {x, scale, shift},
       {{"epsilon", 0.0}},
       Floats({1, 2, 2}, {-1, 1, -9, 11})},
      {"GroupNormalization",
       {x, scale, shift},
       {{"epsilon", 0.0}, {"num_groups", 2}},
       Floats({1, 2, 2}, {-1, 1, -9, 11})},
      {"LayerNormalization",
       {x, scale, shift},
       {{"epsilon", 0.0}},
       Floats({1, 2, 2}, {-1, 11, -1, 11})},
  });
}

TEST(OnnxOperators, Resize) {
  const Tensor x = Floats({0, 4});
  const Tensor ramp = Floats({0, 1, 2, 3});
  const Tensor none = Floats({});
  const std::string transform = "coordinate_transformation_mode";
  ExpectResults({
      {"Upsample", {x}, {{"scales", Numbers{2}}}, Floats({0, 0, 4, 4}), 7},
      {"Resize", {x, Floats({2})}, {{"mode", "linear"}}, Floats({0, 2, 4, 4}), 10},
      {"Resize", {x, none, Floats({2})}, {{"mode", "linear"}}, Floats({0, 1, 3, 4})},
      {"Resize",
       {x, none, none, List({5})},
       {{"mode", "linear"}, {transform, "align_corners"}},
       Floats({0, 1, 2, 3, 4})},
      {"Resize",
       {ramp, none, Floats({0.5})},
       {{"nearest_mode", "round_prefer_ceil"}},
       Floats({1, 3})},
      {"Resize",
       {ramp, none, Floats({0.5})},
       {{"mode", "linear"}, {"antialias", 1}},
       Floats({0.625, 2.375})},
      {"Resize", {ramp, none, Floats({0.5})}, {{"mode", "cubic"}}, Floats({0.40625, 2.59375})},
      {"Resize",
       {x, Floats({0.5, 1.5}), none, List({3})},
       {{"mode", "linear"}, {transform, "tf_crop_and_resize"}, {"extrapolation_value", 9.0}},
       Floats({2, 4, 9})},
  });
}

TEST(OnnxOperators, ResizeBreaksTiesAndAlignsCornersAsSpecified) {
  Numbers positions(20);
  std::iota(positions.begin(), positions.end(), 0);
  const Tensor ramp = Floats(positions);
  const Tensor none = Floats({});
  ExpectResults({
      {"Resize",
       {ramp, none, none, List({6})},
       {{"nearest_mode", "round_prefer_ceil"}},
       Floats({1, 5, 8, 11, 15, 18})},
      {"Resize", {ramp, none, none, List({6})}, {}, Floats({1, 4, 8, 11, 14, 18})},
      {"Resize",
       {Floats({0, 1, 2, 3, 4}), none, Floats({0.5})},
       {{"mode", "linear"}, {"coordinate_transformation_mode", "align_corners"}},
       Floats({0, 4})},
  });
  // Before opset 11 the scale decides the rounding, also if only a run gives it.
  EXPECT_THAT(ResultOf("Resize", {Floats({0, 1, 2, 3, 4}), Floats({0.6})}, {}, 10),
              testing::ElementsAre(0, 2, 4));
}

TEST(OnnxOperators, KeepTheFarEndsOfTheirTypes) {
  using testing::DoubleNear;
  using testing::ElementsAre;
  const auto ints = [](DType type, const Dims& shape, const Dims& values) {
    return Tensor::FromInts(type, shape, values);
  };
  EXPECT_THAT(
      ResultOf("Softplus", {Floats({-14, -75})}),
      ElementsAre(DoubleNear(std::log1p(std::exp(-14)), 1e-12), DoubleNear(std::exp(-75), 1e-38)));
  EXPECT_THAT(ResultOf("Pow", {List({3, 11}), Floats({20, 9})}),
              ElementsAre(3486784401, 2357947691));
  EXPECT_THAT(ResultOf("Pow", {Floats({-1}), List({16777217})}), ElementsAre(-1));
  EXPECT_THAT(
      ResultOf("Shrink", {ints(DType::kI32, {3}, {-12, 1, 3})}, {{"bias", 1.5}, {"lambd", 2.0}}),
      ElementsAre(-10, 0, 1));
  EXPECT_THAT(ResultOf("Shrink", {Floats({-0.5, 0.5})}, {{"bias", 1.0}, {"lambd", -2.0}}),
              ElementsAre(0.5, 1.5));
  EXPECT_THAT(
      ResultOf("Gemm", {ints(DType::kI32, {1, 2}, {2, 4}), ints(DType::kI32, {2, 1}, {2, 2})},
               {{"alpha", 0.5}}),
      ElementsAre(6));
  EXPECT_THAT(
      ResultOf("Gemm", {ints(DType::kF16, {1, 1}, {1024}), ints(DType::kF16, {1, 1}, {1024})},
               {{"alpha", 0x1p-10}}),
      ElementsAre(1024));
  EXPECT_THAT(ResultOf("Gemm", {Floats({1, 2}), Floats({2, 1}, {3, 4})}, {}, 29), ElementsAre(11));
  const Tensor tiny = Tensor::FromDoubles(DType::kF64, {2}, Numbers{3e-100, 4e-100});
  EXPECT_THAT(ResultOf("ReduceL2", {tiny}), ElementsAre(DoubleNear(5e-100, 1e-114)));
}

TEST(OnnxOperators, ABoxOfNegativeSizeOverlapsNothing) {
  EXPECT_THAT(ResultOf("NonMaxSuppression",
                       {Floats({1, 2, 4}, {5, 5, 4, 4, 5, 5, -4, -4}),
                        Floats({1, 1, 2}, {0.9, 0.8}), List({5}), Floats({0.5})},
                       {{"center_point_box", int64_t{1}}}),
              testing::ElementsAre(0, 0, 0, 0, 0, 1));
}

TEST(OnnxOperators, ConvTransposeTakesAnInfinityOnlyWhereItReaches) {
  const auto expect = [](const Numbers& x, const Numbers& w, int64_t stride, int64_t dilation) {
    Numbers expected((x.size() - 1) * stride + (w.size() - 1) * dilation + 1);
    for (size_t i = 0; i < x.size(); ++i) {
      for (size_t k = 0; k < w.size(); ++k) expected[i * stride + k * dilation] += x[i] * w[k];
    }
    ExpectResults({{"ConvTranspose",
                    {Floats({1, 1, std::ssize(x)}, x), Floats({1, 1, std::ssize(w)}, w)},
                    {{"strides", Dims{stride}}, {"dilations", Dims{dilation}}},
                    Floats({1, 1, std::ssize(expected)}, expected)}});
  };
  for (int64_t i = 0; i < 24; ++i) {
    expect({1, HUGE_VAL, 3, 4}, {1, 2, 3, 4, 5}, 1 + i % 6, 1 + i / 6);
    expect({1, 2, 3, 4}, {1, 2, 3, HUGE_VAL, 5}, 1 + i % 6, 1 + i / 6);
  }
  ExpectResults({{"ConvTranspose",
                  {Floats({1, 0, 2}, {}), Floats({0, 1, 2}, {}), Floats({7})},
                  {},
                  Floats({1, 1, 3}, {7, 7, 7})}});
}

TEST(OnnxOperators, AShapeFixedToBatchOneServesNoOtherBatch) {
  for (const Dims& target : {Dims{1, -1, 3}, Dims{2, -1}}) {
    OnnxGraph source{21, {{"x", {DType::kF32, {1, 2, 3}}}}};
    source.initializers.emplace("shape", List(target));
    source.nodes.push_back({"fold", "Reshape", {"x", "shape"}, {"y"}});
    const auto opened = [&](int64_t batch) {
      return ImportModel(MakeModel(source), {.input_types = {{"x", {DType::kF32, {batch, 2, 3}}}}});
    };
    EXPECT_THAT(opened(3).status(), FailsWith("node \"fold\" (Reshape): the shape"));
    KILN_ASSERT_OK_AND_ASSIGN(const Graph graph, opened(kUnknownDim));
    KILN_ASSERT_OK(Verify(graph));
    KILN_EXPECT_OK(Interpret(graph, std::vector{Floats({1, 2, 3}, Numbers(6))}).status());
    EXPECT_THAT(Interpret(graph, std::vector{Floats({3, 2, 3}, Numbers(18))}).status(),
                FailsWith("is fixed to batch 1"));
  }
}

TEST(OnnxOperators, AShapeThatKeepsSamplesApartServesAnyBatch) {
  for (const Dims& target : {Dims{5, -1, 4}, Dims{5, 0, 2, -1}, Dims{1, 5, -1, 4}}) {
    for (const int64_t batch : {int64_t{3}, kUnknownDim}) {
      OnnxGraph source{21, {{"x", {DType::kF32, {1, 5, 4}}}}};
      source.initializers.emplace("shape", List(target));
      source.nodes.push_back({"", "Transpose", {"x"}, {"steps"}, {{"perm", Dims{1, 0, 2}}}});
      source.nodes.push_back({"", "Reshape", {"steps", "shape"}, {"y"}});
      KILN_ASSERT_OK_AND_ASSIGN(
          const Graph graph,
          ImportModel(MakeModel(source), {.input_types = {{"x", {DType::kF32, {batch, 5, 4}}}}}));
      KILN_EXPECT_OK(Interpret(graph, std::vector{Floats({3, 5, 4}, Numbers(60))}).status());
    }
  }
}

TEST(OnnxOperators, NothingWorksAlongAnOpenedBatch) {
  const auto import = [](int64_t axis, int64_t batch) {
    OnnxGraph source{21, {{"x", {DType::kF32, {1, 2, 3}}}}};
    source.initializers.emplace("shape", List({-1, 3}));
    source.nodes.push_back({"tokens", "Reshape", {"x", "shape"}, {"t"}});
    source.initializers.emplace("scale", Floats({1, 2, 3}));
    source.nodes.push_back({"norm", "LayerNormalization", {"t", "scale"}, {"n"}});
    source.nodes.push_back({"turn", "Transpose", {"n"}, {"u"}});
    source.nodes.push_back({"weigh", "Softmax", {"u"}, {"y"}, {{"axis", axis}}});
    return ImportModel(MakeModel(source), {.input_types = {{"x", {DType::kF32, {batch, 2, 3}}}}});
  };
  KILN_EXPECT_OK(import(0, 3).status());
  EXPECT_THAT(import(1, 3).status(), FailsWith("node \"weigh\" (Softmax): the model is fixed"));
  KILN_ASSERT_OK_AND_ASSIGN(const Graph graph, import(1, kUnknownDim));
  KILN_EXPECT_OK(Interpret(graph, std::vector{Floats({1, 2, 3}, Numbers(6))}).status());
  EXPECT_THAT(Interpret(graph, std::vector{Floats({3, 2, 3}, Numbers(18))}).status(),
              FailsWith("would mix its samples"));
}

TEST(OnnxOperators, ShrinkKeepsAllDigitsOfAnInteger) {
  constexpr int64_t kLarge = (int64_t{1} << 60) + 3;
  ExpectResults({{"Shrink",
                  {List({kLarge, -kLarge, 0})},
                  {{"bias", 1.0}},
                  List({kLarge - 1, 1 - kLarge, 0})}});
}

TEST(OnnxOperators, Rearranging) {
  const Tensor x = Floats({2, 2}, {1, 2, 3, 4});
  const Numbers eight = {0, 1, 2, 3, 4, 5, 6, 7};
  const Tensor interleaved = Floats({1, 2, 2, 2}, {0, 2, 4, 6, 1, 3, 5, 7});
  ExpectResults({
      {"Flatten", {x}, {{"axis", 2}}, Floats({4, 1}, {1, 2, 3, 4})},
      {"Unsqueeze", {Floats({}), List({-1, 0})}, {}, Floats({1, 0, 1}, {})},
      {"Squeeze", {Floats({1, 2, 1}, {1, 2})}, {{"axes", Dims{-1}}}, Floats({1, 2}, {1, 2}), 11},
      {"Slice", {x}, {{"starts", Dims{1}}, {"ends", Dims{9}}}, Floats({1, 2}, {3, 4}), 9},
      {"Split", {Floats({1, 2, 3, 4, 5})}, {{"num_outputs", 2}}, Floats({4, 5}), 18, {"a", "y"}},
      {"Pad", {x, List({1, 0}), Floats({9}), List({-1})}, {}, Floats({2, 3}, {9, 1, 2, 9, 3, 4})},
      {"Tile", {x, List({1, 2})}, {}, Floats({2, 4}, {1, 2, 1, 2, 3, 4, 3, 4})},
      {"DepthToSpace", {Floats({1, 8, 1, 1}, eight)}, {{"blocksize", 2}}, interleaved},
      {"DepthToSpace",
       {Floats({1, 8, 1, 1}, eight)},
       {{"blocksize", 2}, {"mode", "CRD"}},
       Floats({1, 2, 2, 2}, eight)},
      {"SpaceToDepth", {interleaved}, {{"blocksize", 2}}, Floats({1, 8, 1, 1}, eight)},
      {"Shape", {x}, {{"start", -1}}, List({2})},
  });
}

}  // namespace
}  // namespace kiln::ir
