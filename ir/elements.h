// Between stored elements of any type and the host's numbers. Values convert as by ScalarOp::kCast.
// `Number` is float, double or int64_t, and stored elements are aligned for their type.
#ifndef KILN_IR_ELEMENTS_H_
#define KILN_IR_ELEMENTS_H_

#include <cstddef>
#include <span>

#include "ir/dtype.h"

namespace kiln::ir {

template <typename Number>
void LoadElements(DType type, const std::byte* stored, std::span<Number> numbers);

template <typename Number>
void StoreElements(std::span<const Number> numbers, DType type, std::byte* stored);

}  // namespace kiln::ir

#endif  // KILN_IR_ELEMENTS_H_
