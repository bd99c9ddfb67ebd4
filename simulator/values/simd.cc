#include "simulator/values/simd.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "ir/elements.h"
#include "simulator/values/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/values/simd.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, so that each pass sees them.
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace kiln::simulator::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using ir::DType;
using ir::ScalarOp;
using D = hn::CappedTag<float, kSimdFloats>;
using V = hn::Vec<D>;

constexpr D kD;
constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(kD));
constexpr float kInfinity = std::numeric_limits<float>::infinity();
// Highway's stand-ins for the conversion instructions neither round nor keep infinities.
constexpr bool kConvertsHalves = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;

template <DType kType>
HWY_INLINE V LoadAs(const std::byte* at) {
  if constexpr (kType == DType::kF32) {
    return hn::LoadU(kD, reinterpret_cast<const float*>(at));
  } else if constexpr (kType == DType::kF16) {
    const hn::Rebind<hwy::float16_t, D> half;
    return hn::PromoteTo(kD, hn::LoadU(half, reinterpret_cast<const hwy::float16_t*>(at)));
  } else {
    static_assert(kType == DType::kBF16);
    const hn::Rebind<uint16_t, D> half;
    const auto bits = hn::PromoteTo(hn::RebindToUnsigned<D>(),
                                    hn::LoadU(half, reinterpret_cast<const uint16_t*>(at)));
    return hn::BitCast(kD, hn::ShiftLeft<16>(bits));
  }
}

template <DType kType>
HWY_INLINE void StoreAs(V value, std::byte* at) {
  if constexpr (kType == DType::kF32) {
    hn::StoreU(value, kD, reinterpret_cast<float*>(at));
  } else if constexpr (kType == DType::kF16) {
    const hn::Rebind<hwy::float16_t, D> half;
    hn::StoreU(hn::DemoteTo(half, value), half, reinterpret_cast<hwy::float16_t*>(at));
  } else {
    static_assert(kType == DType::kBF16);
    const hn::RebindToUnsigned<D> wide;
    const hn::Rebind<uint16_t, D> half;
    const V quiet = hn::Set(kD, std::numeric_limits<float>::quiet_NaN());
    const auto bits = hn::BitCast(wide, hn::IfThenElse(hn::IsNaN(value), quiet, value));
    const auto to_even = hn::And(hn::ShiftRight<16>(bits), hn::Set(wide, 1));
    const auto top = hn::ShiftRight<16>(hn::Add(hn::Add(bits, to_even), hn::Set(wide, 0x7FFF)));
    hn::StoreU(hn::DemoteTo(half, hn::BitCast(hn::RebindToSigned<D>(), top)), half,
               reinterpret_cast<uint16_t*>(at));
  }
}

// How much of a row goes through vectors.
template <DType kType>
int64_t VectorPart(int64_t length) {
  return kType == DType::kF16 && !kConvertsHalves ? 0 : length - length % kLanes;
}

template <DType kType>
void WidenRows(const std::byte* source, Rows rows, float* packed) {
  constexpr int64_t kSize = ir::SizeOf(kType);
  const int64_t whole = VectorPart<kType>(rows.length);
  for (int64_t r = 0; r < rows.count; ++r, source += rows.stride * kSize, packed += rows.length) {
    for (int64_t i = 0; i < whole; i += kLanes) {
      hn::StoreU(LoadAs<kType>(source + i * kSize), kD, packed + i);
    }
    if (whole < rows.length) {
      ir::LoadElements<float>(kType, source + whole * kSize,
                              {packed + whole, packed + rows.length});
    }
  }
}

template <DType kType>
void NarrowRows(const float* packed, std::byte* target, Rows rows) {
  constexpr int64_t kSize = ir::SizeOf(kType);
  const int64_t whole = VectorPart<kType>(rows.length);
  for (int64_t r = 0; r < rows.count; ++r, target += rows.stride * kSize, packed += rows.length) {
    for (int64_t i = 0; i < whole; i += kLanes) {
      StoreAs<kType>(hn::LoadU(kD, packed + i), target + i * kSize);
    }
    if (whole < rows.length) {
      ir::StoreElements<float>({packed + whole, packed + rows.length}, kType,
                               target + whole * kSize);
    }
  }
}

HWY_INLINE V KeepNaN(V x, V result) { return hn::IfThenElse(hn::IsNaN(x), x, result); }
HWY_INLINE V AsNumber(hn::Mask<D> mask) { return hn::IfThenElseZero(mask, hn::Set(kD, 1)); }

HWY_INLINE V Exp(V x) {
  const V limit = hn::Set(kD, 104);  // Where Highway's domain ends; the result is infinite by then.
  return KeepNaN(x, hn::Exp(kD, hn::Clamp(x, hn::Sub(hn::Neg(limit), hn::Set(kD, 1)), limit)));
}

template <size_t kTerms>
HWY_INLINE V Polynomial(V x, const std::array<float, kTerms>& highest_first) {
  V sum = hn::Set(kD, highest_first[0]);
#pragma GCC unroll 8
  for (size_t i = 1; i < kTerms; ++i) sum = hn::MulAdd(sum, x, hn::Set(kD, highest_first[i]));
  return sum;
}

