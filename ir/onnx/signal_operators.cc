// Fourier transforms, as products with tables on the cube, and the windows and filters around them.
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <optional>
#include <vector>

#include "ir/onnx/operators.h"

namespace kiln::ir {
namespace {

using std::numbers::pi;

// A longer transform is split in two, if its length has factors.
constexpr int64_t kLongestTable = 2048;

// The cosine and the sine of a share of a turn, which are exact at its quarters.
std::array<double, 2> OnCircle(int64_t part, int64_t whole) {
  const int64_t quarter = 4 * (part % whole) / whole;
  const double angle =
      pi / 2 * static_cast<double>(4 * (part % whole) % whole) / static_cast<double>(whole);
  const std::array turns = {std::cos(angle), std::sin(angle), -std::cos(angle), -std::sin(angle)};
  return {turns[(4 - quarter) % 4], turns[(5 - quarter) % 4]};
}

class Fourier {
 public:
  Fourier(NodeImporter& n, bool inverse) : n_(n), type_(n.real()), sign_(inverse ? 1 : -1) {}

  // From [R,N,1] or [R,N,2] to the first `bins` of the unscaled transform, [R,bins,2].
  ValueId Transform(ValueId x, ValueId bins) {
    const ValueId length = n_.Sizes(x, 1, 2);
    const int64_t known = n_.KnownNumber(length).value_or(0);
    auto factor = static_cast<int64_t>(std::sqrt(known));
    while (factor > 1 && known % factor != 0) --factor;
    if (known > kLongestTable && factor > 1)
      return n_.Part(InTwoSteps(x, factor, known / factor), 1, n_.List({0}), bins);
    const ValueId table = n_.Part(Table(length, bins), 1, n_.List({0}), n_.Sizes(x, 2));
    const ValueId depth = n_.Volume(x, 1);
    const ValueId y = n_.MatMul(n_.ReshapeTo(x, {n_.Sizes(x, 0, 1), depth}),
                                n_.ReshapeTo(table, {depth, n_.Volume(table, 2)}));
    return n_.ReshapeTo(y, {n_.Sizes(x, 0, 1), bins, n_.List({2})});
  }

 private:
  // [rows,2,columns,2]: what the real and the imaginary part of a row add to those of a column,
  // when their product counts steps of a turn of `steps`.
  ValueId KnownTable(int64_t rows, int64_t columns, int64_t steps) {
    std::vector<double> values(rows * columns * 4);
    for (int64_t i = 0; i < rows * columns; ++i) {
      const auto [cosine, sine] = OnCircle(i / columns * (i % columns), steps);
      double* const real = &values[i / columns * columns * 4 + i % columns * 2];
      double* const imaginary = real + columns * 2;
      real[0] = imaginary[1] = cosine;
      real[1] = sign_ * sine;
      imaginary[0] = -sign_ * sine;
    }
    return n_.Constant(Tensor::FromDoubles(type_, {rows, 2, columns, 2}, values));
  }

  ValueId Table(ValueId length, ValueId bins) {
    const int64_t rows = n_.KnownNumber(length).value_or(0);
    if (const int64_t columns = n_.KnownNumber(bins).value_or(0);
        rows > 0 && rows <= kLongestTable && columns > 0)
      return KnownTable(rows, columns, rows);
    const ValueId steps = n_.Elementwise(
        "rem(mul($0, $1), $2)",
        {n_.AlongAxis(n_.CountTo(length), 0, 4), n_.AlongAxis(n_.CountTo(bins), 2, 4), length});
    // A wave is exactly 0 at these quarters of a turn, where a rounded angle would leave a rest.
    const auto wave = [&](absl::string_view function, int64_t quarter) {
      return n_.InReals(
          absl::StrCat("select(equal(rem(mul($0, 4), mul($1, 2)), mul($1, quarter)), 0, ", function,
                       "(mul(div(real($0), real($1)), turn)))"),
          {steps, length}, {{"turn", 2 * pi * sign_}, {"quarter", quarter}});
    };
    const auto parts = [&](const std::array<double, 4>& values) {
      return n_.Constant(Tensor::FromDoubles(type_, {2, 1, 2}, values));
    };
    return n_.Elementwise("mul_add($0, $1, mul($2, $3))", {wave("cos", 1), parts({1, 0, 0, 1}),
                                                           wave("sin", 0), parts({0, 1, -1, 0})});
  }

