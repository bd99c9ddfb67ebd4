// One plain case for each ONNX operator, with a result that follows from its definition.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <set>
#include <string>
#include <vector>

#include "base/status_matchers.h"
#include "ir/interpreter.h"
#include "ir/onnx/operator_cases.h"
#include "ir/onnx/operator_testing.h"
#include "ir/onnx/operators.h"
#include "ir/onnx/test_model.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {
namespace {

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

Cases FunctionsOfOneNumber() {
  struct Function {
    const char* type;
    double (*at)(double x);
    Numbers inputs = {-2.5, -0.75, 0, 0.5, 1.5};
  };
  const Numbers positive = {0.25, 1, 3};
  const std::vector<Function> functions = {
      {"Abs", [](double x) { return std::abs(x); }},
      {"Acos", [](double x) { return std::acos(x); }, {-1, -0.5, 0, 0.75, 1}},
      {"Asin", [](double x) { return std::asin(x); }, {-1, -0.5, 0, 0.75, 1}},
      {"Atan", [](double x) { return std::atan(x); }},
      {"Expm1", [](double x) { return std::expm1(x); }},
      {"Log1p", [](double x) { return std::log1p(x); }, positive},
      {"Acosh", [](double x) { return std::acosh(x); }, {1, 2, 9}},
      {"Asinh", [](double x) { return std::asinh(x); }},
      {"Atanh", [](double x) { return std::atanh(x); }, {-0.5, 0, 0.75}},
      {"Ceil", [](double x) { return std::ceil(x); }},
      {"Celu", [](double x) { return x > 0 ? x : std::expm1(x); }},
      {"Cos", [](double x) { return std::cos(x); }},
      {"Cosh", [](double x) { return std::cosh(x); }},
      {"Dropout", [](double x) { return x; }},
      {"Elu", [](double x) { return x > 0 ? x : std::expm1(x); }},
      {"Erf", [](double x) { return std::erf(x); }},
      {"Exp", [](double x) { return std::exp(x); }},
      {"Floor", [](double x) { return std::floor(x); }},
      {"Gelu", [](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }},
      {"HardSigmoid", [](double x) { return std::clamp(x / 5 + 0.5, 0.0, 1.0); }, {-3, 1, 4}},
      {"HardSwish", [](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); }, {-4, 1, 4}},
      {"Identity", [](double x) { return x; }},
      {"LeakyRelu", [](double x) { return x > 0 ? x : x / 100; }},
      {"Log", [](double x) { return std::log(x); }, positive},
      {"Mish", [](double x) { return x * std::tanh(std::log1p(std::exp(x))); }},
      {"Neg", [](double x) { return -x; }},
      {"Reciprocal", [](double x) { return 1 / x; }, positive},
      {"Relu", [](double x) { return std::max(x, 0.0); }},
      {"Round", [](double x) { return std::nearbyint(x); }},
      {"Selu", [](double x) { return 1.050701 * (x > 0 ? x : 1.673263 * std::expm1(x)); }},
      {"Shrink", [](double x) { return std::abs(x) > 0.5 ? x : 0; }},
      {"Sigmoid", Logistic},
      {"Sign", [](double x) { return x == 0 ? 0 : std::copysign(1.0, x); }},
      {"Sin", [](double x) { return std::sin(x); }},
      {"Sinh", [](double x) { return std::sinh(x); }},
      {"Softplus", [](double x) { return std::log1p(std::exp(x)); }},
      {"Softsign", [](double x) { return x / (1 + std::abs(x)); }},
      {"Sqrt", [](double x) { return std::sqrt(x); }, positive},
      {"Swish", [](double x) { return x * Logistic(x); }},
      {"Tan", [](double x) { return std::tan(x); }, {-1, 0, 2}},
      {"Tanh", [](double x) { return std::tanh(x); }},
      {"ThresholdedRelu", [](double x) { return x > 1 ? x : 0; }},
  };
  Cases cases;
  for (const Function& function : functions) {
    Numbers results = function.inputs;
    std::ranges::transform(results, results.begin(), function.at);
    cases.push_back({function.type, {Floats(function.inputs)}, {}, Floats(results), 24});
  }
  return cases;
}

