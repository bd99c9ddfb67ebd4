// Ascend C: the calls that are sequences of vector instructions. Each works in a scratch buffer
// that it is given, or else in the part of UB that no buffer has taken.
#ifndef KILN_ASCEND_C_COMPOSED_H_
#define KILN_ASCEND_C_COMPOSED_H_

#include "copies.h"
#include "reductions.h"

namespace kiln::abi {

template <typename T>
void Compose(const Site& site, Composed::Function function, const AscendC::LocalTensor<T>& target,
             const Ref& a, const Ref& b, int64_t count,
             const AscendC::LocalTensor<uint8_t>& scratch, float scalar = 1) {
  OnVectors<T>(site, Composed{function, target.ref(), a, b, count, scratch.ref(), scratch.GetSize(),
                              scalar});
}

template <typename T>
Ref TensorOrScalar(const AscendC::LocalTensor<T>& tensor) {
  return tensor.ref();
}
template <typename T>
Ref TensorOrScalar(const T& scalar) {
  return Immediate(scalar);
}

}  // namespace kiln::abi

namespace AscendC {

// A count of -1 means the whole tensor.
#define KILN_FUNCTION(Name, function, scalar)                                                      \
  template <typename T, bool = false, bool = false>                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                  \
            const LocalTensor<uint8_t>& scratch, int64_t count = -1, KilnSite site = KilnSite()) { \
    abi::Compose(site, abi::Composed::Function::function, dst, src.ref(), {},                      \
                 count < 0 ? src.GetSize() : count, scratch, scalar);                              \
  }                                                                                                \
  template <typename T, bool = false, bool = false>                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count = -1,              \
            KilnSite site = KilnSite()) {                                                          \
    Name(dst, src, LocalTensor<uint8_t>(), count, site);                                           \
  }
KILN_FUNCTION(Sigmoid, kSigmoid, 1)
KILN_FUNCTION(Tanh, kTanh, 1)
KILN_FUNCTION(Log2, kLog2, 1)
KILN_FUNCTION(Log10, kLog10, 1)
KILN_FUNCTION(Floor, kFloor, 1)
KILN_FUNCTION(Ceil, kCeil, 1)
KILN_FUNCTION(Round, kRound, 1)
KILN_FUNCTION(Trunc, kTrunc, 1)
KILN_FUNCTION(Frac, kFrac, 1)
KILN_FUNCTION(Sign, kSign, 1)
KILN_FUNCTION(Erf, kErf, 1)
KILN_FUNCTION(Sin, kSin, 1)
KILN_FUNCTION(Cos, kCos, 1)
KILN_FUNCTION(Gelu, kGelu, 1)
KILN_FUNCTION(FasterGeluV2, kFasterGeluV2, 1)
KILN_FUNCTION(Silu, kSwish, 1)
KILN_FUNCTION(FasterGelu, kSwish, 1.702F)
#undef KILN_FUNCTION

#define KILN_FUNCTION_OF_TWO(Name, function, First, Second)                                        \
  template <typename T, bool = false>                                                              \
  void Name(const LocalTensor<T>& dst, const First& a, const Second& b,                            \
            const LocalTensor<uint8_t>& scratch, int64_t count = -1, KilnSite site = KilnSite()) { \
    abi::Compose(site, abi::Composed::Function::function, dst, abi::TensorOrScalar<T>(a),          \
                 abi::TensorOrScalar<T>(b), count < 0 ? dst.GetSize() : count, scratch);           \
  }                                                                                                \
  template <typename T, bool = false>                                                              \
  void Name(const LocalTensor<T>& dst, const First& a, const Second& b, int64_t count = -1,        \
            KilnSite site = KilnSite()) {                                                          \
    Name<T>(dst, a, b, LocalTensor<uint8_t>(), count, site);                                       \
  }
KILN_FUNCTION_OF_TWO(Power, kPower, LocalTensor<T>, LocalTensor<T>)
KILN_FUNCTION_OF_TWO(Power, kPower, LocalTensor<T>, abi::Same<T>)
KILN_FUNCTION_OF_TWO(Power, kPower, abi::Same<T>, LocalTensor<T>)
KILN_FUNCTION_OF_TWO(Xor, kXor, LocalTensor<T>, LocalTensor<T>)
#undef KILN_FUNCTION_OF_TWO

template <typename T, bool = false>
void Log(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count = -1,
         KilnSite site = KilnSite()) {
  Ln(dst, src, count < 0 ? src.GetSize() : count, site);
}
// Kiln's exponential is exact to the last bit or two, so the length of a series changes nothing.
template <typename T, uint8_t, bool = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count,
         KilnSite site = KilnSite()) {
  Exp<T>(dst, src, static_cast<int32_t>(count), site);
}
template <typename T, uint8_t kTerms, bool = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
         uint32_t count, KilnSite site = KilnSite()) {
  Exp<T, kTerms>(dst, src, count, site);
}
template <typename T, typename U, bool = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, abi::Same<U> scalar,
          const LocalTensor<uint8_t>&, uint32_t count, KilnSite site = KilnSite()) {
  Axpy(dst, src, scalar, static_cast<int32_t>(count), site);
}
template <typename T, bool = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, abi::Same<T> beta,
           KilnSite site = KilnSite()) {
  abi::Compose(site, abi::Composed::Function::kSwish, dst, src.ref(), {}, count, {}, beta);
}
template <typename T, bool = false>
void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            float beta, const LocalTensor<uint8_t>& scratch, int64_t count = -1,
            KilnSite site = KilnSite()) {
  abi::Compose(site, abi::Composed::Function::kSwiGlu, dst, src1.ref(), src0.ref(),
               count < 0 ? src0.GetSize() : count, scratch, beta);
}
template <typename T, bool = false>
void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            float beta, int64_t count = -1, KilnSite site = KilnSite()) {
  SwiGLU(dst, src0, src1, beta, LocalTensor<uint8_t>(), count, site);
}

