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
#include "hwy/highway.h"
#include "simulator/values/float_ops_inl.h"
#include "simulator/values/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace kiln::simulator::HWY_NAMESPACE {
namespace {

template <DType kType>
void WidenRows(const std::byte* source, Rows rows, float* packed) {
  constexpr int64_t kSize = ir::SizeOf(kType);
  const int64_t whole = rows.length - rows.length % kLanes;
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
  const int64_t whole = rows.length - rows.length % kLanes;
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

HWY_INLINE V Finished(V sum, V bias, V slope, bool clips) {
  const V x = hn::Add(sum, bias);
  return hn::IfThenElse(hn::Le(x, hn::Zero(kD)), clips ? hn::Zero(kD) : hn::Mul(x, slope), x);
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
  OverflowWatch watch;
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) watch.See(hn::LoadU(kD, values + i));
  return watch.Saw(dtype) || std::any_of(values + i, values + count, [&](float value) {
           return std::abs(value) >= OverflowWatch::LeastTooLarge(dtype) &&
                  std::abs(value) < kInfinity;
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
  const auto unary = [&](float (*f)(float)) { std::transform(a, a + count, out, f); };
  const auto binary = [&](float (*f)(float, float)) { std::transform(a, a + count, b, out, f); };
  WithFloatOp(op, each, unary, binary);
}

void FinishSums(const float* sums, Rows rows, const float* bias,
                std::optional<float> negative_slope, float* packed) {
  const V slope = hn::Set(kD, negative_slope.value_or(1));
  const bool clips = negative_slope == 0;
  for (int64_t lane = 0; lane < kSimdFloats; lane += kLanes) {
    const V offset = hn::LoadU(kD, bias + lane);
    for (int64_t r = 0; r < rows.count; ++r) {
      const V sum = hn::LoadU(kD, sums + r * rows.stride + lane);
      hn::StoreU(Finished(sum, offset, slope, clips), kD, packed + r * kSimdFloats + lane);
    }
  }
}

bool StoreSums(const float* sums, Rows rows, const float* bias, std::optional<float> negative_slope,
               DType dtype, std::byte* target, int64_t target_stride) {
  const V slope = hn::Set(kD, negative_slope.value_or(1));
  const bool clips = negative_slope == 0;
  OverflowWatch watch;
  WithCoreFloat(dtype, [&]<DType kType>() HWY_ATTR {
    constexpr int64_t kSize = ir::SizeOf(kType);
    OverflowWatch own;
    for (int64_t r = 0; r < rows.count; ++r) {
#pragma GCC unroll 4
      for (int64_t lane = 0; lane < kSimdFloats; lane += kLanes) {
        const V sum = hn::LoadU(kD, sums + r * rows.stride + lane);
        const V x = Finished(sum, hn::LoadU(kD, bias + lane), slope, clips);
        if constexpr (kType != DType::kF32) own.See(x);
        StoreAs<kType>(x, target + (r * target_stride + lane) * kSize);
      }
    }
    watch = own;
  });
  return watch.Saw(dtype);
}

int64_t RunningTarget() { return HWY_TARGET; }

}  // namespace kiln::simulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::simulator {

HWY_EXPORT(Widen);
HWY_EXPORT(Narrow);
HWY_EXPORT(Overflows);
HWY_EXPORT(ApplyFloats);
HWY_EXPORT(FinishSums);
HWY_EXPORT(StoreSums);
HWY_EXPORT(RunningTarget);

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

bool StoreSums(const float* sums, Rows rows, const float* bias, std::optional<float> negative_slope,
               ir::DType dtype, std::byte* target, int64_t target_stride) {
  return HWY_DYNAMIC_DISPATCH(StoreSums)(sums, rows, bias, negative_slope, dtype, target,
                                         target_stride);
}

const char* SimdName() {
  switch (HWY_DYNAMIC_DISPATCH(RunningTarget)()) {
    case HWY_AVX3:
      return "AVX-512";
    case HWY_AVX2:
      return "AVX2";
    case HWY_NEON:
      return "NEON";
    default:
      return "plain C++";
  }
}

bool LimitSimd(std::string_view limit) {
  if (limit == "avx2") hwy::DisableTargets(HWY_AVX3);
  if (limit == "none") hwy::DisableTargets(HWY_AVX3 | HWY_AVX2 | HWY_NEON);
  return limit.empty() || limit == "avx2" || limit == "none";
}

}  // namespace kiln::simulator
#endif
