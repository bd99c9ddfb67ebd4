#include "tools/replay/op_builder.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace kiln::tools {

using ir::Dims;
using ir::DType;
using ir::ValueId;

Op::Op(ProfiledOp profiled, ir::Graph& graph)
    : GraphBuilder(graph, ir::Folding::kUnlessItGrows),
      profiled(std::move(profiled)),
      graph_(graph) {}

ValueId Op::Refuse() {
  return Fail(Unsupported("its shapes or types are of a form that replay does not know"));
}

ValueId Op::Input(size_t index, const std::optional<Dims>& shape) {
  const std::optional<DType> dtype =
      index < profiled.inputs.size() ? profiled.inputs[index].dtype : std::nullopt;
  const ir::TensorType type{dtype.value_or(DType::kF32), shape.value_or(ShapeOf(index))};
  if (!dtype || ElementsOf(type.shape) == 0) return Refuse();
  return graph_.body.inputs.emplace_back(
      graph_.AddValue(absl::StrCat("x", graph_.body.inputs.size()), type));
}

ValueId Op::Weights(size_t index, const Dims& shape) {
  const std::optional<DType> dtype = profiled.inputs[index].dtype;
  if (!dtype || ElementsOf(shape) == 0) return Refuse();
  const absl::StatusOr<ir::Tensor> weights = ir::Tensor::Placeholder({*dtype, shape}, index + 1);
  return weights.ok() ? Constant(*weights) : Fail(weights.status());
}

ValueId Op::Row(size_t index, int64_t length) {
  if (ShapeOf(index).empty() || !status().ok()) return ValueId::kAbsent;
  return graph_.body.inputs.emplace_back(
      graph_.AddValue(absl::StrCat("row", index), {DType::kF32, {length}}));
}

void Op::Output(ValueId value) {
  graph_.output_names.push_back(absl::StrCat("y", graph_.body.outputs.size()));
  graph_.body.outputs.push_back(value);
}

void Op::ReadFractalsAsMatrices() {
  for (auto* tensors : {&profiled.inputs, &profiled.outputs}) {
    for (ProfiledTensor& tensor : *tensors) tensor = {MatrixOf(tensor), tensor.dtype, "ND"};
  }
}

Dims MatrixOf(const ProfiledTensor& tensor) {
  Dims shape = tensor.shape;
  if (!absl::StartsWith(tensor.format, "FRACTAL_NZ") || shape.size() < 4 ||
      !ir::CheckType({DType::kF32, shape}).ok())
    return shape;
  const auto last = shape.end() - 4;
  const Dims matrix = {last[1] * last[2], last[0] * last[3]};
  shape.insert(shape.erase(last, shape.end()), matrix.begin(), matrix.end());
  return shape;
}

Dims ImageOf(const Dims& shape) {
  return shape.size() == 5 && ir::CheckType({DType::kF32, shape}).ok()
             ? Dims{shape[0], shape[1] * shape[4], shape[2], shape[3]}
             : shape;
}

int64_t ElementsOf(const Dims& shape) {
  const ir::TensorType type{DType::kF64, shape};
  return type.is_static() && ir::CheckType(type).ok() ? type.elements() : 0;
}

}  // namespace kiln::tools
