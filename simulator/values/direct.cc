#include "simulator/values/direct.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>

#include "simulator/values/planes.h"
#include "simulator/values/simd.h"
#include "simulator/values/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/values/direct.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, so that each pass sees them.
#include "hwy/highway.h"
#include "simulator/values/float_ops_inl.h"
#include "simulator/values/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace kiln::simulator::HWY_NAMESPACE {
namespace {

// A source whose rows are each one number reads a vector's worth of it again and again.
template <DType kType>
class Source {
 public:
  HWY_INLINE void Start(const Array& array, int64_t row) {
    row_ = array.data + row * array.strides[kRowAxis] * kSize;
    step_ = array.strides[kColumnAxis] * kSize;
    if (step_ != 0) return;
    if (row == 0 || array.strides[kRowAxis] != 0) {
      for (int64_t i = 0; i < kLanes; ++i) std::memcpy(&same_[i * kSize], row_, kSize);
    }
    row_ = same_.data();
  }
  const std::byte* row() const { return row_; }
  int64_t step() const { return step_; }

 private:
  static constexpr int64_t kSize = ir::SizeOf(kType);
  const std::byte* row_ = nullptr;
  int64_t step_ = 0;
  alignas(64) std::array<std::byte, kLanes * kSize> same_;
};

template <DType kTo, DType kFrom, size_t... kSource>
HWY_INLINE void Map(int64_t rows, int64_t columns, const Arrays& plane, auto f,
                    std::index_sequence<kSource...> /*sources*/) {
  constexpr int64_t kSize = ir::SizeOf(kTo);
  constexpr bool kMayOverflow = ir::IsFloat(kFrom) && ir::IsFloat(kTo) && kTo != DType::kF32;
  std::array<Source<kFrom>, sizeof...(kSource)> sources;
  OverflowWatch watch;
  for (int64_t r = 0; r < rows; ++r) {
    (sources[kSource].Start(plane[kSource + 1], r), ...);
    std::array from = {sources[kSource].row()...};
    const std::array steps = {sources[kSource].step() * kLanes...};
    std::byte* to = plane[0].data + r * plane[0].strides[kRowAxis] * kSize;
    const std::byte* const end = to + columns * kSize;
#pragma GCC unroll 2
    for (; to != end; to += kLanes * kSize) {
      const V result = f(LoadAs<kFrom>(from[kSource])...);
      if constexpr (kMayOverflow) watch.See(result);
      StoreAs<kTo>(result, to);
      ((from[kSource] += steps[kSource]), ...);
    }
  }
  if (kMayOverflow && plane[0].overflowed != nullptr) *plane[0].overflowed |= watch.Saw(kTo);
}

// Gives false for any other type.
HWY_INLINE bool WithLaneType(DType dtype, auto&& visit) {
  switch (dtype) {
    case DType::kF32:
      return visit.template operator()<DType::kF32>();
    case DType::kF16:
      return visit.template operator()<DType::kF16>();
    case DType::kBF16:
      return visit.template operator()<DType::kBF16>();
    case DType::kI32:
      return visit.template operator()<DType::kI32>();
    case DType::kI8:
      return visit.template operator()<DType::kI8>();
    case DType::kU8:
      return visit.template operator()<DType::kU8>();
    default:
      return false;
  }
}

bool Cast(int64_t rows, int64_t columns, const Arrays& plane) {
  return WithLaneType(plane[0].dtype, [&]<DType kTo>() HWY_ATTR {
    return WithLaneType(plane[1].dtype, [&]<DType kFrom>() HWY_ATTR {
      // A cast between integers wraps.
      constexpr bool kThroughFloats = ir::IsFloat(kTo) || ir::IsFloat(kFrom);
      if constexpr (kThroughFloats)
        Map<kTo, kFrom>(
            rows, columns, plane, [](V x) HWY_ATTR { return x; }, std::make_index_sequence<1>());
      return kThroughFloats;
    });
  });
}

template <DType kType>
bool Apply(ScalarOp op, int64_t rows, int64_t columns, const Arrays& plane) {
  bool done = false;
  const auto each = [&](auto f) HWY_ATTR {
    constexpr size_t kArity = std::is_invocable_v<decltype(f), V>      ? 1
                              : std::is_invocable_v<decltype(f), V, V> ? 2
                                                                       : 3;
    Map<kType, kType>(rows, columns, plane, f, std::make_index_sequence<kArity>());
    done = true;
  };
  WithFloatOp(
      op, each, [](float (*)(float)) {}, [](float (*)(float, float)) {});
  return done;
}

}  // namespace

bool ComputeColumns(ScalarOp op, int64_t rows, int64_t columns, const Arrays& plane) {
  if (op == ScalarOp::kCast) return Cast(rows, columns, plane);
  const DType dtype = plane[0].dtype;
  if (std::ranges::count(plane, dtype, &Array::dtype) != std::ssize(plane)) return false;
  return dtype == DType::kF32
             ? Apply<DType::kF32>(op, rows, columns, plane)
             : dtype == DType::kF16 && Apply<DType::kF16>(op, rows, columns, plane);
}

}  // namespace kiln::simulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::simulator {
namespace {

HWY_EXPORT(ComputeColumns);

// The array's strides are not negative.
const std::byte* EndOf(const Array& array, int64_t rows, int64_t columns) {
  return array.At((rows - 1) * array.strides[kRowAxis] +
                  (columns - 1) * array.strides[kColumnAxis] + 1);
}

}  // namespace

int64_t ComputeDirectly(ir::ScalarOp op, int64_t rows, int64_t columns, const Arrays& plane) {
  const int64_t whole = columns - columns % kSimdFloats;
  const Array& target = plane[0];
  if (whole == 0 || target.strides[kColumnAxis] != 1 ||
      (rows > 1 && target.strides[kRowAxis] < columns))
    return 0;
  const std::byte* const end = EndOf(target, rows, columns);
  for (size_t i = 1; i < plane.size(); ++i) {
    const Array& source = plane[i];
    const int64_t step = source.strides[kColumnAxis];
    if ((step != 0 && step != 1) || source.strides[kRowAxis] < 0) return 0;
    const bool coincides = source.data == target.data && source.strides == target.strides &&
                           ir::SizeOf(source.dtype) == ir::SizeOf(target.dtype);
    const std::less<const std::byte*> before;
    if (!coincides && before(source.data, end) && before(target.data, EndOf(source, rows, columns)))
      return 0;
  }
  return HWY_DYNAMIC_DISPATCH(ComputeColumns)(op, rows, whole, plane) ? whole : 0;
}

}  // namespace kiln::simulator
#endif
