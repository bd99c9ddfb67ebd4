#include <cmath>

#include "ir/onnx/operator_cases.h"

namespace kiln::ir {
namespace {

Tensor Codes(const Dims& shape, const Numbers& values) { return Of(DType::kU8, shape, values); }
Tensor Zero(double value) { return Codes({}, {value}); }
Tensor Ints(const Dims& shape, const Numbers& values) { return Of(DType::kI32, shape, values); }

Cases Fused() {
  const Tensor x = Floats({1, 1, 2}, {-1, 8});
  const Tensor gelu = Floats({1, 1, 2}, {0, 9});
  const Tensor ones = Floats({1, 1});
  const Tensor row = Floats({1, 2}, {1, 2});
  const Tensor w = Floats({2, 2}, {1, -3, 4, 1});
  const Tensor image = Floats({1, 1, 1, 2}, {1, -3});
  return {
      {"Gelu", {gelu}, {}, gelu},
      {"FastGelu", {x, ones}, {}, gelu},
      {"BiasGelu", {x, ones}, {}, gelu},
      {"QuickGelu", {Floats({0, 1})}, {}, Floats({0, 1 / (1 + std::exp(-1.702))})},
      {"BiasAdd", {x, ones, x}, {}, Floats({1, 1, 2}, {-1, 17})},
      {"BiasSplitGelu", {x, Floats({3, 1})}, {}, Floats({1, 1, 1}, {18})},
      {"GemmFastGelu", {row, w, Floats({0, 1})}, {}, Floats({1, 2}, {9, 0})},
      {"FusedGemm", {row, w}, {{"activation", "Relu"}}, Floats({1, 2}, {9, 0})},
      {"FusedMatMul", {row, w}, {{"transB", 1}, {"alpha", 2.0}}, Floats({1, 2}, {-10, 12})},
      {"FusedConv",
       {image, Floats({1, 1, 1, 1}, {2}), Absent(), image},
       {{"activation", "Relu"}},
       Floats({1, 1, 1, 2}, {3, 0})},
      {"GridSample", {image, Floats({1, 1, 1, 2}, {0, 0})}, {}, Floats({1, 1, 1, 1}, {-1})},
      {"GroupNorm",
       {image, Floats({2, 3}), ones},
       {{"groups", 1}, {"activation", 0}},
       Floats({1, 1, 1, 2}, {3, -2})},
      {"SkipLayerNormalization", {x, x, Floats({2, 3}), ones}, {}, Floats({1, 1, 2}, {-1, 4})},
      {"SkipSimplifiedLayerNormalization",
       {x, Floats({1, 1, 2}, {2, -1}), Floats({5, 10})},
       {},
       Floats({1, 1, 2}, {1, 14})},
      {"EmbedLayerNormalization",
       {Ints({1, 2}, {1, 0}), Absent(), w, Floats({2, 2}, {0, 9, 0, 0}), Absent(), Floats({2, 3}),
        ones},
       {},
       Floats({1, 2, 2}, {-1, 4, 3, -2}),
       21,
       {"y", "lengths"}},
  };
}

// The keys are equal, so each token takes the mean of the values that it may see.
Cases Attention() {
  const Tensor x = Floats({1, 2, 1}, {2, 4});
  const Tensor keys = Floats({1, 2, 1}, {1, 1});
  const Tensor zeros = Floats({0, 0, 0});
  const Tensor causal = Floats({1, 2, 1}, {2, 3});
  const decltype(Case::attributes) one_way = {{"num_heads", 1}, {"unidirectional", 1}};
  return {
      {"Attention", {x, Floats({1, 3}, {1, 0, 1}), zeros}, one_way, causal},
      {"QAttention",
       {Codes({1, 2, 1}, {4, 8}), Codes({1, 3}, {1, 0, 1}), zeros, Real(0.5), Real(1)},
       one_way,
       causal},
      {"MultiHeadAttention", {x, keys, x}, {{"num_heads", 1}}, Floats({1, 2, 1}, {3, 3})},
      {"MultiHeadAttention",
       {x, keys, x, Absent(), Ints({1}, {1})},
       {{"num_heads", 1}},
       Floats({1, 2, 1}, {2, 2})},
      {"GroupQueryAttention",
       {Floats({1, 2, 2}, {1, 2, 3, 4}), keys, x, Absent(), Absent(), Ints({1}, {1}),
        Ints({}, {2})},
       {{"num_heads", 2}, {"kv_num_heads", 1}},
       Floats({1, 2, 2}, {2, 2, 3, 3}),
       21,
       {"y", "k", "v"}},
      {"RotaryEmbedding",
       {Floats({1, 1, 2}, {3, 5}), List({1}), Floats({2, 1}, {1, 0}), Floats({2, 1}, {0, 1})},
       {{"num_heads", 1}, {"rotary_embedding_dim", 2}},
       Floats({1, 1, 2}, {-5, 3}),
       21,
       {"y"},
       true,
       false},
  };
}

// With a scale of 0.5 and a zero point of 10, the codes stand for -2 and 4.
Cases OnCodes() {
  const Tensor x = Codes({1, 1, 2}, {6, 18});
  const Tensor half = Real(0.5);
  const Tensor ten = Zero(10);
  const Tensor fine = Real(1.0 / 256);
  const auto pair = [](double first, double second) { return Codes({1, 1, 2}, {first, second}); };
  const Tensor mean = Codes({1, 1, 1}, {12});
  return {
      {"QuantizeLinear", {Floats({1, 1, 2}, {-2, 4}), half, ten}, {}, x},
      {"DequantizeLinear", {x, half, ten}, {}, Floats({1, 1, 2}, {-2, 4})},
      {"QLinearAdd", {x, half, ten, Zero(3), Real(1), Zero(0), half, ten}, {}, pair(12, 24)},
      {"QLinearMul", {x, half, ten, x, half, ten, half, ten}, {}, pair(18, 42)},
      {"QLinearLeakyRelu", {x, half, ten, half, ten}, {{"alpha", 0.5}}, pair(8, 18)},
      {"QLinearSigmoid", {x, half, ten, fine, Zero(0)}, {}, pair(31, 251)},
      {"QLinearSoftmax",
       {x, half, ten, fine, Zero(0)},
       {{"axis", -1}, {"opset", 13}},
       pair(1, 255)},
      {"QLinearGlobalAveragePool", {x, half, ten, half, ten}, {}, mean},
      {"QLinearAveragePool", {x, half, ten, half, ten}, {{"kernel_shape", Dims{2}}}, mean},
      {"QLinearReduceMean", {x, half, ten, half, ten}, {{"axes", Dims{2}}, {"keepdims", 1}}, mean},
      {"QLinearConcat", {Real(1), ten, x, half, ten}, {{"axis", 0}}, pair(8, 14)},
      {"QLinearWhere",
       {Bools({1, 0}), x, half, ten, Zero(3), Real(1), Zero(0), half, ten},
       {},
       pair(6, 16)},
      {"NhwcMaxPool",
       {Codes({1, 2, 1}, {6, 18})},
       {{"kernel_shape", Dims{2}}},
       Codes({1, 1, 1}, {18})},
      {"QLinearConv",
       {Codes({1, 2, 1}, {6, 18}), half, ten, Codes({1, 1, 2}, {1, 2}), Real(1), Zero(0), half,
        ten},
       {{"channels_last", 1}},
       Codes({1, 1, 1}, {22})},
  };
}

Cases QuantisedWeights() {
  const Tensor x = Codes({1, 2}, {6, 18});
  const Tensor w = Codes({2, 1}, {2, 3});
  const Tensor half = Real(0.5);
  const Tensor six = Floats({1, 1}, {6});
  // The nibbles are 1, 2 and then 8s, which stand for 0.
  const Numbers packed = {0x21, 0x88, 0x88, 0x88, 0x88, 0x88, 0x88, 0x88};
  Numbers unpacked(16);
  unpacked[0] = -3.5;
  unpacked[1] = -3;
  const Tensor gates = Codes({1, 1, 4}, {0, 0, 0, 2});
  const Tensor one = Floats(Numbers{1});
  return {
      {"QGemm", {x, half, Zero(10), w, Real(1), Zero(1)}, {}, six},
      {"MatMulIntegerToFloat", {x, w, half, Real(1), Zero(10), Zero(1)}, {}, six},
      {"DynamicQuantizeMatMul", {Floats({1, 2}, {-2, 4}), w, Real(1), Zero(1)}, {}, six},
      {"MatMulNBits",
       {Floats({1, 2}, {1, 2}), Codes({1, 1, 8}, packed), Floats(Numbers{0.5})},
       {{"K", 2}, {"N", 1}, {"bits", 4}, {"block_size", 16}},
       Floats({1, 1}, {-9.5})},
      {"GatherBlockQuantized",
       {Codes({1, 8}, packed), List({0}), Floats({1, 1}, {0.5})},
       {{"block_size", 16}},
       Floats({1, 16}, unpacked)},
      {"DynamicQuantizeLSTM",
       {Floats({1, 1, 1}, {1}), gates, gates, Absent(), Absent(), Absent(), Absent(), Absent(), one,
        Codes({1}, {0}), one, Codes({1}, {0})},
       {{"hidden_size", 1}},
       Floats({1, 1, 1}, {std::tanh(2) / 2}),
       21,
       {"all", "last", "y"}},
      {"QEmbedLayerNormalization",
       {Ints({1, 1}, {0}), Absent(), x, x, Absent(), Codes({2}, {4, 6}), Codes({2}, {2, 2}),
        Absent(), half, half, Absent(), half, half, Zero(10), Zero(10), Absent(), Zero(0), Zero(0)},
       {},
       Floats({1, 1, 2}, {-1, 4}),
       21,
       {"y", "lengths"}},
  };
}

}  // namespace

Cases ContribCases() {
  Cases all;
  for (const Cases& cases : {Fused(), Attention(), OnCodes(), QuantisedWeights()})
    all.insert(all.end(), cases.begin(), cases.end());
  for (Case& test : all) test.type.insert(0, "com.microsoft::");
  return all;
}

}  // namespace kiln::ir
