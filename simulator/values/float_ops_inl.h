// The scalar ops on vectors of floats.
// Highway includes this again for each instruction set.
#if defined(KILN_SIMULATOR_VALUES_FLOAT_OPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef KILN_SIMULATOR_VALUES_FLOAT_OPS_INL_H_
#undef KILN_SIMULATOR_VALUES_FLOAT_OPS_INL_H_
#else
#define KILN_SIMULATOR_VALUES_FLOAT_OPS_INL_H_
#endif

#include <array>
#include <cmath>
#include <limits>

#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"
#include "ir/scalar_op.h"
#include "simulator/values/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace kiln::simulator::HWY_NAMESPACE {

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

// Calls each(f) with the op as a function of vectors. What Highway lacks, or has for part of the
// domain only, goes to `unary` or `binary` as a function of floats. It does not take kCast.
HWY_INLINE void WithFloatOp(ScalarOp op, auto&& each, auto&& unary, auto&& binary) {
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

}  // namespace kiln::simulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
