#include "ir/ops/definition.h"

#include <algorithm>

namespace kiln::ir::ops {
namespace {

absl::Status CheckInput(const OpCall& call, size_t index, const Parameter& parameter) {
  const TensorType* type = TypeOf(call, index);
  if (type == nullptr) {
    return parameter.optional ? absl::OkStatus()
                              : Invalid("input ", index, " (", parameter.role, ") is missing");
  }
  if (type->format != Format::kND && type->format != parameter.format) {
    const std::string other =
        parameter.format == Format::kND ? "" : absl::StrCat(" or ", NameOf(parameter.format));
    return Needs(absl::StrCat(parameter.role, " in format nd", other), call, index);
  }
  if (parameter.list && (type->dtype != DType::kI64 || (type->ranked && type->rank() != 1))) {
    return Needs(absl::StrCat(parameter.role, " as a list of i64"), call, index);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckInputs(const OpCall& call, std::initializer_list<Parameter> parameters) {
  if (call.inputs.size() > parameters.size()) {
    return Invalid("takes at most ", parameters.size(), " inputs, but has ", call.inputs.size());
  }
  for (size_t i = 0; i < parameters.size(); ++i)
    KILN_RETURN_IF_ERROR(CheckInput(call, i, parameters.begin()[i]));
  return absl::OkStatus();
}

absl::Status CheckVariadicInputs(const OpCall& call) {
  for (size_t i = 0; i < std::max<size_t>(call.inputs.size(), 1); ++i) {
    KILN_RETURN_IF_ERROR(CheckInput(call, i, {.role = "x", .format = Format::kNC1HWC0}));
  }
  return absl::OkStatus();
}

const TensorType* TypeOf(const OpCall& call, size_t index) {
  return index < call.inputs.size() ? call.inputs[index].type : nullptr;
}

std::optional<Dims> ListOf(const OpCall& call, size_t index) {
  if (TypeOf(call, index) == nullptr || call.inputs[index].value == nullptr) return std::nullopt;
  const std::vector<int64_t> values = call.inputs[index].value->ToInts();
  return Dims(values.begin(), values.end());
}

std::optional<Dims> PartialListOf(const OpCall& call, size_t index) {
  if (TypeOf(call, index) == nullptr || call.inputs[index].partial == nullptr)
    return ListOf(call, index);
  const std::vector<int64_t> values = call.inputs[index].partial->ToInts();
  return Dims(values.begin(), values.end());
}

int64_t ListLength(const OpCall& call, size_t index) {
  const TensorType& type = *TypeOf(call, index);
  return type.ranked ? type.shape[0] : kUnknownDim;
}

std::string Label(const OpCall& call, size_t index) {
  const absl::string_view name = call.inputs[index].name;
  return name.empty() ? absl::StrCat("input ", index) : absl::StrCat("\"", name, "\"");
}

absl::Status Needs(absl::string_view what, const OpCall& call, size_t index) {
  return Invalid("needs ", what, ", but ", Label(call, index), " is ",
                 ToString(*TypeOf(call, index)));
}

absl::StatusOr<Dims> ShapeOfRank(const OpCall& call, size_t index, int rank) {
  const TensorType& type = *TypeOf(call, index);
  if (!type.ranked) return Dims(rank, kUnknownDim);
  if (type.rank() != rank) return Needs(absl::StrCat("rank ", rank), call, index);
  return type.shape;
}

absl::StatusOr<TensorType> UnknownShape(DType dtype, int64_t rank) {
  if (!IsKnown(rank)) return TensorType{.dtype = dtype, .ranked = false};
  if (rank > kMaxRank)
    return Unsupported("a tensor has rank ", rank, ", but the limit is ", kMaxRank);
  return TensorType{dtype, Dims(rank, kUnknownDim)};
}

absl::StatusOr<Dims> Broadcast(std::span<const int64_t> a, std::span<const int64_t> b) {
  Dims shape(std::max(a.size(), b.size()));
  for (size_t back = 1; back <= shape.size(); ++back) {
    const int64_t x = back <= a.size() ? a[a.size() - back] : 1;
    const int64_t y = back <= b.size() ? b[b.size() - back] : 1;
    int64_t& size = shape[shape.size() - back];
    if (x == 1 || y == 1 || x == y) {
      size = x == 1 ? y : x;
    } else if (MayEqual(x, y)) {
      size = std::max({x, y, kUnknownDim});
    } else {
      return Invalid("the shapes ", ShapeToString(a), " and ", ShapeToString(b),
                     " do not broadcast");
    }
  }
  return shape;
}

absl::StatusOr<int> ResolveAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank)
    return Invalid("axis ", axis, " is out of range for rank ", rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

absl::Status CheckAxis(int64_t axis, const TensorType& type) {
  if (axis < 0) return Invalid("the axis must not be negative, but is ", axis);
  return ResolveAxis(axis, type.ranked ? type.rank() : kMaxRank).status();
}

AxisView ViewFrom(const TensorType& type, int64_t axis) {
  const std::span<const int64_t> shape = type.shape;
  return {Product(shape.first(axis)), shape[axis], Product(shape.subspan(axis + 1))};
}

absl::StatusOr<std::vector<Tensor>> EvaluateOne(const OpCall& call, InferFunction infer,
                                                FillFunction fill) {
  KILN_ASSIGN_OR_RETURN(TensorType type, infer(call));
  KILN_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(std::move(type)));
  if (result.type().elements() > 0) KILN_RETURN_IF_ERROR(fill(call, result));
  return std::vector{std::move(result)};
}

}  // namespace kiln::ir::ops