// Least-squares fits at Chebyshev nodes: erf(x) / x in x * x up to 1, and log(erfc(x)) from there
// to 4, where erf rounds to 1.
HWY_INLINE V Erf(V x) {
  constexpr std::array kNear = {7.93349391e-05F, -0.00080348464F, 0.00519121857F, -0.0268553998F,
                                0.112836257F,    -0.376126289F,   1.12837923F};
  constexpr std::array kFar = {-2.0572752e-05F, 0.000428496627F, -0.00414246088F, 0.0250447653F,
                               -0.108165376F,   -0.633450747F,   -1.12946355F,    0.000163986566F};
  const V one = hn::Set(kD, 1);
  const V size = hn::Min(hn::Abs(x), hn::Set(kD, 4));
  const V near = hn::Mul(size, Polynomial(hn::Mul(size, size), kNear));
  const V far = hn::Sub(one, hn::Exp(kD, Polynomial(size, kFar)));
  return KeepNaN(x, hn::CopySignToAbs(hn::IfThenElse(hn::Lt(size, one), near, far), x));
}

// Calls visit(f) with the op as a function of two vectors, if it is one that can fold.
HWY_INLINE void WithFold(ScalarOp op, auto&& visit) {
  switch (op) {
    case ScalarOp::kAdd:
      return visit([](V x, V y) HWY_ATTR { return hn::Add(x, y); });
    case ScalarOp::kMul:
      return visit([](V x, V y) HWY_ATTR { return hn::Mul(x, y); });
    case ScalarOp::kMax:
      return visit([](V x, V y) HWY_ATTR { return KeepNaN(x, KeepNaN(y, hn::Max(x, y))); });
    default:
      return visit([](V x, V y) HWY_ATTR { return KeepNaN(x, KeepNaN(y, hn::Min(x, y))); });
  }
}

// Calls visit.operator()<kType>() for one of the float types that the cores compute in.
HWY_INLINE void WithCoreFloat(DType dtype, auto&& visit) {
  switch (dtype) {
    case DType::kF32:
      return visit.template operator()<DType::kF32>();
    case DType::kF16:
      return visit.template operator()<DType::kF16>();
    case DType::kBF16:
      return visit.template operator()<DType::kBF16>();
    default:
      HWY_ABORT("the verifier let through float arithmetic in %s", TraitsOf(dtype).name);
  }
}

}  // namespace

void Widen(DType dtype, const std::byte* source, Rows rows, float* packed) {
  WithCoreFloat(dtype, [&]<DType kType>() HWY_ATTR { WidenRows<kType>(source, rows, packed); });
}

void Narrow(const float* packed, DType dtype, std::byte* target, Rows rows) {
  WithCoreFloat(dtype, [&]<DType kType>() HWY_ATTR { NarrowRows<kType>(packed, target, rows); });
}

bool Overflows(const float* values, int64_t count, DType dtype) {
  if (dtype != DType::kF16 && dtype != DType::kBF16) return false;
  const float least = dtype == DType::kF16 ? 0x1.ffep15F : 0x1.ffp127F;  // It rounds to infinity.
  const V limit = hn::Set(kD, least);
  const V infinity = hn::Set(kD, kInfinity);
  auto found = hn::FirstN(kD, 0);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const V size = hn::Abs(hn::LoadU(kD, values + i));
    found = hn::Or(found, hn::And(hn::Le(limit, size), hn::Lt(size, infinity)));
  }
  return !hn::AllFalse(kD, found) || std::any_of(values + i, values + count, [&](float value) {
    return std::abs(value) >= least && std::abs(value) < kInfinity;
  });
}

