// Element types.
#ifndef KILN_IR_DTYPE_H_
#define KILN_IR_DTYPE_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "base/enum_names.h"

namespace kiln::ir {

// A bool is one byte that holds 0 or 1, and an element of fewer than 8 bits also has a byte to
// itself. Tiling images store these numbers, so a new type goes at the end.
enum class DType : uint8_t {
  kF32,
  kF16,
  kBF16,
  kI8,
  kU8,
  kI32,
  kI64,
  kBool,
  kF64,
  kI16,
  kU16,
  kU32,
  kU64,
  kI4,
  kU4,
  kI2,
  kU2,
  kF8E4M3FN,
  kF8E4M3FNUZ,
  kF8E5M2,
  kF8E5M2FNUZ,
  kF4E2M1,
  kF8E8M0,
};

enum class NumberKind : uint8_t { kFloat, kSigned, kUnsigned, kBool };

struct DTypeTraits {
  DType type;
  const char* name;
  NumberKind kind;
  int bits;
  // These describe a float's range, and are 0 for other types.
  double largest = 0;
  double smallest_normal = 0;
};

// One row for each type, in the order of the enumeration.
inline constexpr auto kDTypes = std::to_array<DTypeTraits>({
    {DType::kF32, "f32", NumberKind::kFloat, 32, 0x1.fffffep127, 0x1p-126},
    {DType::kF16, "f16", NumberKind::kFloat, 16, 0x1.ffcp15, 0x1p-14},
    {DType::kBF16, "bf16", NumberKind::kFloat, 16, 0x1.fep127, 0x1p-126},
    {DType::kI8, "i8", NumberKind::kSigned, 8},
    {DType::kU8, "u8", NumberKind::kUnsigned, 8},
    {DType::kI32, "i32", NumberKind::kSigned, 32},
    {DType::kI64, "i64", NumberKind::kSigned, 64},
    {DType::kBool, "bool", NumberKind::kBool, 8},
    {DType::kF64, "f64", NumberKind::kFloat, 64, 0x1.fffffffffffffp1023, 0x1p-1022},
    {DType::kI16, "i16", NumberKind::kSigned, 16},
    {DType::kU16, "u16", NumberKind::kUnsigned, 16},
    {DType::kU32, "u32", NumberKind::kUnsigned, 32},
    {DType::kU64, "u64", NumberKind::kUnsigned, 64},
    {DType::kI4, "i4", NumberKind::kSigned, 4},
    {DType::kU4, "u4", NumberKind::kUnsigned, 4},
    {DType::kI2, "i2", NumberKind::kSigned, 2},
    {DType::kU2, "u2", NumberKind::kUnsigned, 2},
    {DType::kF8E4M3FN, "f8e4m3fn", NumberKind::kFloat, 8, 448, 0x1p-6},
    {DType::kF8E4M3FNUZ, "f8e4m3fnuz", NumberKind::kFloat, 8, 240, 0x1p-7},
    {DType::kF8E5M2, "f8e5m2", NumberKind::kFloat, 8, 57344, 0x1p-14},
    {DType::kF8E5M2FNUZ, "f8e5m2fnuz", NumberKind::kFloat, 8, 57344, 0x1p-15},
    {DType::kF4E2M1, "f4e2m1", NumberKind::kFloat, 4, 6, 1},
    {DType::kF8E8M0, "f8e8m0", NumberKind::kFloat, 8, 0x1p127, 0x1p-127},
});
static_assert(IsInEnumOrder(kDTypes, &DTypeTraits::type));

constexpr auto EnumNames(DType) { return NamesIn(kDTypes); }

constexpr const DTypeTraits& TraitsOf(DType type) { return kDTypes[static_cast<size_t>(type)]; }

constexpr int BitsOf(DType type) { return TraitsOf(type).bits; }

// The size in bytes.
constexpr int64_t SizeOf(DType type) { return static_cast<unsigned>(BitsOf(type) + 7) / 8; }

// Whether tile programs have the type. The pass widen_types expresses most others in these.
constexpr bool IsCoreType(DType type) {
  constexpr std::array kCoreTypes = {DType::kF32, DType::kF16, DType::kBF16, DType::kI8,
                                     DType::kU8,  DType::kI32, DType::kI64,  DType::kBool};
  return std::find(kCoreTypes.begin(), kCoreTypes.end(), type) != kCoreTypes.end();
}

constexpr bool IsFloat(DType type) { return TraitsOf(type).kind == NumberKind::kFloat; }

constexpr bool IsInteger(DType type) {
  return TraitsOf(type).kind == NumberKind::kSigned || TraitsOf(type).kind == NumberKind::kUnsigned;
}

// The range of an integer type of fewer than 64 bits.
constexpr int64_t LowestOf(DType type) {
  return TraitsOf(type).kind == NumberKind::kSigned ? -(int64_t{1} << (BitsOf(type) - 1)) : 0;
}
constexpr int64_t HighestOf(DType type) {
  return LowestOf(type) + (int64_t{1} << BitsOf(type)) - 1;
}

}  // namespace kiln::ir

#endif  // KILN_IR_DTYPE_H_
