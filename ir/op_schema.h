// What Kiln knows about one kind of op.
#ifndef KILN_IR_OP_SCHEMA_H_
#define KILN_IR_OP_SCHEMA_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/attributes.h"
#include "ir/tensor.h"
#include "ir/tensor_type.h"

namespace kiln::ir {

// One input of an op. Everything is borrowed for the call.
struct Operand {
  const TensorType* type = nullptr;  // Null if an optional input is absent.
  const Tensor* value = nullptr;     // Null unless the value is known.
  absl::string_view name = {};       // For messages; may be empty.
};

// One use of an op. The compiler and the runtime ask the same questions through it.
struct OpCall {
  const Attributes& attributes;
  std::span<const Operand> inputs;
};

// Ops are compared by the address of their schema.
struct OpSchema {
  absl::string_view name;

  // Checks the call and gives the output types, as far as the known sizes and values decide them.
  absl::StatusOr<std::vector<TensorType>> (*infer)(const OpCall& call) = nullptr;

  // The reference: plain and independent of the tile kernels. The call has passed `infer`, and
  // every present input has a value. Use ops::Evaluate, which also takes care of formats.
  absl::StatusOr<std::vector<Tensor>> (*evaluate)(const OpCall& call) = nullptr;

  // Bit i is set if the values of input i only steer the op, as a target shape or a slice's bounds
  // do. Inference and tiling read them on the host, and kernels never do.
  uint32_t host_inputs = 0;

  bool IsHostInput(size_t index) const { return index < 32 && (host_inputs >> index & 1) != 0; }
};

}  // namespace kiln::ir

#endif  // KILN_IR_OP_SCHEMA_H_
