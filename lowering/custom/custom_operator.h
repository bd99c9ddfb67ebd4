// The compiling half of a user's operator.
#ifndef KILN_LOWERING_CUSTOM_CUSTOM_OPERATOR_H_
#define KILN_LOWERING_CUSTOM_CUSTOM_OPERATOR_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/attributes.h"
#include "ir/tensor_type.h"
#include "ir/tile/program.h"
#include "ir/tiling/tiling.h"

namespace kiln::lowering {

class CustomOperator {
 public:
  virtual ~CustomOperator() = default;

  // The tile program for one of the tiling function's keys. Shapes in the context may be open. The
  // program's arguments are the present inputs but for host inputs, the outputs, and any
  // workspaces.
  virtual absl::StatusOr<tile::Program> Generate(const tiling::Context& context,
                                                 int64_t key) const = 0;
};

// Sizes that only a run decides are negative.
struct TensorInfo {
  size_t index = 0;  // As the op declares it, counting absent inputs too.
  ir::DType dtype = ir::DType::kF32;
  ir::Dims origin_shape;
  ir::Format origin_format = ir::Format::kND;
  ir::Dims storage_shape;
  ir::Format storage_format = ir::Format::kND;
};

struct CompileContext {
  const std::string& name;  // The node's.
  absl::string_view type;
  const ir::Attributes& attributes;
  std::vector<TensorInfo> inputs;  // Those that are present.
  std::vector<TensorInfo> outputs;
  const tile::Chip& chip;
};

// An operator with a Compile step. One instance compiles one node at a time, in the graph's order.
class CompiledOperator : public CustomOperator {
 public:
  // Any bytes. They are stored in the .kiln file, and reach Generate and tiling as compile info.
  virtual absl::StatusOr<std::string> Compile(const CompileContext& context) = 0;
};

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_CUSTOM_CUSTOM_OPERATOR_H_
