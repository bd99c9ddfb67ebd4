#include "ir/small_floats.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace kiln::ir {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr int kExponentBias = 127;  // Of f8e8m0.
constexpr int kExponentNan = 255;

constexpr auto kSmallFloats = std::to_array<SmallFloat>({
    {DType::kF8E4M3FN, 3, 0x7E, 0x7F},
    {DType::kF8E4M3FNUZ, 3, 0x7F, 0x80},
    {DType::kF8E5M2, 2, 0x7B, 0x7E, 0x7C},
    {DType::kF8E5M2FNUZ, 2, 0x7F, 0x80},
    {DType::kF4E2M1, 1, 0x7, std::nullopt},
});

uint8_t EncodeExponent(double value) {
  if (!std::isfinite(value) || value <= 0) return kExponentNan;
  const int exponent = std::ilogb(value) + (value > std::ldexp(1.0, std::ilogb(value)) ? 1 : 0);
  return static_cast<uint8_t>(std::clamp(exponent + kExponentBias, 0, kExponentNan));
}

}  // namespace

const SmallFloat* FindSmallFloat(DType type) {
  const auto* found = std::ranges::find(kSmallFloats, type, &SmallFloat::type);
  return found == kSmallFloats.end() ? nullptr : found;
}

double DecodeSmallFloat(DType type, uint8_t code) {
  const SmallFloat* format = FindSmallFloat(type);
  if (format == nullptr) return code == kExponentNan ? kNan : std::ldexp(1.0, code - kExponentBias);
  const int magnitude = code & (format->sign() - 1);
  const double sign = (code & format->sign()) != 0 ? -1 : 1;
  if (magnitude == format->infinity) return sign * std::numeric_limits<double>::infinity();
  if (code == format->nan || magnitude > format->largest_code) return kNan;
  const int binade = std::max((magnitude >> format->fraction_bits) - 1, 0);
  const int steps = magnitude - (binade << format->fraction_bits);
  return sign * std::ldexp(steps * TraitsOf(type).smallest_normal, binade - format->fraction_bits);
}

uint8_t EncodeSmallFloat(DType type, double value) {
  const SmallFloat* format = FindSmallFloat(type);
  if (format == nullptr) return EncodeExponent(value);
  if (std::isnan(value)) return format->nan.value_or(format->sign());
  const DTypeTraits& traits = TraitsOf(type);
  const double ratio = std::min(std::abs(value), 2 * traits.largest) / traits.smallest_normal;
  const int binade = std::ilogb(std::max(ratio, 1.0));
  int code = (binade << format->fraction_bits) +
             static_cast<int>(std::nearbyint(std::ldexp(ratio, format->fraction_bits - binade)));
  if (code > format->largest_code)
    code = format->infinity.value_or(format->nan.value_or(format->largest_code));
  const bool negative = std::signbit(value) && (code != 0 || format->has_negative_zero());
  return negative ? code | format->sign() : code;
}

}  // namespace kiln::ir
