#include "ir/ops/formula_evaluator.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <variant>
#include <vector>

#include "ir/elements.h"
#include "ir/ops/strided.h"

namespace kiln::ir::ops {
namespace {

// Terms are computed a chunk at a time, in loops of a fixed length that compilers vectorise.
constexpr int64_t kChunk = 256;

// One term's values: `floats`, `doubles` if it is f64, or else `integers`.
struct Chunk {
  std::array<float, kChunk> floats{};
  std::array<double, kChunk> doubles{};
  std::array<int64_t, kChunk> integers{};

  template <typename Real>
  static auto* RealsOf(auto& chunk) {
    if constexpr (std::is_same_v<Real, double>) {
      return chunk.doubles.data();
    } else {
      return chunk.floats.data();
    }
  }

  const uint64_t* AsUnsigned() const { return reinterpret_cast<const uint64_t*>(integers.data()); }

  void Load(DType type, const std::byte* stored, size_t count = kChunk) {
    if (type == DType::kF64) return LoadElements<double>(type, stored, {doubles.data(), count});
    if (IsFloat(type)) return LoadElements<float>(type, stored, {floats.data(), count});
    LoadElements<int64_t>(type, stored, {integers.data(), count});
  }
  void Store(DType own_type, DType type, std::byte* stored, size_t count = kChunk) const {
    if (own_type == DType::kF64)
      return StoreElements<double>({doubles.data(), count}, type, stored);
    if (IsFloat(own_type)) return StoreElements<float>({floats.data(), count}, type, stored);
    if (own_type == DType::kU64)
      return StoreElements<uint64_t>({AsUnsigned(), count}, type, stored);
    StoreElements<int64_t>({integers.data(), count}, type, stored);
  }
};

template <typename Result, typename Function, typename... Operands>
[[gnu::noinline]] void Map(Result* __restrict result, Function function,
                           const Operands* __restrict... operands) {
  for (int64_t i = 0; i < kChunk; ++i) result[i] = function(operands[i]...);
}

// The ops that read the same on floats and integers.
template <typename T>
void ApplyOrdering(ScalarOp op, const T* a, const T* b, T* result, int64_t* truth) {
  switch (op) {
    case ScalarOp::kSign:
      return Map(
          result, [](T x) { return x > 0      ? T{1}
                                   : x < T{0} ? static_cast<T>(-1)
                                              : x; }, a);
    case ScalarOp::kMax:
      return Map(
          result, [](T x, T y) { return (x > y) | (x != x) ? x : y; }, a, b);
    case ScalarOp::kMin:
      return Map(
          result, [](T x, T y) { return (x < y) | (x != x) ? x : y; }, a, b);
    case ScalarOp::kEqual:
      return Map(truth, std::equal_to(), a, b);
    case ScalarOp::kLess:
      return Map(truth, std::less(), a, b);
    default:
      return Map(truth, std::less_equal(), a, b);
  }
}

template <typename Real>
void ApplyToReals(ScalarOp op, const Chunk& first, const Chunk& second, const Chunk& third,
                  Chunk& chunk) {
  const Real* a = Chunk::RealsOf<Real>(first);
  const Real* b = Chunk::RealsOf<Real>(second);
  const Real* c = Chunk::RealsOf<Real>(third);
  Real* result = Chunk::RealsOf<Real>(chunk);
  const auto unary = [&](auto function) { Map(result, function, a); };
  const auto binary = [&](auto function) { Map(result, function, a, b); };
  switch (op) {
    case ScalarOp::kNeg:
      return unary(std::negate());
    case ScalarOp::kAbs:
      return unary([](Real x) { return std::abs(x); });
    case ScalarOp::kExp:
      return unary([](Real x) { return std::exp(x); });
    case ScalarOp::kLog:
      return unary([](Real x) { return std::log(x); });
    case ScalarOp::kSqrt:
      return unary([](Real x) { return std::sqrt(x); });
    case ScalarOp::kErf:
      return unary([](Real x) { return std::erf(x); });
    case ScalarOp::kTanh:
      return unary([](Real x) { return std::tanh(x); });
    case ScalarOp::kSin:
      return unary([](Real x) { return std::sin(x); });
    case ScalarOp::kCos:
      return unary([](Real x) { return std::cos(x); });
    case ScalarOp::kFloor:
      return unary([](Real x) { return std::floor(x); });
    case ScalarOp::kCeil:
      return unary([](Real x) { return std::ceil(x); });
    case ScalarOp::kRound:
      return unary([](Real x) { return std::nearbyint(x); });
    case ScalarOp::kSigmoid:
      return unary([](double x) { return static_cast<Real>(1 / (1 + std::exp(-x))); });
    case ScalarOp::kAdd:
      return binary(std::plus());
    case ScalarOp::kSub:
      return binary(std::minus());
    case ScalarOp::kMul:
      return binary(std::multiplies());
    case ScalarOp::kDiv:
      return binary(std::divides());
    case ScalarOp::kRem:
      return binary([](Real x, Real y) { return std::fmod(x, y); });
    case ScalarOp::kPow:
      return binary([](Real x, Real y) { return std::pow(x, y); });
    case ScalarOp::kMulAdd:
      return Map(
          result, [](Real x, Real y, Real z) { return x * y + z; }, a, b, c);
    case ScalarOp::kSelect:
      return Map(
          result, [](int64_t x, Real y, Real z) { return x != 0 ? y : z; }, first.integers.data(),
          b, c);
    default:
      return ApplyOrdering(op, a, b, result, chunk.integers.data());
  }
}

// Unsigned arithmetic wraps.
int64_t MulAdd(uint64_t a, uint64_t b, uint64_t c) { return static_cast<int64_t>(a * b + c); }
int64_t Negate(int64_t a) { return MulAdd(a, -1, 0); }
int64_t Divide(int64_t a, int64_t b) { return b == 0 ? 0 : b == -1 ? Negate(a) : a / b; }
int64_t Remainder(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

int64_t Power(int64_t base, int64_t exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 == 0 ? 1 : base) : 0;
  int64_t power = 1;
  for (; exponent > 0; exponent /= 2, base = MulAdd(base, base, 0)) {
    if (exponent % 2 == 1) power = MulAdd(power, base, 0);
  }
  return power;
}

void ApplyToIntegers(ScalarOp op, const Chunk& first, const Chunk& second, const Chunk& third,
                     Chunk& chunk) {
  const int64_t* a = first.integers.data();
  const int64_t* b = second.integers.data();
  const int64_t* c = third.integers.data();
  int64_t* result = chunk.integers.data();
  switch (op) {
    case ScalarOp::kNeg:
      return Map(result, Negate, a);
    case ScalarOp::kAbs:
      return Map(
          result, [](int64_t x) { return x < 0 ? Negate(x) : x; }, a);
    case ScalarOp::kNot:
      return Map(result, std::logical_not(), a);
    case ScalarOp::kAnd:
      return Map(result, std::logical_and(), a, b);
    case ScalarOp::kOr:
      return Map(result, std::logical_or(), a, b);
    case ScalarOp::kXor:
      return Map(result, std::not_equal_to(), a, b);
    case ScalarOp::kAdd:
      return Map(
          result, [](int64_t x, int64_t y) { return MulAdd(x, 1, y); }, a, b);
    case ScalarOp::kSub:
      return Map(
          result, [](int64_t x, int64_t y) { return MulAdd(y, -1, x); }, a, b);
    case ScalarOp::kMul:
      return Map(
          result, [](int64_t x, int64_t y) { return MulAdd(x, y, 0); }, a, b);
    case ScalarOp::kDiv:
      return Map(result, Divide, a, b);
    case ScalarOp::kRem:
      return Map(result, Remainder, a, b);
    case ScalarOp::kPow:
      return Map(result, Power, a, b);
    case ScalarOp::kMulAdd:
      return Map(result, MulAdd, a, b, c);
    case ScalarOp::kBitNot:
      return Map(result, std::bit_not(), a);
    case ScalarOp::kBitAnd:
      return Map(result, std::bit_and(), a, b);
    case ScalarOp::kBitOr:
      return Map(result, std::bit_or(), a, b);
    case ScalarOp::kBitXor:
      return Map(result, std::bit_xor(), a, b);
    case ScalarOp::kShiftLeft:
      return Map(
          result, [](int64_t x, int64_t y) { return y >= 0 && y < 64 ? x << y : 0; }, a, b);
    case ScalarOp::kShiftRight:
      return Map(
          result, [](int64_t x, int64_t y) { return x >> (y >= 0 && y < 64 ? y : 63); }, a, b);
    case ScalarOp::kSelect:
      return Map(
          result, [](int64_t x, int64_t y, int64_t z) { return x != 0 ? y : z; }, a, b, c);
    default:
      return ApplyOrdering(op, a, b, result, result);
  }
}

// The other ops give u64 the bits that they give i64.
void ApplyToUnsigned(ScalarOp op, const Chunk& first, const Chunk& second, const Chunk& third,
                     Chunk& chunk) {
  const uint64_t* a = first.AsUnsigned();
  const uint64_t* b = second.AsUnsigned();
  auto* result = reinterpret_cast<uint64_t*>(chunk.integers.data());
  switch (op) {
    case ScalarOp::kAbs:
      return Map(result, std::identity(), a);
    case ScalarOp::kDiv:
      return Map(
          result, [](uint64_t x, uint64_t y) { return y == 0 ? 0 : x / y; }, a, b);
    case ScalarOp::kRem:
      return Map(
          result, [](uint64_t x, uint64_t y) { return y == 0 ? 0 : x % y; }, a, b);
    case ScalarOp::kShiftRight:
      return Map(
          result, [](uint64_t x, uint64_t y) { return y < 64 ? x >> y : 0; }, a, b);
    case ScalarOp::kSign:
      return Map(
          result, [](uint64_t x) { return uint64_t{x != 0}; }, a);
    case ScalarOp::kMax:
    case ScalarOp::kMin:
    case ScalarOp::kLess:
    case ScalarOp::kLessEqual:
      return ApplyOrdering(op, a, b, result, chunk.integers.data());
    default:
      return ApplyToIntegers(op, first, second, third, chunk);
  }
}

class Evaluator {
 public:
  Evaluator(const Formula& formula, std::span<const Operand> inputs, const Dims& shape)
      : terms_(formula.terms), inputs_(inputs), chunks_(terms_.size()) {
    for (size_t i = 0; i < terms_.size(); ++i) {
      const Term& term = terms_[i];
      const bool reads = term.kind == Term::Kind::kInput;
      walks_.emplace_back(reads ? BroadcastAxes(inputs[term.input].type->shape, shape)
                                : StridedAxes{});
      if (term.kind != Term::Kind::kLiteral) continue;
      std::visit(
          [&]<typename Number>(Number number) {
            StoreElements<Number>({&number, 1}, term.type, scratch_.data());
          },
          term.literal);
      chunks_[i].Load(term.type, scratch_.data(), 1);
      chunks_[i].floats.fill(chunks_[i].floats[0]);
      chunks_[i].doubles.fill(chunks_[i].doubles[0]);
      chunks_[i].integers.fill(chunks_[i].integers[0]);
    }
  }