Cases Arithmetic() {
  const Tensor a = Floats({-3, 2, 5});
  const Tensor b = Floats({2, 2, -1});
  const Tensor p = Bools({0, 0, 1, 1});
  const Tensor q = Bools({0, 1, 0, 1});
  const Tensor odd = Floats({1, -HUGE_VAL, std::nan("")});
  return {
      {"Add", {a, b}, {}, Floats({-1, 4, 4})},
      {"Sub", {a, b}, {}, Floats({-5, 0, 6})},
      {"Mul", {a, b}, {}, Floats({-6, 4, -5})},
      {"Div", {a, b}, {}, Floats({-1.5, 1, -5})},
      {"Pow", {a, b}, {}, Floats({9, 4, 0.2})},
      {"Mod", {List({-7, 7}), List({3, -3})}, {}, List({2, -2})},
      {"Max", {a, b, Real(3)}, {}, Floats({3, 3, 5})},
      {"Min", {a, b}, {}, Floats({-3, 2, -1})},
      {"Sum", {a, b, b}, {}, Floats({1, 6, 3})},
      {"Mean", {a, b}, {}, Floats({-0.5, 2, 2})},
      {"PRelu", {a, b}, {}, Floats({-6, 2, 5})},
      {"Clip", {a, Real(-1), Real(4)}, {}, Floats({-1, 2, 4})},
      {"Equal", {a, b}, {}, Bools({0, 1, 0})},
      {"Less", {a, b}, {}, Bools({1, 0, 0})},
      {"LessOrEqual", {a, b}, {}, Bools({1, 1, 0})},
      {"Greater", {a, b}, {}, Bools({0, 0, 1})},
      {"GreaterOrEqual", {a, b}, {}, Bools({0, 1, 1})},
      {"And", {p, q}, {}, Bools({0, 0, 0, 1})},
      {"Or", {p, q}, {}, Bools({0, 1, 1, 1})},
      {"Xor", {p, q}, {}, Bools({0, 1, 1, 0})},
      {"Not", {p}, {}, Bools({1, 1, 0, 0})},
      {"Where", {Bools({1, 0, 0}), a, b}, {}, Floats({-3, 2, -1})},
      {"IsInf", {odd}, {}, Bools({0, 1, 0})},
      {"IsNaN", {odd}, {}, Bools({0, 0, 1})},
      {"Cast", {Floats({-1.75, 2.5})}, {{"to", 7}}, List({-1, 2})},
      {"CastLike", {List({-1, 2}), a}, {}, Floats({-1, 2})},
  };
}

Cases Reductions() {
  const Tensor x = Floats({2, 2}, {3, -4, 1, 2});
  const auto rows = [&](const char* type, double first, double second) {
    return Case{type, {x, List({1})}, {}, Floats({2, 1}, {first, second})};
  };
  const Tensor logs = Floats({0, std::log(3)});
  return {
      rows("ReduceSum", -1, 3),
      rows("ReduceMean", -0.5, 1.5),
      rows("ReduceMax", 3, 2),
      rows("ReduceMin", -4, 1),
      rows("ReduceProd", -12, 2),
      rows("ReduceL1", 7, 3),
      rows("ReduceL2", 5, std::sqrt(5)),
      rows("ReduceSumSquare", 25, 5),
      {"ReduceLogSum", {Floats({1, 4})}, {}, Floats(Numbers{std::log(5)})},
      {"ReduceLogSumExp", {logs}, {}, Floats(Numbers{std::log(4)})},
      {"Softmax", {logs}, {}, Floats({0.25, 0.75})},
      {"LogSoftmax", {logs}, {}, Floats({std::log(0.25), std::log(0.75)})},
      {"ArgMax", {x}, {{"keepdims", 0}}, List({0, 1})},
      {"ArgMin", {x}, {{"keepdims", 0}}, List({1, 0})},
      {"CumSum", {x, Index(1)}, {}, Floats({2, 2}, {3, -1, 1, 3})},
      {"TopK", {Floats({2, 9, 4}), List({2})}, {}, List({1, 2}), 21, {"values", "y"}},
  };
}

