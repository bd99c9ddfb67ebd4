#include <cmath>

#include "ir/onnx/operator_cases.h"

namespace kiln::ir {
namespace {

Tensor Bytes(const Numbers& values) { return Of(DType::kU8, {std::ssize(values)}, values); }

Cases Bits() {
  const Tensor a = Bytes({12, 129});
  const Tensor b = Bytes({6, 1});
  return {
      {"BitwiseAnd", {a, b}, {}, Bytes({4, 1})},
      {"BitwiseOr", {a, b}, {}, Bytes({14, 129})},
      {"BitwiseXor", {a, b}, {}, Bytes({10, 128})},
      {"BitwiseNot", {a}, {}, Bytes({243, 126})},
      {"BitShift", {a, Bytes({2, 1})}, {{"direction", "LEFT"}}, Bytes({48, 2})},
      {"BitCast", {Floats({1, -2})}, {{"to", 6}}, Of(DType::kI32, {2}, {0x3F800000, -0x40000000})},
  };
}

// The values of their inputs decide the shapes of their results.
Cases Searches() {
  const Tensor four = Index(4);
  Cases cases = {
      {"HannWindow", {four}, {}, Floats({0, 0.5, 1, 0.5})},
      {"HammingWindow", {four}, {}, Floats({2.0 / 23, 25.0 / 46, 1, 25.0 / 46})},
      {"BlackmanWindow", {four}, {}, Floats({0, 0.34, 1, 0.34})},
      // The edges of its one band are in the bins 0, 0 and 2.
      {"MelWeightMatrix",
       {Index(1), Index(8), Index(8000), Real(0), Real(4000)},
       {},
       Floats({5, 1}, {1, 0.5, 0, 0, 0})},
      {"Compress", {Floats({1, 2, 3}), Bools({1, 0, 1})}, {}, Floats({1, 3})},
      {"Unique", {Floats({2, 1, 2})}, {}, Floats({1, 2})},
      {"Unique", {Floats({2, 1, 2})}, {{"sorted", 0}}, List({2, 1}), 21, {"a", "b", "c", "y"}},
  };
  for (Case& test : cases) test.has_static_shape = false;
  return cases;
}

Cases Sampling() {
  const Tensor image = Floats({1, 1, 2, 2}, {1, 2, 3, 4});
  const Tensor signal = Floats({1, 4, 1}, {1, 2, 3, 4});
  return {
      {"DFT", {signal}, {}, Floats({1, 4, 2}, {10, 0, -2, 2, -2, 0, -2, -2})},
      {"STFT",
       {signal, Index(2), Floats({1, 2})},
       {},
       Floats({1, 2, 2, 2}, {5, 0, -3, 0, 11, 0, -5, 0})},
      {"GridSample",
       {image, Floats({1, 1, 2, 2}, {0, 0, 1, -0.5})},
       {},
       Floats({1, 1, 1, 2}, {2.5, 1})},
      {"AffineGrid",
       {Floats({1, 2, 3}, {2, 0, 1, 0, 1, 5}), List({1, 1, 1, 2})},
       {},
       Floats({1, 1, 2, 2}, {0, 5, 2, 5})},
      {"RoiAlign",
       {image, Floats({1, 4}, {0, 0, 2, 2}), List({0})},
       {{"sampling_ratio", 1}},
       Floats({1, 1, 1, 1}, {2.5})},
      {"DeformConv",
       {image, Floats({1, 1, 2, 2}, {1, 0, 0, 0}),
        Floats({1, 8, 1, 1}, {0.5, 0, 0, 0, 0, 0, 0, 0})},
       {},
       Floats({1, 1, 1, 1}, {2})},
  };
}

Cases Rearrangements() {
  const Tensor x = Floats({2, 2}, {1, 2, 4, 3});
  return {
      {"EyeLike", {x}, {{"k", 1}}, Floats({2, 2}, {0, 1, 0, 0})},
      {"Hardmax", {x}, {}, Floats({2, 2}, {0, 1, 1, 0})},
      {"ReverseSequence", {x, List({2, 1})}, {}, Floats({2, 2}, {4, 2, 1, 3})},
      {"CenterCropPad", {x, List({1, 4})}, {}, Floats({1, 4}, {0, 1, 2, 0})},
      {"Col2Im",
       {Floats({1, 2, 2}, {1, 2, 4, 8}), List({3}), List({2})},
       {},
       Floats({1, 1, 3}, {1, 6, 8})},
      {"MaxUnpool",
       {Floats({1, 1, 2}, {5, 7}), Of(DType::kI64, {1, 1, 2}, {1, 2})},
       {{"kernel_shape", Dims{2}}, {"strides", Dims{2}}},
       Floats({1, 1, 4}, {0, 5, 7, 0})},
      {"TensorScatter",
       {Floats({1, 3}, {1, 2, 3}), Floats({1, 2}, {8, 9}), List({2})},
       {{"axis", 1}, {"mode", "circular"}},
       Floats({1, 3}, {9, 2, 8}),
       24},
  };
}

Cases Layers() {
  const Tensor x = Floats({2, 2}, {1, 2, 4, 3});
  const Tensor steps = Floats({1, 2, 1}, {1, 2});
  const Tensor half = Floats({1, 1, 1}, {0.5});
  return {
      {"CumProd", {x, Index(1)}, {}, Floats({2, 2}, {1, 2, 4, 12}), 26},
      {"Det", {x}, {}, Real(-5)},
      {"NegativeLogLikelihoodLoss", {x, List({1, 0})}, {}, Real(-3)},
      {"SoftmaxCrossEntropyLoss",
       {Floats({1, 2}, {0, std::log(3)}), List({0})},
       {},
       Real(std::log(4))},
      {"GeGLU", {Floats({0, 9}), Floats({2, 2})}, {}, Floats({0, 18})},
      {"SwiGLU", {Floats({0, std::log(3)}), Floats({2, 4})}, {}, Floats({0, 3 * std::log(3)})},
      {"SimplifiedLayerNormalization", {Floats({1, 7}), Floats({5, 10})}, {}, Floats({1, 14})},
      {"RNN",
       {Floats({2, 1, 1}, {1, 2}), half, half},
       {{"hidden_size", 1}},
       Floats({1, 1, 1}, {std::tanh(1 + std::tanh(0.5) / 2)}),
       21,
       {"all", "y"}},
      {"CausalConvWithState",
       {Floats({1, 1, 2}, {1, 2}), Floats({1, 1, 2}, {10, 1}), Absent(), half},
       {},
       Floats({1, 1, 2}, {6, 12}),
       21,
       {"y", "state"}},
      // The state is the sum of each key times its value so far.
      {"LinearAttention",
       {steps, steps, Floats({1, 2, 1}, {3, 5})},
       {{"q_num_heads", 1}, {"kv_num_heads", 1}, {"update_rule", "linear"}},
       Floats({1, 2, 1}, {3, 26}),
       21,
       {"y", "state"}},
  };
}

}  // namespace

Cases RareCases() {
  Cases all;
  for (const Cases& cases : {Bits(), Searches(), Sampling(), Rearrangements(), Layers()})
    all.insert(all.end(), cases.begin(), cases.end());
  return all;
}

}  // namespace kiln::ir
