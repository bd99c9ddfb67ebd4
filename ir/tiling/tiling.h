// Tiling: how one op, at given shapes, is cut up for the cores of a chip.
#ifndef KILN_IR_TILING_TILING_H_
#define KILN_IR_TILING_TILING_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/op_schema.h"
#include "ir/tile/chip.h"

namespace kiln::tiling {

// Every type is static, and the op's host inputs have their values.
struct Context {
  ir::OpCall call;
  std::span<const ir::TensorType> outputs;
  const tile::Chip& chip;

  const ir::TensorType& input(size_t index) const { return *call.inputs[index].type; }
  bool has_input(size_t index) const {
    return index < call.inputs.size() && call.inputs[index].type != nullptr;
  }
  const ir::TensorType& output() const { return outputs[0]; }
};

struct Tiling {
  int64_t key = 0;            // Which variant of the op's tile program to run.
  int64_t blocks = 1;         // How many copies of it run, each on a core.
  std::vector<int64_t> data;  // The program's tiling data.

  friend bool operator==(const Tiling&, const Tiling&) = default;
};

using TilingFunction = absl::StatusOr<Tiling> (*)(const Context& context);

}  // namespace kiln::tiling

#endif  // KILN_IR_TILING_TILING_H_