#define KILN_CLAMP(Name, With)                                                                 \
  template <typename T, bool = false>                                                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, abi::Same<T> bound,          \
            uint32_t count, KilnSite site = KilnSite()) {                                      \
    With(dst, src, bound, count, site);                                                        \
  }                                                                                            \
  template <typename T, bool = false>                                                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&, \
            abi::Same<T> bound, uint32_t count, KilnSite site = KilnSite()) {                  \
    With(dst, src, bound, count, site);                                                        \
  }
KILN_CLAMP(ClampMax, Mins)
KILN_CLAMP(ClampMin, Maxs)
#undef KILN_CLAMP

#define KILN_BROADCAST(Name)                                                                   \
  template <typename T, int32_t kRank, int32_t kAxis, bool = false>                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* shape,       \
            const uint32_t* src_shape, const LocalTensor<uint8_t>& scratch = {},               \
            KilnSite site = KilnSite()) {                                                      \
    static_assert(kRank == 1 || kRank == 2, "Broadcast takes one or two axes");                \
    const int64_t rows = kRank == 1 ? 1 : shape[0];                                            \
    const int64_t columns = shape[kRank - 1];                                                  \
    const bool same = src_shape[kAxis] == shape[kAxis];                                        \
    abi::OnVectors<T>(                                                                         \
        site,                                                                                  \
        abi::Broadcast{dst.ref(), src.ref(), same ? 1 : rows, same ? rows * columns : columns, \
                       !same && kAxis == kRank - 1, scratch.ref(), scratch.GetSize()});        \
  }
KILN_BROADCAST(Broadcast)
KILN_BROADCAST(BroadCast)
#undef KILN_BROADCAST

template <typename T>
void ArithProgression(const LocalTensor<T>& dst, abi::Same<T> first, abi::Same<T> step,
                      int32_t count, KilnSite site = KilnSite()) {
  CreateVecIndex(dst, T{0}, count, site);
  PipeBarrier<PIPE_V>(site);
  Muls(dst, dst, step, count, site);
  PipeBarrier<PIPE_V>(site);
  Adds(dst, dst, first, count, site);
}
template <typename T>
void Arange(const LocalTensor<T>& dst, abi::Same<T> first, abi::Same<T> step, int32_t count,
            KilnSite site = KilnSite()) {
  ArithProgression(dst, first, step, count, site);
}

// Each of `m` rows has `n` sums, of which the first `calCount` are multiplied by their scales.
struct DequantParams {
  uint32_t m = 0, n = 0, calCount = 0;
};
template <typename T>
void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src,
                   const LocalTensor<float>& scales, const LocalTensor<uint8_t>& room,
                   const DequantParams& p, KilnSite site = KilnSite()) {
  const auto count = static_cast<int32_t>(p.calCount);
  if constexpr (std::is_same_v<T, float>) {
    Cast(dst, src, RoundMode::CAST_RINT, p.m * p.n, site);
    PipeBarrier<PIPE_V>(site);
    for (uint32_t row = 0; row < p.m; ++row)
      Mul(dst[row * p.n], dst[row * p.n], scales, count, site);
  } else {
    const LocalTensor<float> wide = room.template ReinterpretCast<float>();
    const uint32_t pitch = (p.n + 15) / 16 * 16;
    for (uint32_t row = 0; row < p.m; ++row) {
      AscendDequant(wide, src[row * p.n], scales, room, {1, p.n, p.calCount}, site);
      PipeBarrier<PIPE_V>(site);
      Cast(dst[row * pitch], wide, RoundMode::CAST_RINT, count, site);
      PipeBarrier<PIPE_V>(site);
    }
  }
}

struct SumParams {
  uint32_t outter = 1, inner = 0, n = 0;
};
template <typename T, int32_t = -1, bool = false, bool = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SumParams& p,
         KilnSite site = KilnSite()) {
  for (uint32_t row = 0; row < p.outter; ++row)
    ReduceSum(dst[row], src[row * p.inner], src, static_cast<int32_t>(p.n), false, site);
}
template <typename T, int32_t = -1, bool = false, bool = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
         const SumParams& p, KilnSite site = KilnSite()) {
  Sum(dst, src, p, site);
}

#define KILN_FILL(Name)                                                                        \
  template <typename T>                                                                        \
  void Name(const GlobalTensor<T>& dst, uint64_t count, abi::Same<T> value = {},               \
            KilnSite site = KilnSite()) {                                                      \
    abi::OnVectors<T>(                                                                         \
        site, abi::FillGlobal{dst.ref(), abi::Immediate(value), static_cast<int64_t>(count)}); \
  }
KILN_FILL(InitOutput)
KILN_FILL(InitGlobalMemory)
KILN_FILL(Fill)
#undef KILN_FILL

}  // namespace AscendC

#endif  // KILN_ASCEND_C_COMPOSED_H_
