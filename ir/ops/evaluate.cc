#include "ir/ops/evaluate.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/status.h"
#include "ir/attribute_text.h"
#include "ir/ops/strided.h"
#include "ir/stand_in.h"
#include "ir/storage.h"

namespace kiln::ir::ops {
namespace {

// A box of indices that is strided in both the dense tensor (the source) and the blocked one.
struct Box {
  int64_t source = 0;
  int64_t target = 0;
  StridedAxes axes;
};

// Each cut axis doubles the boxes: its whole blocks, and its ragged tail.
std::vector<Box> BoxesOf(const TensorType& blocked) {
  const Storage storage = StorageOf(blocked);
  const Dims dense = DenseStrides(blocked.shape);
  std::vector<Box> boxes(1);
  for (int i = 0; i < blocked.rank(); ++i) {
    const auto [block, outer_stride, inner_stride] = storage.axes[i];
    const int64_t whole = blocked.shape[i] / block;
    const int64_t tail = blocked.shape[i] % block;
    std::vector<Box> split;
    for (Box& box : boxes) {
      if (tail > 0) {
        split.push_back(
            {box.source + whole * block * dense[i], box.target + whole * outer_stride, box.axes});
        split.back().axes.push_back({tail, dense[i], inner_stride});
      }
      box.axes.push_back({whole, block * dense[i], outer_stride});
      box.axes.push_back({block, dense[i], inner_stride});
      split.push_back(std::move(box));
    }
    boxes = std::move(split);
  }
  return boxes;
}

// One of the two formats is nd.
absl::StatusOr<Tensor> RelayoutOnce(const Tensor& tensor, Format format) {
  if (tensor.type().format == format) return tensor;
  TensorType type = tensor.type();
  type.format = format;
  if (tensor.is_placeholder())
    return StandIn(type, absl::StrCat(tensor.identity(), ToString(tensor.type()), ToString(type)));
  KILN_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(type));
  if (type.elements() == 0) return result;
  const int64_t size = SizeOf(type.dtype);
  for (Box& box : BoxesOf(format == Format::kND ? tensor.type() : type)) {
    if (format == Format::kND) {
      std::swap(box.source, box.target);
      for (StridedAxis& axis : box.axes) std::swap(axis.source_stride, axis.target_stride);
    }
    CopyStrided(box.axes, size, tensor.bytes().data() + box.source * size,
                result.mutable_bytes().data() + box.target * size);
  }
  return result;
}

// Equal calls on equal inputs give stand-ins with one identity, as they would give equal bytes.
absl::StatusOr<std::vector<Tensor>> StandIns(const OpSchema& op, const OpCall& call,
                                             const std::vector<TensorType>& types) {
  if (op.name == "reshape") return std::vector{call.inputs[0].value->WithType(types[0])};
  std::string name = absl::StrCat(op.name, PrintAttributes(call.attributes));
  for (const Operand& input : call.inputs) {
    if (input.value != nullptr)
      absl::StrAppend(&name, ToString(*input.type), FingerprintOf(*input.value));
  }
  std::vector<Tensor> results;
  for (const TensorType& type : types) {
    if (!type.is_static())
      return Unsupported("the shape of its result depends on weights that are absent");
    KILN_ASSIGN_OR_RETURN(Tensor result, StandIn(type, name += "/"));
    results.push_back(std::move(result));
  }
  return results;
}

// A plugin's reference may disagree with its own inference.
absl::Status CheckResults(const OpSchema& op, const std::vector<Tensor>& results,
                          const std::vector<TensorType>& types) {
  if (results.size() != types.size())
    return Invalid("the reference of ", op.name, " gives ", results.size(),
                   " results, but its inference gives ", types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    const TensorType& given = results[i].type();
    if (given.dtype != types[i].dtype || Join(types[i], given) != types[i])
      return Invalid("the reference of ", op.name, " gives ", ToString(given), " for output ", i,
                     ", but its inference gives ", ToString(types[i]));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> Evaluate(const OpSchema& op, const OpCall& call) {
  if (op.evaluate == nullptr) return Unsupported("op ", op.name, " has no reference evaluation");
  KILN_ASSIGN_OR_RETURN(const std::vector<TensorType> types, op.infer(call));
  if (std::ranges::any_of(call.inputs, [](const Operand& input) {
        return input.value != nullptr && input.value->is_placeholder();
      }))
    return StandIns(op, call, types);
  std::vector<std::optional<Tensor>> dense(call.inputs.size());
  std::vector<Operand> operands(call.inputs.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    const Operand& input = call.inputs[i];
    if (input.type == nullptr) continue;
    if (input.value == nullptr) return Invalid("input ", i, " of ", op.name, " has no value");
    KILN_ASSIGN_OR_RETURN(const Tensor converted, Relayout(*input.value, Format::kND));
    const Tensor& kept = dense[i].emplace(converted);
    operands[i] = {&kept.type(), &kept, input.name};
  }
  KILN_ASSIGN_OR_RETURN(std::vector<Tensor> results, op.evaluate({call.attributes, operands}));
  if (op.plugin != nullptr) KILN_RETURN_IF_ERROR(CheckResults(op, results, types));
  for (size_t i = 0; i < results.size(); ++i) {
    KILN_ASSIGN_OR_RETURN(results[i], Relayout(results[i], types[i].format));
  }
  return results;
}

absl::StatusOr<Tensor> Relayout(const Tensor& tensor, Format format) {
  if (tensor.type().format == format) return tensor;
  KILN_ASSIGN_OR_RETURN(const Tensor dense, RelayoutOnce(tensor, Format::kND));
  return RelayoutOnce(dense, format);
}

}  // namespace kiln::ir::ops