  // Computes the next `count` elements of the result.
  void Next(int64_t count, std::byte* result) {
    for (size_t i = 0; i < terms_.size(); ++i) {
      const Term& term = terms_[i];
      if (term.kind == Term::Kind::kInput) Read(i, count);
      if (term.kind != Term::Kind::kApply) continue;
      const bool casts = term.op == ScalarOp::kCast;
      if (!casts) Apply(i);
      const size_t source = casts ? term.operands[0] : i;
      if (i + 1 == terms_.size())
        return chunks_[source].Store(terms_[source].type, term.type, result, count);
      // A trip through the stored type casts, rounds or wraps.
      if (casts ||
          (term.type != DType::kF32 && term.type != DType::kI64 && term.type != DType::kBool)) {
        chunks_[source].Store(terms_[source].type, term.type, scratch_.data(), count);
        chunks_[i].Load(term.type, scratch_.data(), count);
      }
    }
    chunks_.back().Store(terms_.back().type, terms_.back().type, result, count);
  }

 private:
  void Read(size_t index, int64_t count) {
    const Term& term = terms_[index];
    const std::byte* stored = inputs_[term.input].value->bytes().data();
    for (int64_t filled = 0; filled < count;) {
      StridedRun run = walks_[index].Next(count - filled);
      run.target = filled;
      CopyRun(run, SizeOf(term.type), stored, scratch_.data());
      filled += run.axis.count;
    }
    chunks_[index].Load(term.type, scratch_.data(), count);
  }

