// The parts that op schemas are made of.
#ifndef KILN_IR_OPS_DEFINITION_H_
#define KILN_IR_OPS_DEFINITION_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/status.h"
#include "ir/op_schema.h"

namespace kiln::ir::ops {

// What an op asks of one input.
struct Parameter {
  absl::string_view role;
  bool optional = false;
  bool list = false;
  Format format = Format::kND;  // Allowed besides nd.
};

absl::Status CheckInputs(const OpCall& call, std::initializer_list<Parameter> parameters);
// For ops that take one or more tensors, each in nd or nc1hwc0.
absl::Status CheckVariadicInputs(const OpCall& call);

// Null if the input is absent.
const TensorType* TypeOf(const OpCall& call, size_t index);
// Nullopt if the input is absent or its values are unknown.
std::optional<Dims> ListOf(const OpCall& call, size_t index);
// As ListOf, but also for a list that is known in part, whose other entries are kUnknownEntry.
std::optional<Dims> PartialListOf(const OpCall& call, size_t index);
// The length of a present list, which may be unknown.
int64_t ListLength(const OpCall& call, size_t index);

// For messages: `"image"`, or `input 0` if it has no name.
std::string Label(const OpCall& call, size_t index);
// "needs WHAT, but "image" is f32[3]".
absl::Status Needs(absl::string_view what, const OpCall& call, size_t index);

// Whether two sizes, either of which may be unknown, can be equal.
constexpr bool MayEqual(int64_t a, int64_t b) { return a == b || !IsKnown(a) || !IsKnown(b); }

// The shape of an input that must have this rank, all unknown if the input is unranked.
absl::StatusOr<Dims> ShapeOfRank(const OpCall& call, size_t index, int rank);

// A type whose sizes are all unknown. Its rank may be too.
absl::StatusOr<TensorType> UnknownShape(DType dtype, int64_t rank);

// NumPy's rule.
absl::StatusOr<Dims> Broadcast(std::span<const int64_t> a, std::span<const int64_t> b);

// Turns an axis in [-rank, rank) into one in [0, rank).
absl::StatusOr<int> ResolveAxis(int64_t axis, int rank);

// For an attribute that is an axis of `type`.
absl::Status CheckAxis(int64_t axis, const TensorType& type);

// A dense tensor seen from one axis.
struct AxisView {
  int64_t outer = 1;
  int64_t size = 1;
  int64_t inner = 1;
};
AxisView ViewFrom(const TensorType& type, int64_t axis);

using InferFunction = absl::StatusOr<TensorType> (*)(const OpCall& call);
// Writes the op's result, which is zero-filled and not empty. All tensors are in format nd.
using FillFunction = absl::Status (*)(const OpCall& call, Tensor& result);

template <InferFunction Infer>
absl::StatusOr<std::vector<TensorType>> InferOne(const OpCall& call) {
  KILN_ASSIGN_OR_RETURN(TensorType type, Infer(call));
  KILN_RETURN_IF_ERROR(CheckType(type));
  return std::vector{std::move(type)};
}

absl::StatusOr<std::vector<Tensor>> EvaluateOne(const OpCall& call, InferFunction infer,
                                                FillFunction fill);

// The schema of an op with one output.
template <InferFunction Infer, FillFunction Fill>
constexpr OpSchema DefineOp(absl::string_view name, uint32_t host_inputs = 0,
                            uint32_t tiling_inputs = 0) {
  return {name,
          InferOne<Infer>,
          [](const OpCall& call) { return EvaluateOne(call, Infer, Fill); },
          host_inputs,
          {},
          tiling_inputs};
}

// For ops without attributes.
struct NoAttributes {
  void Fields(auto&& /*visit*/) {}
};

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_DEFINITION_H_
