// Integer arithmetic on sizes and offsets.
#ifndef KILN_BASE_ARITHMETIC_H_
#define KILN_BASE_ARITHMETIC_H_

#include <cstdint>
#include <optional>

namespace kiln {

// These give nullopt on overflow.
constexpr std::optional<int64_t> CheckedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) return std::nullopt;
  return sum;
}

constexpr std::optional<int64_t> CheckedMul(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return std::nullopt;
  return product;
}

// These need value >= 0 and step > 0.
constexpr int64_t CeilDiv(int64_t value, int64_t step) {
  return value / step + (value % step != 0 ? 1 : 0);
}
constexpr int64_t RoundUp(int64_t value, int64_t step) { return CeilDiv(value, step) * step; }
constexpr int64_t RoundDown(int64_t value, int64_t step) { return value / step * step; }

}  // namespace kiln

#endif  // KILN_BASE_ARITHMETIC_H_
