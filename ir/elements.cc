#include "ir/elements.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "ir/small_floats.h"

namespace kiln::ir {
namespace {

template <typename To, typename From>
To Convert(From value) {
  if constexpr (std::is_class_v<From>) {
    return Convert<To>(static_cast<float>(value));
  } else if constexpr (std::is_class_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    return static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <typename To, typename From>
void ConvertAll(const From* from, To* to, size_t count) {
  if constexpr (std::is_same_v<To, From>) {
    if (count > 0) std::memcpy(to, from, count * sizeof(To));
  } else {
    for (size_t i = 0; i < count; ++i) to[i] = Convert<To>(from[i]);
  }
}

// Calls visit.operator()<Element>() with the C++ type that stores `type`.
void WithElementType(DType type, auto visit) {
  switch (type) {
    case DType::kF32:
      return visit.template operator()<float>();
    case DType::kF16:
      return visit.template operator()<Eigen::half>();
    case DType::kBF16:
      return visit.template operator()<Eigen::bfloat16>();
    case DType::kI16:
      return visit.template operator()<int16_t>();
    case DType::kU16:
      return visit.template operator()<uint16_t>();
    case DType::kU32:
      return visit.template operator()<uint32_t>();
    case DType::kU64:
      return visit.template operator()<uint64_t>();
    case DType::kI2:
    case DType::kI4:
    case DType::kI8:
      return visit.template operator()<int8_t>();
    case DType::kF8E4M3FN:
    case DType::kF8E4M3FNUZ:
    case DType::kF8E5M2:
    case DType::kF8E5M2FNUZ:
    case DType::kF4E2M1:
    case DType::kF8E8M0:
    case DType::kU2:
    case DType::kU4:
    case DType::kU8:
      return visit.template operator()<uint8_t>();
    case DType::kI32:
      return visit.template operator()<int32_t>();
    case DType::kI64:
      return visit.template operator()<int64_t>();
    case DType::kBool:
      return visit.template operator()<bool>();
    case DType::kF64:
      return visit.template operator()<double>();
  }
}

// For the integers of fewer than 8 bits. Floats saturate, and integers wrap.
template <typename Number>
std::byte ToShortInteger(Number number, DType type) {
  const auto whole = Convert<int64_t>(number);
  const int64_t lowest = LowestOf(type);
  if (std::is_floating_point_v<Number>)
    return static_cast<std::byte>(std::clamp(whole, lowest, HighestOf(type)));
  const uint64_t offset = static_cast<uint64_t>(whole) - static_cast<uint64_t>(lowest);
  return static_cast<std::byte>(static_cast<int64_t>(offset % (1U << BitsOf(type))) + lowest);
}

}  // namespace

template <typename Number>
void LoadElements(DType type, const std::byte* stored, std::span<Number> numbers) {
  if (IsSmallFloat(type)) {
    for (size_t i = 0; i < numbers.size(); ++i)
      numbers[i] = Convert<Number>(DecodeSmallFloat(type, static_cast<uint8_t>(stored[i])));
    return;
  }
  // Device memory may hold any byte where a bool belongs, which C++'s bool may not.
  WithElementType(type == DType::kBool ? DType::kU8 : type, [&]<typename Element>() {
    ConvertAll(reinterpret_cast<const Element*>(stored), numbers.data(), numbers.size());
  });
}

template <typename Number>
void StoreElements(std::span<const Number> numbers, DType type, std::byte* stored) {
  if (IsSmallFloat(type) || BitsOf(type) < 8) {
    std::ranges::transform(numbers, stored, [&](Number number) {
      return IsFloat(type) ? std::byte{EncodeSmallFloat(type, static_cast<double>(number))}
                           : ToShortInteger(number, type);
    });
    return;
  }
  WithElementType(type, [&]<typename Element>() {
    ConvertAll(numbers.data(), reinterpret_cast<Element*>(stored), numbers.size());
  });
}

template void LoadElements(DType, const std::byte*, std::span<float>);
template void LoadElements(DType, const std::byte*, std::span<double>);
template void LoadElements(DType, const std::byte*, std::span<int64_t>);
template void LoadElements(DType, const std::byte*, std::span<uint64_t>);
template void StoreElements(std::span<const uint64_t>, DType, std::byte*);
template void StoreElements(std::span<const float>, DType, std::byte*);
template void StoreElements(std::span<const double>, DType, std::byte*);
template void StoreElements(std::span<const int64_t>, DType, std::byte*);

}  // namespace kiln::ir
