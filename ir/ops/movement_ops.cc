// reshape, bitcast, relayout, transpose, slice and expand: the ops that are a view or one strided
// copy.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/definition.h"
#include "ir/ops/geometry.h"
#include "ir/ops/strided.h"
#include "ir/storage.h"

namespace kiln::ir::ops {
namespace {

absl::Status CopyFromInput(const OpCall& call, int64_t offset, const StridedAxes& axes,
                           Tensor& result) {
  const int64_t size = SizeOf(result.type().dtype);
  CopyStrided(axes, size, call.inputs[0].value->bytes().data() + offset * size,
              result.mutable_bytes().data());
  return absl::OkStatus();
}

// The product of a shape's sizes, as a number and the sizes that are not known.
struct Volume {
  int64_t known = 1;
  Dims unknown;

  explicit Volume(const Dims& shape) {
    for (const int64_t size : shape) {
      if (IsKnown(size)) {
        known *= size;
      } else {
        unknown.push_back(size);
      }
    }
  }
};

// Gives the size of the one axis that `target` lacks, or nullopt if there can be none.
std::optional<int64_t> MissingSize(const Dims& source, const Dims& target) {
  Volume whole(source);
  const Volume part(target);
  for (const int64_t size : part.unknown) {
    const auto same = std::ranges::find(whole.unknown, size);
    if (size == kUnknownDim || same == whole.unknown.end()) return kUnknownDim;
    whole.unknown.erase(same);
  }
  if (part.known == 0) return std::nullopt;
  if (whole.unknown.size() == 1 && whole.known == part.known) return whole.unknown[0];
  if (!whole.unknown.empty()) return kUnknownDim;
  if (whole.known % part.known != 0) return std::nullopt;
  return whole.known / part.known;
}

absl::StatusOr<TensorType> InferReshape(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}, {.role = "shape", .list = true}}));
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<ReshapeAttributes>(call.attributes));
  const TensorType& x = *TypeOf(call, 0);
  const std::optional<Dims> listed = PartialListOf(call, 1);
  KILN_ASSIGN_OR_RETURN(TensorType result, UnknownShape(x.dtype, ListLength(call, 1)));
  const auto is_open = [&](int64_t size) { return size == kUnknownEntry && !call.inputs[1].value; };
  if (!listed) return result;
  const auto mismatch = [&] {
    return Invalid("cannot reshape ", Label(call, 0), ", which is ", ToString(x), ", to [",
                   absl::StrJoin(*listed, ",",
                                 [&](std::string* text, int64_t size) {
                                   text->append(is_open(size) ? "?" : absl::StrCat(size));
                                 }),
                   "]");
  };
  int open_axis = -1;
  for (int i = 0; i < result.rank(); ++i) {
    const int64_t size = (*listed)[i];
    if (is_open(size)) continue;
    const bool copies = size == 0 && !settings.allow_zero;
    if (size < -1 || (size == -1 && open_axis >= 0) || (copies && x.ranked && i >= x.rank()))
      return mismatch();
    if (size == -1) open_axis = i;
    if (!copies) result.shape[i] = size == -1 ? 1 : size;
    if (copies && x.ranked) result.shape[i] = x.shape[i];
  }
  if (!CheckType(result).ok()) return mismatch();
  if (open_axis >= 0) {
    const std::optional<int64_t> size = x.ranked ? MissingSize(x.shape, result.shape) : kUnknownDim;
    if (!size) return mismatch();
    result.shape[open_axis] = *size;
  }
  if (x.is_static() && result.is_static() && x.elements() != result.elements()) return mismatch();
  return result;
}

absl::StatusOr<std::vector<Tensor>> EvaluateReshape(const OpCall& call) {
  KILN_ASSIGN_OR_RETURN(const TensorType type, InferReshape(call));
  return std::vector{call.inputs[0].value->WithType(type)};
}

absl::StatusOr<TensorType> InferBitcast(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}}));
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<BitcastAttributes>(call.attributes));
  TensorType result = *TypeOf(call, 0);
  const int64_t from = SizeOf(std::exchange(result.dtype, settings.type));
  const int64_t to = SizeOf(settings.type);
  if (!result.ranked || from == to) return result;
  if (from > to) {
    result.shape.push_back(from / to);
  } else if (result.rank() > 0 && result.shape.back() == to / from) {
    result.shape.pop_back();
  } else {
    return Needs(absl::StrCat("a last axis of size ", to / from), call, 0);
  }
  return result;
}

// The copy is aligned for its type, which x need not be.
absl::Status FillBitcast(const OpCall& call, Tensor& result) {
  std::ranges::copy(call.inputs[0].value->bytes(), result.mutable_bytes().begin());
  return absl::OkStatus();
}

absl::StatusOr<TensorType> InferRelayout(const OpCall& call) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<RelayoutAttributes>(call.attributes));
  const bool from_any = settings.format == Format::kND && TypeOf(call, 0) != nullptr;
  KILN_RETURN_IF_ERROR(CheckInputs(
      call, {{.role = "x", .format = from_any ? TypeOf(call, 0)->format : Format::kND}}));
  TensorType result = *TypeOf(call, 0);
  if (!result.ranked && settings.format == Format::kNC1HWC0)
    result = {result.dtype, Dims(4, kUnknownDim)};
  result.format = settings.format;
  return result;
}

// ops::Evaluate converts every op's inputs and results, which leaves nothing to do.
absl::StatusOr<std::vector<Tensor>> EvaluateRelayout(const OpCall& call) {
  return std::vector{*call.inputs[0].value};
}

