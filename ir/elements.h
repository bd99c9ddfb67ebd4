// Between stored elements of any type and the host's numbers. Values convert as by ScalarOp::kCast.
// `Number` is float, double, int64_t or uint64_t, and stored elements are aligned for their type.
#ifndef KILN_IR_ELEMENTS_H_
#define KILN_IR_ELEMENTS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "ir/dtype.h"

namespace kiln::ir {

template <typename Number>
void LoadElements(DType type, const std::byte* stored, std::span<Number> numbers);

template <typename Number>
void StoreElements(std::span<const Number> numbers, DType type, std::byte* stored);

// Calls visit.operator()<Number>() with the widest number that keeps the order of the type's
// values.
void WithNumberFor(DType type, auto&& visit) {
  if (IsFloat(type)) return visit.template operator()<double>();
  if (type == DType::kU64) return visit.template operator()<uint64_t>();
  visit.template operator()<int64_t>();
}

}  // namespace kiln::ir

#endif  // KILN_IR_ELEMENTS_H_
