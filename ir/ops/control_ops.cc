#include "ir/ops/control_ops.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ir/attribute_text.h"
#include "ir/ops/definition.h"

namespace kiln::ir::ops {
namespace {

absl::StatusOr<std::vector<TensorType>> NeedsSubgraphs(const OpCall& /*call*/) {
  return Invalid("the op needs subgraphs");
}

absl::StatusOr<TensorType> InferFail(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {}));
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<FailAttributes>(call.attributes));
  return ParseType(settings.type);
}

absl::StatusOr<std::vector<Tensor>> EvaluateFail(const OpCall& call) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<FailAttributes>(call.attributes));
  return Invalid(settings.message);
}

}  // namespace

constinit const OpSchema kIf = {"if", NeedsSubgraphs};
constinit const OpSchema kCase = {"case", NeedsSubgraphs};
constinit const OpSchema kLoop = {"loop", NeedsSubgraphs};
constinit const OpSchema kFail = {"fail", InferOne<InferFail>, EvaluateFail};

absl::StatusOr<int64_t> SingleNumber(const Tensor& tensor) {
  if (tensor.type().elements() == 1) return tensor.ToInts()[0];
  return Invalid("needs a single value to steer it, but has ", ToString(tensor.type()));
}

absl::StatusOr<size_t> ChooseBranch(const Tensor& selector, size_t count) {
  KILN_ASSIGN_OR_RETURN(int64_t index, SingleNumber(selector));
  if (selector.type().dtype == DType::kBool) index = index != 0 ? 0 : 1;
  if (index >= 0 && std::cmp_less(index, count)) return index;
  return Invalid("there is no branch ", index, "; there are ", count);
}

absl::StatusOr<TensorType> Stacked(TensorType type, int64_t count) {
  if (type.ranked) type.shape.insert(type.shape.begin(), count);
  KILN_RETURN_IF_ERROR(CheckType(type));
  return type;
}

absl::StatusOr<TensorType> EmptyScan(TensorType scanned) {
  scanned.ranked = true;
  for (int64_t& size : scanned.shape) size = std::max<int64_t>(size, 0);
  return Stacked(std::move(scanned), 0);
}

absl::Status CheckScanned(const TensorType& first, const TensorType& later) {
  if (first == later) return absl::OkStatus();
  return Invalid("a scanned value is ", ToString(first), " in the first iteration, but ",
                 ToString(later), " in a later one");
}

}  // namespace kiln::ir::ops
