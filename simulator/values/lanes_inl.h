// Vectors of floats, and how they are loaded from and stored as other types.
// Highway includes this again for each instruction set.
#if defined(KILN_SIMULATOR_VALUES_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef KILN_SIMULATOR_VALUES_LANES_INL_H_
#undef KILN_SIMULATOR_VALUES_LANES_INL_H_
#else
#define KILN_SIMULATOR_VALUES_LANES_INL_H_
#endif

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "hwy/highway.h"
#include "ir/dtype.h"
#include "ir/elements.h"
#include "ir/scalar_op.h"
#include "simulator/values/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kiln::simulator::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using ir::DType;
using ir::ScalarOp;
using D = hn::CappedTag<float, kSimdFloats>;
using V = hn::Vec<D>;

inline constexpr D kD;
inline constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(kD));
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
// Highway's stand-ins for the conversion instructions neither round nor keep infinities.
inline constexpr bool kConvertsHalves = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;

inline constexpr hn::RebindToSigned<D> kWords;

template <DType kType>
using ByteOf = std::conditional_t<kType == DType::kI8, int8_t, uint8_t>;

template <DType kType>
HWY_INLINE V LoadAs(const std::byte* at) {
  if constexpr (kType == DType::kF32) {
    return hn::LoadU(kD, reinterpret_cast<const float*>(at));
  } else if constexpr (kType == DType::kF16 && !kConvertsHalves) {
    std::array<float, kLanes> floats;
    ir::LoadElements<float>(kType, at, floats);
    return hn::LoadU(kD, floats.data());
  } else if constexpr (kType == DType::kI32) {
    return hn::ConvertTo(kD, hn::LoadU(kWords, reinterpret_cast<const int32_t*>(at)));
  } else if constexpr (kType == DType::kI8 || kType == DType::kU8) {
    const hn::Rebind<ByteOf<kType>, D> bytes;
    return hn::ConvertTo(
        kD, hn::PromoteTo(kWords, hn::LoadU(bytes, reinterpret_cast<const ByteOf<kType>*>(at))));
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
  } else if constexpr (kType == DType::kF16 && !kConvertsHalves) {
    std::array<float, kLanes> floats;
    hn::StoreU(value, kD, floats.data());
    ir::StoreElements<float>(floats, kType, at);
  } else if constexpr (!ir::IsFloat(kType)) {
    const V number = hn::IfThenZeroElse(hn::IsNaN(value), value);
    if constexpr (kType == DType::kI32) {
      // The conversion saturates.
      hn::StoreU(hn::ConvertTo(kWords, number), kWords, reinterpret_cast<int32_t*>(at));
    } else {
      using Limits = std::numeric_limits<ByteOf<kType>>;
      const V held = hn::Clamp(number, hn::Set(kD, Limits::min()), hn::Set(kD, Limits::max()));
      const hn::Rebind<ByteOf<kType>, D> bytes;
      hn::StoreU(hn::DemoteTo(bytes, hn::ConvertTo(kWords, held)), bytes,
                 reinterpret_cast<ByteOf<kType>*>(at));
    }
  } else if constexpr (kType == DType::kF16) {
    const hn::Rebind<hwy::float16_t, D> half;
    hn::StoreU(hn::DemoteTo(half, value), half, reinterpret_cast<hwy::float16_t*>(at));
  } else {
    static_assert(kType == DType::kBF16);
    const hn::RebindToUnsigned<D> wide;
    const hn::Rebind<uint16_t, D> half;
    const V quiet = hn::Set(kD, std::numeric_limits<float>::quiet_NaN());
    const auto bits =
        hn::BitCast(wide, hn::IfThenElse(hn::IsNaN(value), hn::CopySign(quiet, value), value));
    const auto to_even = hn::And(hn::ShiftRight<16>(bits), hn::Set(wide, 1));
    const auto top = hn::ShiftRight<16>(hn::Add(hn::Add(bits, to_even), hn::Set(wide, 0x7FFF)));
    hn::StoreU(hn::DemoteTo(half, hn::BitCast(hn::RebindToSigned<D>(), top)), half,
               reinterpret_cast<uint16_t*>(at));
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

// Finds the finite floats that are too large for a 16-bit type.
class OverflowWatch {
 public:
  HWY_INLINE void See(V value) {
    const V size = hn::Abs(value);
    largest_ = hn::Max(largest_, hn::IfThenElseZero(hn::Lt(size, hn::Set(kD, kInfinity)), size));
  }
  HWY_INLINE bool Saw(DType dtype) const {
    return !hn::AllFalse(kD, hn::Le(hn::Set(kD, LeastTooLarge(dtype)), largest_));
  }
  // The least magnitude that rounds to infinity.
  static constexpr float LeastTooLarge(DType dtype) {
    return dtype == DType::kF16 ? 0x1.ffep15F : dtype == DType::kBF16 ? 0x1.ffp127F : kInfinity;
  }

  HWY_INLINE OverflowWatch() : largest_(hn::Zero(kD)) {}

 private:
  V largest_;
};

}  // namespace kiln::simulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
