// Builds the graph of one operator of a profile.
#ifndef KILN_TOOLS_REPLAY_OP_BUILDER_H_
#define KILN_TOOLS_REPLAY_OP_BUILDER_H_

#include <cstdint>
#include <optional>

#include "ir/builder.h"
#include "tools/replay/profile_csv.h"

namespace kiln::tools {

class Op : public ir::GraphBuilder {
 public:
  Op(ProfiledOp profiled, ir::Graph& graph);

  ir::ValueId Refuse();
  const ir::Dims& result() const { return profiled.outputs[0].shape; }
  ir::DType result_type() const { return profiled.outputs[0].dtype.value_or(ir::DType::kF32); }
  ir::Dims ShapeOf(size_t index) const {
    return index < profiled.inputs.size() ? profiled.inputs[index].shape : ir::Dims();
  }

  ir::ValueId Input(size_t index, const std::optional<ir::Dims>& shape = std::nullopt);
  // For an input that is stored as a kernel wants it, as Kiln stores a constant.
  ir::ValueId Weights(size_t index, const ir::Dims& shape);
  // A bias, a scale or a shift, which our kernels take in float32.
  ir::ValueId Row(size_t index, int64_t length);
  void Output(ir::ValueId value);

  // Gives tensors in FRACTAL_NZ the shapes of their matrices, for an op that works along rows.
  void ReadFractalsAsMatrices();

  ProfiledOp profiled;

 private:
  ir::Graph& graph_;
};

// FRACTAL_NZ stores [..., R, C] as [..., C/16, R/16, 16, 16]. Any other shape stays.
ir::Dims MatrixOf(const ProfiledTensor& tensor);
// NC1HWC0 stores [N, C, H, W] as [N, C/C0, H, W, C0]. Any other shape stays.
ir::Dims ImageOf(const ir::Dims& shape);
// It is 0 for a shape that no tensor has.
int64_t ElementsOf(const ir::Dims& shape);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_REPLAY_OP_BUILDER_H_
