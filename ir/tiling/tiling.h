// Tiling: how one op, at given shapes, is cut up for the cores of a chip.
#ifndef KILN_IR_TILING_TILING_H_
#define KILN_IR_TILING_TILING_H_

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/op_schema.h"
#include "ir/tile/chip.h"

namespace kiln::tiling {

// The one view that a tiling function has when compiling, on the host and on the device. Every type
// is static, and the op's host inputs and tiling inputs have their values.
struct Context {
  ir::OpCall call;
  std::span<const ir::TensorType> outputs;
  const tile::Chip& chip;
  absl::string_view name = {};  // The node's.
  absl::string_view type = {};  // The op's name.
  int64_t determinism = 0;      // Above 0, no order of accumulation may vary from run to run.

  bool deterministic() const { return determinism > 0; }

  // What the operator's Compile step produced, if it has one.
  absl::string_view compile_info() const {
    const auto found = call.attributes.find(ir::kCompileInfo);
    const auto* info =
        found == call.attributes.end() ? nullptr : std::get_if<std::string>(&found->second);
    return info == nullptr ? absl::string_view() : *info;
  }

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
  // Optional: the bytes of the program's workspaces. After tiling on the device, their sum is held
  // to the planned maximum, as is what the program itself declares.
  std::vector<int64_t> workspaces = {};

  friend bool operator==(const Tiling&, const Tiling&) = default;
};

using TilingFunction = absl::StatusOr<Tiling> (*)(const Context& context);

}  // namespace kiln::tiling

#endif  // KILN_IR_TILING_TILING_H_
