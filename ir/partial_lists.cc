#include "ir/partial_lists.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "ir/ops/core_ops.h"
#include "ir/ops/evaluate.h"
#include "ir/ops/shape_ops.h"

namespace kiln::ir {
namespace {

constexpr int64_t kMostEntries = 64;

bool IsShortList(const TensorType& type) {
  return type.dtype == DType::kI64 && type.is_static() && type.elements() <= kMostEntries;
}

std::optional<Tensor> SizesOf(const OpCall& call) {
  if (!ops::kShape.infer(call).ok() || !call.inputs[0].type->ranked) return std::nullopt;
  Dims sizes = Decode<ops::ShapeAttributes>(call.attributes)->Select(call.inputs[0].type->shape);
  for (int64_t& size : sizes) size = IsKnown(size) ? size : kUnknownEntry;
  return Tensor::FromInts(DType::kI64, {std::ssize(sizes)}, sizes);
}

// An entry of the result is known if those that it is made from are. The entries of bools are
// kept as i64 too, since PyTorch spells an expand with a comparison and a select.
std::optional<Tensor> EntriesOfFormula(const OpCall& call) {
  const auto is_partial = [](const Operand& input) { return input.partial != nullptr; };
  if (std::ranges::none_of(call.inputs, is_partial)) return std::nullopt;
  const auto types = ops::kElementwise.infer(call);
  if (!types.ok()) return std::nullopt;
  const TensorType& type = types->front();
  if (!IsShortList({DType::kI64, type.shape, type.format, type.ranked}) || type.rank() > 1 ||
      (type.dtype != DType::kI64 && type.dtype != DType::kBool))
    return std::nullopt;
  std::vector<Operand> operands(call.inputs.begin(), call.inputs.end());
  std::vector<bool> open(type.elements());
  std::deque<Tensor> stand_ins;
  for (Operand& operand : operands) {
    if (operand.value != nullptr) continue;
    if (operand.partial == nullptr) return std::nullopt;
    const std::vector<int64_t> entries = operand.partial->ToInts();
    for (size_t i = 0; i < open.size(); ++i)
      open[i] = open[i] || entries[i % entries.size()] == kUnknownEntry;
    operand.value = &stand_ins.emplace_back(
        Tensor::FromInts(operand.type->dtype, operand.type->shape, entries));
  }
  const auto results = ops::Evaluate(ops::kElementwise, {call.attributes, operands});
  if (!results.ok()) return std::nullopt;
  std::vector<int64_t> entries = results->front().ToInts();
  for (size_t i = 0; i < open.size(); ++i) entries[i] = open[i] ? kUnknownEntry : entries[i];
  return Tensor::FromInts(DType::kI64, type.shape, entries);
}

}  // namespace

std::optional<Tensor> PartialResult(const OpSchema& op, const OpCall& call) {
  if (&op == &ops::kElementwise) return EntriesOfFormula(call);
  if (&op == &ops::kShape) return SizesOf(call);
  static constexpr std::array kMovers = {&ops::kConcat, &ops::kGather, &ops::kReshape,
                                         &ops::kSlice};
  if (std::ranges::count(kMovers, &op) == 0) return std::nullopt;

  // These ops move an unknown entry just as they move any other.
  std::vector<Operand> operands(call.inputs.begin(), call.inputs.end());
  std::deque<Tensor> unknown;
  for (size_t i = 0; i < operands.size(); ++i) {
    Operand& operand = operands[i];
    if (operand.type == nullptr) continue;
    if (!operand.type->is_static() || operand.type->elements() > kMostEntries) return std::nullopt;
    if (operand.value != nullptr) continue;
    if (!IsShortList(*operand.type) || (i > 0 && &op != &ops::kConcat)) return std::nullopt;
    operand.value = operand.partial != nullptr
                        ? operand.partial
                        : &unknown.emplace_back(Tensor::FromInts(
                              DType::kI64, operand.type->shape,
                              std::vector(operand.type->elements(), kUnknownEntry)));
  }
  const auto results = ops::Evaluate(op, {call.attributes, operands});
  if (!results.ok() || !IsShortList(results->front().type())) return std::nullopt;
  return results->front();
}

bool IsComplete(const Tensor& partial) {
  return std::ranges::count(partial.ToInts(), kUnknownEntry) == 0;
}

}  // namespace kiln::ir