Cases Layers() {
  const Tensor line = Floats({1, 1, 4}, {1, 2, 2, 4});
  const Tensor pair = Floats({1, 2}, {3, 4});
  const Tensor square = Floats({2, 2}, {1, 2, 3, 4});
  const Tensor taps = Floats({1, 1, 2}, {1, 10});
  const Tensor two = Floats({1, 1, 2}, {1, 5});
  const Tensor scale = Floats(Numbers{2});
  const Tensor shift = Floats(Numbers{1});
  const Tensor scaled = Floats({1, 1, 2}, {-1, 3});
  const auto single = [](double value) { return Floats({1, 1, 1}, {value}); };
  const decltype(Case::attributes) halves = {{"kernel_shape", Dims{2}}, {"strides", Dims{2}}};
  const decltype(Case::attributes) exact = {{"epsilon", 0.0}};
  return {
      {"MatMul", {pair, square}, {}, Floats({1, 2}, {15, 22})},
      {"Gemm", {pair, square, Real(1)}, {{"transB", 1}}, Floats({1, 2}, {12, 26})},
      {"Einsum", {pair, square}, {{"equation", "ij,jk->ki"}}, Floats({2, 1}, {15, 22})},
      {"Conv", {line, taps}, {}, Floats({1, 1, 3}, {21, 22, 42})},
      {"ConvTranspose", {two, taps}, {}, Floats({1, 1, 3}, {1, 15, 50})},
      {"MaxPool", {line}, halves, Floats({1, 1, 2}, {2, 4})},
      {"AveragePool", {line}, halves, Floats({1, 1, 2}, {1.5, 3})},
      {"LpPool", {line}, halves, Floats({1, 1, 2}, {std::sqrt(5), std::sqrt(20)})},
      {"GlobalMaxPool", {line}, {}, single(4)},
      {"GlobalAveragePool", {line}, {}, single(2.25)},
      {"GlobalLpPool", {line}, {}, single(5)},
      {"BatchNormalization",
       {two, scale, shift, Floats(Numbers{3}), Floats(Numbers{4})},
       exact,
       scaled},
      {"InstanceNormalization", {two, scale, shift}, exact, scaled},
      {"GroupNormalization", {two, scale, shift}, {{"epsilon", 0.0}, {"num_groups", 1}}, scaled},
      {"LayerNormalization", {two, Floats({2, 2}), Floats({1, 1})}, exact, scaled},
      {"RMSNormalization",
       {Floats({1, 2}, {1, 7}), Floats({5, 10})},
       exact,
       Floats({1, 2}, {1, 14}),
       23},
      {"LpNormalization", {pair}, {}, Floats({1, 2}, {0.6, 0.8})},
      {"MeanVarianceNormalization", {two}, {{"axes", Dims{2}}}, Floats({1, 1, 2}, {-1, 1})},
      {"LRN",
       {Floats({1, 1, 1, 1}, {2})},
       {{"size", 1}, {"alpha", 1.0}, {"beta", 1.0}},
       Floats({1, 1, 1, 1}, {0.4})},
      // One step from a state of zeros, in which each gate's input is 1.
      {"LSTM",
       {single(1), Floats({1, 4, 1}, Numbers(4, 1)), Floats({1, 4, 1}, Numbers(4, 9))},
       {{"hidden_size", 1}},
       Floats({1, 1, 1, 1}, {Logistic(1) * std::tanh(Logistic(1) * std::tanh(1))})},
      {"GRU",
       {single(1), Floats({1, 3, 1}, Numbers(3, 1)), Floats({1, 3, 1}, Numbers(3, 9))},
       {{"hidden_size", 1}},
       Floats({1, 1, 1, 1}, {(1 - Logistic(1)) * std::tanh(1)})},
      {"Attention",
       {Floats({1, 1, 1, 1}, {1}), Floats({1, 1, 2, 1}, {0, std::log(3)}),
        Floats({1, 1, 2, 1}, {4, 8})},
       {},
       Floats({1, 1, 1, 1}, {7}),
       23},
      {"RotaryEmbedding",
       {Floats({1, 1, 1, 2}, {1, 2}), single(0.6), single(0.8)},
       {},
       Floats({1, 1, 1, 2}, {-1, 2}),
       23},
  };
}

