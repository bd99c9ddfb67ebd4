// The random operators. Each element is a hash of its position and of a key that the host draws, so
// the values do not depend on how the work is divided among the cores.
#include <bit>
#include <cstdint>
#include <numbers>
#include <string>

#include "ir/onnx/operators.h"
#include "ir/ops/random_key.h"
#include "ir/ops/sequential_ops.h"

namespace kiln::ir {
namespace {

// Each node has a stream of its own, so that it draws the same whatever else the model holds.
int64_t StreamOf(NodeImporter& n) {
  constexpr uint64_t kPrime = 0x100000001B3;
  auto hash = std::bit_cast<uint64_t>(n.Float("seed", 0));
  for (const char letter : n.name() + "/" + n.node().outputs[0])
    hash = (hash ^ static_cast<uint8_t>(letter)) * kPrime;
  return static_cast<int64_t>(hash >> 1);
}

// Two rounds of xorshift and multiply. A mask undoes what a shift copies of the sign.
ValueId Scramble(NodeImporter& n, ValueId x) {
  x = n.Elementwise("mul(bit_xor($0, bit_and(shift_right($0, 16), 65535)), 2146121005)", {x});
  x = n.Elementwise("mul(bit_xor($0, bit_and(shift_right($0, 15), 131071)), -2073254261)", {x});
  return n.Elementwise("bit_xor($0, bit_and(shift_right($0, 16), 65535))", {x});
}

// f32 in [0, 1), as multiples of 2^-bits. A node's independent parts have different numbers.
ValueId Uniform(NodeImporter& n, ValueId shape, int bits = 24, int64_t part = 0) {
  const ValueId key = n.Add(ops::kRandomKey, {}, ops::RandomKeyAttributes{StreamOf(n) ^ part});
  ValueId x = n.CountTo(n.Reduce(ops::Reduction::kProd, shape), DType::kI32);
  for (const int64_t word : {0, 1})
    x = Scramble(n, n.Elementwise("add($0, $1)", {x, n.Pick(key, word)}));
  x = n.Elementwise("mul(f32(bit_and($0, mask)), step)", {x},
                    {{"mask", (int64_t{1} << bits) - 1}, {"step", 1.0 / (1 << bits)}});
  return n.ReshapeTo(x, {shape});
}

auto Draws(bool normal, bool like_input) {
  return [=](NodeImporter& n) {
    const ValueId shape = like_input ? n.Sizes(n.Input(0)) : n.List(n.Ints("shape", {}));
    const DType type = n.Type("dtype", like_input ? n.TypeOf(n.Input(0)).dtype : DType::kF32);
    if (!IsFloat(type)) return n.Fail(Invalid("the result must be a float, but is ", NameOf(type)));
    const DType wide = type == DType::kF64 ? type : DType::kF32;
    const double low = n.Float("low", 0);
    // A 16-bit type gets no more bits than it has.
    const int bits = normal || SizeOf(type) > 2 ? 24 : type == DType::kF16 ? 11 : 8;
    ValueId x = Uniform(n, shape, bits);
    // The transform of Box and Muller.
    if (normal)
      x = n.Elementwise("mul(sqrt(mul(log(sub(1, $0)), -2)), cos(mul($1, turn)))",
                        {x, Uniform(n, shape, bits, 1)}, {{"turn", 2 * std::numbers::pi}});
    const double high = n.Float("high", 1);
    x = n.Cast(n.Elementwise("mul_add($0, scale, shift)", {n.Cast(x, wide)},
                             {{"scale", normal ? n.Float("scale", 1) : high - low},
                              {"shift", normal ? n.Float("mean", 0) : low}}),
               type);
    // What has rounded up to the upper bound wraps around.
    return normal || high <= low ? x
                                 : n.Elementwise("select(less($0, high), $0, low)", {x},
                                                 {{"low", low}, {"high", high}});
  };
}

ValueId ImportBernoulli(NodeImporter& n) {
  const ValueId p = n.Input(0);
  return n.Cast(n.Elementwise("less($0, $1)", {Uniform(n, n.Sizes(p)), n.Cast(p, DType::kF32)}),
                n.Type("dtype", n.TypeOf(p).dtype));
}

// A sample is the first class whose running total of weights exceeds a random share of them all.
ValueId ImportMultinomial(NodeImporter& n) {
  const ValueId logits = n.Cast(n.Input(0), DType::kF32);
  if (n.Rank(logits) != 2)
    return n.Fail(Invalid("needs a matrix, but has ", ToString(n.TypeOf(logits))));
  const ValueId weights =
      n.Unsqueeze(n.Add(ops::kSoftmax, {logits}, ops::SoftmaxAttributes{1}), {1});
  const ValueId totals = n.Add(ops::kRunningSum, {weights, n.List({2})});
  const ValueId shares =
      Uniform(n, n.Join({n.Sizes(logits, 0, 1), n.List({n.Int("sample_size", 1), 1})}));
  // Rounding may make a total rise at a class without weight, which must never be drawn.
  const ValueId possible = n.Elementwise("select(less(0, $0), $1, 0)", {weights, totals});
  const ValueId exceeds =
      n.Elementwise("f32(less(mul($1, $2), $0))",
                    {possible, shares, n.Reduce(ops::Reduction::kMax, possible, n.List({2}))});
  return n.Cast(ImportAs(n, "ArgMax", {exceeds}, {{"axis", 2}, {"keepdims", 0}}),
                n.Type("dtype", DType::kI32));
}

}  // namespace

OperatorTable RandomOperators() {
  return {
      {"Bernoulli", ImportBernoulli},         {"Multinomial", ImportMultinomial},
      {"RandomNormal", Draws(true, false)},   {"RandomNormalLike", Draws(true, true)},
      {"RandomUniform", Draws(false, false)}, {"RandomUniformLike", Draws(false, true)},
  };
}

}  // namespace kiln::ir