void ApplyFloats(ScalarOp op, const float* a, const float* b, const float* c, float* out,
                 int64_t count) {
  const auto each = [&](auto f) HWY_ATTR {
    for (int64_t i = 0; i < count; i += kLanes) {
      if constexpr (std::is_invocable_v<decltype(f), V>) {
        hn::StoreU(f(hn::LoadU(kD, a + i)), kD, out + i);
      } else if constexpr (std::is_invocable_v<decltype(f), V, V>) {
        hn::StoreU(f(hn::LoadU(kD, a + i), hn::LoadU(kD, b + i)), kD, out + i);
      } else {
        hn::StoreU(f(hn::LoadU(kD, a + i), hn::LoadU(kD, b + i), hn::LoadU(kD, c + i)), kD,
                   out + i);
      }
    }
  };
  // For what Highway lacks, or has for part of the domain only.
  const auto unary = [&](float (*f)(float)) { std::transform(a, a + count, out, f); };
  const auto binary = [&](float (*f)(float, float)) { std::transform(a, a + count, b, out, f); };
  const V zero = hn::Zero(kD);
  const V one = hn::Set(kD, 1);
  switch (op) {
    case ScalarOp::kNeg:
      return each([](V x) HWY_ATTR { return hn::Neg(x); });
    case ScalarOp::kAbs:
      return each([](V x) HWY_ATTR { return hn::Abs(x); });
    case ScalarOp::kSign:
      return each([&](V x) HWY_ATTR {
        return KeepNaN(x, hn::Sub(AsNumber(hn::Lt(zero, x)), AsNumber(hn::Lt(x, zero))));
      });
    case ScalarOp::kExp:
      return each([](V x) HWY_ATTR { return Exp(x); });
    case ScalarOp::kLog:
      return unary(logf);
    case ScalarOp::kSqrt:
      return each([](V x) HWY_ATTR { return hn::Sqrt(x); });
    case ScalarOp::kErf:
      return each([](V x) HWY_ATTR { return Erf(x); });
    case ScalarOp::kTanh:
      return each([](V x) HWY_ATTR {
        const V flat = hn::Set(kD, 16);
        return KeepNaN(x, hn::Tanh(kD, hn::Clamp(x, hn::Neg(flat), flat)));
      });
    case ScalarOp::kSigmoid:
      return each([&](V x) HWY_ATTR { return hn::Div(one, hn::Add(one, Exp(hn::Neg(x)))); });
    case ScalarOp::kSin:
      return unary(sinf);
    case ScalarOp::kCos:
      return unary(cosf);
    // Highway's plain C++ target loses the sign of a zero result.
    case ScalarOp::kFloor:
      return each([](V x) HWY_ATTR { return hn::CopySign(hn::Floor(x), x); });
    case ScalarOp::kCeil:
      return each([](V x) HWY_ATTR { return hn::CopySign(hn::Ceil(x), x); });
    case ScalarOp::kRound:
      return each([](V x) HWY_ATTR { return hn::CopySign(hn::Round(x), x); });
    case ScalarOp::kSub:
      return each([](V x, V y) HWY_ATTR { return hn::Sub(x, y); });
    case ScalarOp::kDiv:
      return each([](V x, V y) HWY_ATTR { return hn::Div(x, y); });
    case ScalarOp::kRem:
      // A NaN must have the bits that the emitted sequence gives it.
      return binary([](float x, float y) {
        const float rest = fmodf(x, y);
        return std::isnan(rest) ? std::numeric_limits<float>::quiet_NaN() : rest;
      });
    case ScalarOp::kPow:
      return binary(powf);
    case ScalarOp::kEqual:
      return each([](V x, V y) HWY_ATTR { return AsNumber(hn::Eq(x, y)); });
    case ScalarOp::kLess:
      return each([](V x, V y) HWY_ATTR { return AsNumber(hn::Lt(x, y)); });
    case ScalarOp::kLessEqual:
      return each([](V x, V y) HWY_ATTR { return AsNumber(hn::Le(x, y)); });
    case ScalarOp::kSelect:
      return each([&](V x, V y, V z) HWY_ATTR { return hn::IfThenElse(hn::Eq(x, zero), z, y); });
    case ScalarOp::kMulAdd:
      return each([](V x, V y, V z) HWY_ATTR { return hn::MulAdd(x, y, z); });
    default:
      return WithFold(op, each);
  }
}

void FinishSums(const float* sums, Rows rows, const float* bias,
                std::optional<float> negative_slope, float* packed) {
  const V slope = hn::Set(kD, negative_slope.value_or(1));
  const bool clips = negative_slope == 0;
  for (int64_t lane = 0; lane < kSimdFloats; lane += kLanes) {
    const V offset = hn::LoadU(kD, bias + lane);
    for (int64_t r = 0; r < rows.count; ++r) {
      const V x = hn::Add(hn::LoadU(kD, sums + r * rows.stride + lane), offset);
      const V scaled = clips ? hn::Zero(kD) : hn::Mul(x, slope);
      hn::StoreU(hn::IfThenElse(hn::Le(x, hn::Zero(kD)), scaled, x), kD,
                 packed + r * kSimdFloats + lane);
    }
  }
}

}  // namespace kiln::simulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::simulator {

HWY_EXPORT(Widen);
HWY_EXPORT(Narrow);
HWY_EXPORT(Overflows);
HWY_EXPORT(ApplyFloats);
HWY_EXPORT(FinishSums);

void Widen(ir::DType dtype, const std::byte* source, Rows rows, float* packed) {
  HWY_DYNAMIC_DISPATCH(Widen)(dtype, source, rows, packed);
}

void Narrow(const float* packed, ir::DType dtype, std::byte* target, Rows rows) {
  HWY_DYNAMIC_DISPATCH(Narrow)(packed, dtype, target, rows);
}

bool Overflows(const float* values, int64_t count, ir::DType dtype) {
  return HWY_DYNAMIC_DISPATCH(Overflows)(values, count, dtype);
}

void ApplyFloats(ir::ScalarOp op, const float* a, const float* b, const float* c, float* out,
                 int64_t count) {
  HWY_DYNAMIC_DISPATCH(ApplyFloats)(op, a, b, c, out, count);
}

void FinishSums(const float* sums, Rows rows, const float* bias,
                std::optional<float> negative_slope, float* packed) {
  HWY_DYNAMIC_DISPATCH(FinishSums)(sums, rows, bias, negative_slope, packed);
}

}  // namespace kiln::simulator
#endif