Cases Quantisation() {
  const auto codes = [](const Dims& shape, const Numbers& values) {
    return Of(DType::kU8, shape, values);
  };
  const Tensor one = codes({}, {1});
  const Tensor row = codes({1, 2}, {3, 5});
  const Tensor column = codes({2, 1}, {2, 4});
  const Tensor image = codes({1, 1, 1, 2}, {3, 5});
  const Tensor taps = codes({1, 1, 1, 2}, {2, 4});
  const Tensor half = Real(0.5);
  // Less their zero points, the factors are (2, 4) and (1, 3), so each sum is 14.
  return {
      {"QuantizeLinear", {Floats({-9, 1.25, 200}), half, one}, {}, codes({3}, {0, 3, 255})},
      {"DequantizeLinear", {row, half, one}, {}, Floats({1, 2}, {1, 2})},
      {"DynamicQuantizeLinear", {Floats({-10, 0, 500})}, {}, codes({3}, {0, 5, 255}), 21, {"y"}},
      {"MatMulInteger", {row, column, one, one}, {}, Of(DType::kI32, {1, 1}, {14})},
      {"ConvInteger", {image, taps, one, one}, {}, Of(DType::kI32, {1, 1, 1, 1}, {14})},
      {"com.microsoft::QLinearAdd",
       {row, half, one, row, half, one, half, one},
       {},
       codes({1, 2}, {5, 9})},
      {"QLinearMatMul", {row, half, one, column, half, one, half, one}, {}, codes({1, 1}, {8})},
      {"QLinearConv", {image, half, one, taps, half, one, half, one}, {}, codes({1, 1, 1, 1}, {8})},
  };
}

Cases Rearrangements() {
  const Numbers four = {1, 2, 3, 4};
  const Tensor x = Floats({2, 2}, four);
  const Tensor line = Floats(four);
  const Tensor image = Floats({1, 1, 1, 2}, {1, 2});
  const Tensor doubled = Floats({1, 1, 1, 4}, {1, 1, 2, 2});
  const Tensor scales = Floats({1, 1, 1, 2});
  const Tensor corner = Of(DType::kI64, {1, 2}, {1, 0});
  return {
      {"Shape", {x}, {}, List({2, 2})},
      {"Size", {x}, {}, Index(4)},
      {"Reshape", {x, List({-1})}, {}, line},
      {"Flatten", {x}, {{"axis", 0}}, Floats({1, 4}, four)},
      {"Squeeze", {Floats({1, 4}, four), List({0})}, {}, line},
      {"Unsqueeze", {line, List({1})}, {}, Floats({4, 1}, four)},
      {"Transpose", {x}, {}, Floats({2, 2}, {1, 3, 2, 4})},
      {"Concat", {line, Floats(Numbers{5})}, {{"axis", 0}}, Floats({1, 2, 3, 4, 5})},
      {"Split", {line, List({1, 3})}, {}, Floats({2, 3, 4}), 21, {"first", "y"}},
      {"Slice", {line, List({1}), List({-1})}, {}, Floats({2, 3})},
      {"Pad", {line, List({1, 0})}, {}, Floats({0, 1, 2, 3, 4})},
      {"Tile", {image, List({1, 1, 1, 2})}, {}, Floats({1, 1, 1, 4}, {1, 2, 1, 2})},
      {"Expand", {Floats({1, 2}), List({2, 1})}, {}, Floats({2, 2}, {1, 2, 1, 2})},
      {"DepthToSpace",
       {Floats({1, 4, 1, 1}, four)},
       {{"blocksize", 2}},
       Floats({1, 1, 2, 2}, four)},
      {"SpaceToDepth",
       {Floats({1, 1, 2, 2}, four)},
       {{"blocksize", 2}},
       Floats({1, 4, 1, 1}, four)},
      {"Trilu", {x}, {}, Floats({2, 2}, {1, 2, 0, 4})},
      {"Resize", {image, scales}, {}, doubled, 10},
      {"Upsample", {image, scales}, {}, doubled, 9},
      {"Gather", {line, List({-1, 0})}, {}, Floats({4, 1})},
      {"GatherElements", {x, corner}, {}, Floats({1, 2}, {3, 2})},
      {"GatherND", {x, corner}, {}, Floats(Numbers{3})},
      {"Scatter", {x, corner, Floats({1, 2}, {8, 9})}, {}, Floats({2, 2}, {1, 9, 8, 4}), 10},
      {"ScatterElements", {x, corner, Floats({1, 2}, {8, 9})}, {}, Floats({2, 2}, {1, 9, 8, 4})},
      {"ScatterND", {x, corner, Floats(Numbers{8})}, {}, Floats({2, 2}, {1, 2, 8, 4})},
      {"OneHot", {List({1, 0}), Index(2), Floats({3, 7})}, {}, Floats({2, 2}, {3, 7, 7, 3})},
  };
}