  // Cooley and Tukey's method: transforms of length `first`, a turn of each result, and transforms
  // of length `second`.
  ValueId InTwoSteps(ValueId x, int64_t first, int64_t second) {
    const ValueId rows = n_.Sizes(x, 0, 1);
    const auto swapped = [&](ValueId y, int64_t outer, int64_t inner) {
      return n_.Transpose(n_.ReshapeTo(y, {rows, n_.List({outer, inner}), n_.Sizes(y, -1)}),
                          {0, 2, 1, 3});
    };
    const auto along_lines = [&](ValueId y) {
      const ValueId length = n_.Sizes(y, 2, 3);
      return n_.ReshapeTo(Transform(n_.ReshapeTo(y, {n_.Volume(y, 0, 2), n_.Sizes(y, 2)}), length),
                          {n_.Sizes(y, 0, 3), n_.List({2})});
    };
    const ValueId y = along_lines(swapped(x, first, second));
    const ValueId turns = KnownTable(second, first, first * second);
    const ValueId turned = n_.Elementwise(
        "mul_add($0, $1, mul($2, $3))",
        {n_.Part(y, 3, 0, 1), n_.Pick(turns, 0, 1), n_.Part(y, 3, 1, 2), n_.Pick(turns, 1, 1)});
    return n_.ReshapeTo(swapped(along_lines(swapped(turned, second, first)), first, second),
                        {rows, n_.List({first * second, 2})});
  }

