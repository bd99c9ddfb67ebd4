// The floats of 8 bits or fewer, which are stored as codes.
//
//   code = [sign][exponent][fraction]      An exponent of 0 marks a subnormal number.
#ifndef KILN_IR_SMALL_FLOATS_H_
#define KILN_IR_SMALL_FLOATS_H_

#include <cstdint>
#include <optional>

#include "ir/dtype.h"

namespace kiln::ir {

struct SmallFloat {
  DType type;
  int fraction_bits;
  int largest_code;        // Of the finite, positive numbers.
  std::optional<int> nan;  // One of the codes for NaN. A type without any saturates.
  std::optional<int> infinity = std::nullopt;

  int sign() const { return 1 << (BitsOf(type) - 1); }
  bool has_negative_zero() const { return nan != sign(); }
};

// Null for other types, and for f8e8m0, which is an exponent alone.
const SmallFloat* FindSmallFloat(DType type);

constexpr bool IsSmallFloat(DType type) { return IsFloat(type) && BitsOf(type) <= 8; }

// These two also take f8e8m0.
double DecodeSmallFloat(DType type, uint8_t code);
// Rounds to the nearest number, and a tie to the even code, but up for f8e8m0. A number that is too
// large becomes an infinity, or else NaN, if the type has one.
uint8_t EncodeSmallFloat(DType type, double value);

}  // namespace kiln::ir

#endif  // KILN_IR_SMALL_FLOATS_H_