  void Apply(size_t index) {
    const Term& term = terms_[index];
    const auto operand = [&](int i) { return term.operands[std::min(i, term.arity() - 1)]; };
    const DType type = terms_[operand(2)].type;
    const auto apply = type == DType::kF64   ? ApplyToReals<double>
                       : IsFloat(type)       ? ApplyToReals<float>
                       : type == DType::kU64 ? ApplyToUnsigned
                                             : ApplyToIntegers;
    apply(term.op, chunks_[operand(0)], chunks_[operand(1)], chunks_[operand(2)], chunks_[index]);
  }

  const std::vector<Term>& terms_;
  std::span<const Operand> inputs_;
  std::vector<Chunk> chunks_;       // One for each term.
  std::vector<StridedWalk> walks_;  // Likewise.
  alignas(int64_t) std::array<std::byte, kChunk * sizeof(int64_t)> scratch_{};
};

}  // namespace

void EvaluateFormula(const Formula& formula, std::span<const Operand> inputs, Tensor& result) {
  const TensorType& type = result.type();
  const int64_t elements = type.elements();
  std::byte* stored = result.mutable_bytes().data();
  Evaluator evaluator(formula, inputs, type.shape);
  for (int64_t start = 0; start < elements; start += kChunk) {
    evaluator.Next(std::min(kChunk, elements - start), stored + start * SizeOf(type.dtype));
  }
}

}  // namespace kiln::ir::ops