  NodeImporter& n_;
  DType type_;
  double sign_;
};

ValueId AsList(NodeImporter& n, ValueId number) {
  return n.Reshape(n.Cast(number, DType::kI64), {1});
}

ValueId HalfOf(NodeImporter& n, ValueId length) {
  return n.Elementwise("add(div($0, 2), 1)", {length});
}

// Cuts [R,N,C] to a length, or pads it with zeros.
ValueId WithLength(NodeImporter& n, ValueId x, ValueId length) {
  const ValueId more = n.Elementwise("sub($0, $1)", {length, n.Sizes(x, 1, 2)});
  const ValueId padded = n.Add(ops::kPad, {x, n.Join({n.List({0, 0, 0, 0}), more, n.List({0})})});
  return n.ReshapeTo(padded, {n.Sizes(x, 0, 1), length, n.Sizes(x, 2)});
}

// The whole spectrum of a real signal. Its upper half is the conjugate of the lower, mirrored.
ValueId Mirrored(NodeImporter& n, ValueId x, ValueId length) {
  const ValueId bins = n.CountTo(length);
  const ValueId whole = n.Gather(WithLength(n, x, HalfOf(n, length)),
                                 n.Elementwise("min($0, sub($1, $0))", {bins, length}), 1);
  const ValueId negated = n.Elementwise("and(less(sub($1, $0), $0), equal($2, 1))",
                                        {n.Unsqueeze(bins, {1}), length, n.List({0, 1})});
  return n.Elementwise("select($1, neg($0), $0)", {whole, negated});
}

// The axis may be known only in a run, so the sizes around it are picked by masks.
ValueId ImportDft(NodeImporter& n) {
  const ValueId x = n.Cast(n.Input(0), n.real());
  const int rank = n.Rank(x, 2);
  const bool inverse = n.Flag("inverse");
  const bool to_real = inverse && n.Flag("onesided");
  const ValueId given =
      n.HasInput(2) ? AsList(n, n.Input(2)) : n.List({n.Int("axis", n.opset() < 20 ? 1 : -2)});
  if (const std::optional<int64_t> known = n.KnownNumber(given);
      known && n.Axis(*known, rank) == rank - 1)
    return n.Fail(
        Invalid("the last axis holds the parts of complex numbers, and cannot be transformed"));
  const ValueId axis =
      n.Elementwise("select(less($0, 0), add($0, rank), $0)", {given}, {{"rank", int64_t{rank}}});
  const ValueId axes = n.AxesFrom(0, rank - 1);
  const ValueId sizes = n.Sizes(x, 0, -1);
  const auto volume = [&](absl::string_view formula) {
    return n.Reduce(ops::Reduction::kProd, n.Elementwise(formula, {axes, axis, sizes}));
  };
  const ValueId outer = volume("select(less($0, $1), $2, 1)");
  const ValueId inner = volume("select(less($1, $0), $2, 1)");
  const ValueId size = n.Gather(sizes, axis);
  const ValueId length = n.HasInput(1) ? AsList(n, n.Input(1))
                         : to_real     ? n.Elementwise("mul(sub($0, 1), 2)", {size})
                                       : size;
  const ValueId bins = n.Flag("onesided") && !inverse ? HalfOf(n, length) : length;

  ValueId y = n.Transpose(n.ReshapeTo(x, {outer, size, inner, n.Sizes(x, -1)}), {0, 2, 1, 3});
  y = n.ReshapeTo(y, {n.Volume(y, 0, 2), size, n.Sizes(x, -1)});
  y = to_real ? Mirrored(n, y, length) : n.HasInput(1) ? WithLength(n, y, length) : y;
  y = Fourier(n, inverse).Transform(y, bins);
  if (to_real) y = n.Part(y, 2, 0, 1);
  if (inverse) y = n.InReals("div($0, real($1))", {y, length});
  const ValueId parts = n.List({to_real ? 1 : 2});
  y = n.Transpose(n.ReshapeTo(y, {outer, inner, bins, parts}), {0, 2, 1, 3});
  y = n.ReshapeTo(
      y, {n.Elementwise("select(equal($0, $1), $3, $2)", {axes, axis, sizes, bins}), parts});
  return n.Cast(y, n.TypeOf(n.Input(0)).dtype);
}

ValueId ImportStft(NodeImporter& n) {
  ValueId x = n.Cast(n.Input(0), n.real());
  if (n.Rank(x, 2) == 2) x = n.Unsqueeze(x, {2});
  const ValueId step = AsList(n, n.Input(1));
  if (n.KnownNumber(step).value_or(1) < 1)
    return n.Fail(Invalid("the frame's step must be positive"));
  const ValueId samples = n.Sizes(x, 1, 2);
  const ValueId length = n.HasInput(2)   ? n.Sizes(n.Input(2), 0, 1)
                         : n.HasInput(3) ? AsList(n, n.Input(3))
                                         : samples;
  const ValueId frames =
      n.Elementwise("div(max(add(sub($0, $1), $2), 0), $2)", {samples, length, step});
  const ValueId positions = n.Elementwise(
      "mul_add($0, $1, $2)", {n.Unsqueeze(n.CountTo(frames, DType::kI32), {1}),
                              n.Cast(step, DType::kI32), n.CountTo(length, DType::kI32)});
  ValueId cut = n.Gather(x, positions, 1);
  if (n.HasInput(2)) cut = n.InReals("mul($0, real($1))", {cut, n.Reshape(n.Input(2), {-1, 1})});
  const ValueId bins = n.Flag("onesided", true) ? HalfOf(n, length) : length;
  const ValueId y = Fourier(n, false).Transform(
      n.ReshapeTo(cut, {n.Volume(cut, 0, 2), length, n.Sizes(x, 2)}), bins);
  return n.Cast(n.ReshapeTo(y, {n.Sizes(x, 0, 1), frames, bins, n.List({2})}),
                n.TypeOf(n.Input(0)).dtype);
}

// a - b cos(t) + c cos(2t), over one turn of t.
auto Window(double a, double b, double c = 0) {
  return [=](NodeImporter& n) {
    const ValueId size = AsList(n, n.Input(0));
    const ValueId y = n.Elementwise(
        "add(sub(a, mul(cos(#0=div(mul(f64($0), turn), sub(f64($1), fewer))), b)), mul(cos(mul(#0, "
        "2)), c))",
        {n.CountTo(size), size},
        {{"a", a},
         {"b", b},
         {"c", c},
         {"turn", 2 * pi},
         {"fewer", n.Flag("periodic", true) ? 0.0 : 1.0}});
    return n.Cast(y, n.Type("output_datatype", DType::kF32));
  };
}

// Triangles between the bins of frequencies that are evenly spaced in log(700 + hertz).
ValueId ImportMelWeightMatrix(NodeImporter& n) {
  const ValueId count = n.Elementwise("add($0, 2)", {AsList(n, n.Input(0))});
  const ValueId length = AsList(n, n.Input(1));
  const ValueId hertz = n.Elementwise(
      "sub(mul(#0=add(f64($2), 700), pow(div(add(f64($3), 700), #0), div(f64($0), f64($1)))), 700)",
      {n.CountTo(count), count, n.Input(3), n.Input(4)});
  const ValueId corners = n.Elementwise("f32(floor(div(mul($0, add(f64($1), 1)), f64($2))))",
                                        {hertz, length, n.Input(2)});
  const ValueId y = n.Elementwise(
      "select(equal($0, $2), 1, max(select(less($0, $2), div(sub($0, $1), sub($2, $1)), "
      "div(sub($3, $0), sub($3, $2))), 0))",
      {n.Unsqueeze(n.CountTo(HalfOf(n, length), DType::kF32), {1}), n.Part(corners, 0, 0, -2),
       n.Part(corners, 0, 1, -1), n.Part(corners, 0, 2, INT64_MAX)});
  return n.Cast(y, n.Type("output_datatype", DType::kF32));
}

}  // namespace

OperatorTable SignalOperators() {
  constexpr absl::string_view kTable =
      "A product with a table. A length that is open or has a large prime factor takes memory for "
      "its square.";
  return {
      {"BlackmanWindow", {Window(0.42, 0.5, 0.08), Runs::kControlCpu}},
      {"DFT", {ImportDft, Runs::kCubeAndVector, kTable}},
      {"HammingWindow", {Window(25.0 / 46, 21.0 / 46), Runs::kControlCpu}},
      {"HannWindow", {Window(0.5, 0.5), Runs::kControlCpu}},
      {"MelWeightMatrix", {ImportMelWeightMatrix, Runs::kVectorAndControlCpu}},
      {"STFT", {ImportStft, Runs::kCubeAndVector, kTable}},
  };
}

}  // namespace kiln::ir