// The values of their inputs decide the shapes of their results.
Cases Searches() {
  return {
      {"ConstantOfShape", {List({1, 2})}, {{"value", List({7})}}, Of(DType::kI64, {1, 2}, {7, 7})},
      {"Range", {Index(5), Index(0), Index(-2)}, {}, List({5, 3, 1})},
      {"NonZero", {Floats({0, 3, 0, 1})}, {}, Of(DType::kI64, {1, 2}, {1, 3})},
      {"NonMaxSuppression",
       {Floats({1, 2, 4}, {0, 0, 4, 4, 0, 0, 4, 5}), Floats({1, 1, 2}, {0.5, 0.9}), List({9}),
        Floats(Numbers{0.5})},
       {},
       Of(DType::kI64, {1, 3}, {0, 0, 1})},
  };
}

TEST(EveryOperator, ConstantNeedsNoInput) {
  OnnxGraph source{21};
  source.nodes.push_back({"", "Constant", {}, {"y"}, {{"value_ints", Dims{4, -2}}}});
  KILN_ASSERT_OK_AND_ASSIGN(const Graph graph, ImportModel(MakeModel(source)));
  KILN_ASSERT_OK_AND_ASSIGN(const auto outputs, Interpret(graph, {}));
  EXPECT_THAT(outputs[0].ToInts(), testing::ElementsAre(4, -2));
}

TEST(EveryOperator, GivesItsResult) {
  // The test above has the first. The others need several nodes or many samples, and are in
  // graph_importer_test.cc, sequence_operators_test.cc and random_operators_test.cc.
  std::set<std::string> tested = {"Constant",
                                  "If",
                                  "Loop",
                                  "Scan",
                                  "ConcatFromSequence",
                                  "Optional",
                                  "OptionalGetElement",
                                  "OptionalHasElement",
                                  "SequenceAt",
                                  "SequenceConstruct",
                                  "SequenceEmpty",
                                  "SequenceErase",
                                  "SequenceInsert",
                                  "SequenceLength",
                                  "SequenceMap",
                                  "SplitToSequence",
                                  "Bernoulli",
                                  "Multinomial",
                                  "RandomNormal",
                                  "RandomNormalLike",
                                  "RandomUniform",
                                  "RandomUniformLike"};
  for (const Cases& cases : {FunctionsOfOneNumber(), Arithmetic(), Reductions(), Layers(),
                             Quantisation(), Rearrangements(), RareCases(), ContribCases()}) {
    ExpectResults(cases);
    for (const Case& test : cases) tested.insert(test.type);
  }
  for (Case& test : Searches()) {
    test.has_static_shape = false;
    ExpectResults({test});
    tested.insert(test.type);
  }
  for (const auto& [type, known] : AllOperators())
    EXPECT_TRUE(tested.contains(std::string(type))) << type << " has no case";
}

}  // namespace
}  // namespace kiln::ir
