// What takes the place of a weight whose values are not at hand.
#ifndef KILN_IR_STAND_IN_H_
#define KILN_IR_STAND_IN_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/tensor.h"

namespace kiln::ir {

// Passes read the values of biases, scales and other vectors, which cost little memory.
bool IsSmallWeight(const TensorType& type);

// For a static type. A small one has invented values, which follow from the name, and any other is
// a placeholder.
absl::StatusOr<Tensor> StandIn(const TensorType& type, absl::string_view name);

// Equal for tensors with equal bytes, and for placeholders with one identity.
uint64_t FingerprintOf(const Tensor& tensor);

}  // namespace kiln::ir

#endif  // KILN_IR_STAND_IN_H_