absl::StatusOr<TensorType> InferTranspose(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}}));
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<TransposeAttributes>(call.attributes));
  KILN_ASSIGN_OR_RETURN(TensorType result,
                        UnknownShape(TypeOf(call, 0)->dtype, std::ssize(settings.perm)));
  KILN_ASSIGN_OR_RETURN(const Dims shape, ShapeOfRank(call, 0, result.rank()));
  for (int i = 0; i < result.rank(); ++i) {
    const auto place = std::ranges::find(settings.perm, i);
    if (place == settings.perm.end())
      return Invalid("[", absl::StrJoin(settings.perm, ","), "] is not a permutation");
    result.shape[place - settings.perm.begin()] = shape[i];
  }
  return result;
}

absl::Status FillTranspose(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<TransposeAttributes>(call.attributes));
  const Dims source = DenseStrides(TypeOf(call, 0)->shape);
  StridedAxes axes = BroadcastAxes({}, result.type().shape);
  for (size_t i = 0; i < axes.size(); ++i) axes[i].source_stride = source[settings.perm[i]];
  return CopyFromInput(call, 0, axes, result);
}

// With unknown bounds, only the axes that are not listed keep their sizes.
absl::StatusOr<TensorType> InferOpenSlice(const OpCall& call) {
  TensorType result = *TypeOf(call, 0);
  const std::optional<Dims> axes = ListOf(call, 3);
  if (!axes) std::ranges::fill(result.shape, kUnknownDim);
  for (size_t i = 0; axes && i < axes->size(); ++i) {
    KILN_ASSIGN_OR_RETURN(const int axis, ResolveAxis((*axes)[i], result.rank()));
    result.shape[axis] = kUnknownDim;
  }
  if (result.format != Format::kND && result.shape[1] == kUnknownDim) {
    return Needs("format nd unless the channels' bounds are known", call, 0);
  }
  return result;
}

absl::StatusOr<TensorType> InferSlice(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{.role = "x", .format = Format::kNC1HWC0},
                                          {.role = "starts", .list = true},
                                          {.role = "ends", .list = true},
                                          {.role = "axes", .optional = true, .list = true},
                                          {.role = "steps", .optional = true, .list = true}}));
  KILN_RETURN_IF_ERROR(Decode<NoAttributes>(call.attributes).status());
  TensorType result = *TypeOf(call, 0);
  if (!result.ranked) return result;
  for (const Operand& list : call.inputs.subspan(1)) {
    if (list.type != nullptr && list.value == nullptr) return InferOpenSlice(call);
  }
  KILN_ASSIGN_OR_RETURN(const std::vector<SliceAxis> slice, ResolveSlice(call));
  if (result.format != Format::kND && (slice[1].count == kUnknownDim || slice[1].step != 1 ||
                                       slice[1].start % BlockElements(result.dtype) != 0)) {
    return Needs("format nd unless the channels are taken with step 1 from the start of a block",
                 call, 0);
  }
  for (int i = 0; i < result.rank(); ++i) result.shape[i] = slice[i].count;
  return result;
}

absl::Status FillSlice(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const std::vector<SliceAxis> slice, ResolveSlice(call));
  const Dims source = DenseStrides(TypeOf(call, 0)->shape);
  StridedAxes axes = BroadcastAxes({}, result.type().shape);
  int64_t offset = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].source_stride = source[i] * slice[i].step;
    offset += source[i] * slice[i].start;
  }
  return CopyFromInput(call, offset, axes, result);
}

absl::StatusOr<TensorType> InferExpand(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}, {.role = "shape", .list = true}}));
  KILN_RETURN_IF_ERROR(Decode<NoAttributes>(call.attributes).status());
  const TensorType& x = *TypeOf(call, 0);
  KILN_ASSIGN_OR_RETURN(TensorType result,
                        UnknownShape(x.dtype, x.ranked ? ListLength(call, 1) : kUnknownDim));
  if (!result.ranked) return result;
  if (const std::optional<Dims> listed = PartialListOf(call, 1)) {
    if (call.inputs[1].value != nullptr && !std::ranges::all_of(*listed, IsKnown))
      return Invalid("the shape [", absl::StrJoin(*listed, ","), "] has a negative size");
    for (int i = 0; i < result.rank(); ++i) result.shape[i] = std::max((*listed)[i], kUnknownDim);
  }
  KILN_ASSIGN_OR_RETURN(result.shape, Broadcast(x.shape, result.shape));
  return result;
}

absl::Status FillExpand(const OpCall& call, Tensor& result) {
  return CopyFromInput(call, 0, BroadcastAxes(TypeOf(call, 0)->shape, result.type().shape), result);
}

}  // namespace

constinit const OpSchema kReshape =
    OpSchema{"reshape", InferOne<InferReshape>, EvaluateReshape, 0b10}.With(
        {.precision = PrecisionRule::kFollowsInputs});
constinit const OpSchema kBitcast = DefineOp<InferBitcast, FillBitcast>("bitcast");
constinit const OpSchema kRelayout =
    OpSchema{"relayout", InferOne<InferRelayout>, EvaluateRelayout}.With(
        {.reads_all_inputs = true});
constinit const OpSchema kTranspose =
    DefineOp<InferTranspose, FillTranspose>("transpose")
        .With({.precision = PrecisionRule::kFollowsInputs, .reads_all_inputs = true});
constinit const OpSchema kSlice =
    DefineOp<InferSlice, FillSlice>("slice", 0b11110)
        .With({.precision = PrecisionRule::kFollowsInputs, .blocked = BlockedInputs::kFirst});
constinit const OpSchema kExpand =
    DefineOp<InferExpand, FillExpand>("expand", 0b10)
        .With({.precision = PrecisionRule::kFollowsInputs, .reads_all_inputs = true});

}  // namespace kiln::ir::ops
