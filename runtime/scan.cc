#include "runtime/scan.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "ir/ops/control_ops.h"
#include "ir/storage.h"

namespace kiln::runtime {

absl::Status Scan::Append(const LiveTensor& value) {
  constexpr int64_t kFirstBytes = int64_t{4} << 20;
  if (count_ == 0) type_ = value.type;
  KILN_RETURN_IF_ERROR(ir::ops::CheckScanned(type_, value.type));
  const int64_t bytes = ir::StorageBytes(type_);
  if (count_ == capacity_) {
    capacity_ = std::clamp(std::max(2 * capacity_, kFirstBytes / std::max<int64_t>(bytes, 1)),
                           count_ + 1, most_);
    KILN_ASSIGN_OR_RETURN(const ir::TensorType type, ir::ops::Stacked(type_, capacity_));
    KILN_ASSIGN_OR_RETURN(LiveTensor larger, memory_.Allocate(type));
    KILN_RETURN_IF_ERROR(memory_.CopyTo(stack_, larger.view().Part(0, count_ * bytes)));
    stack_ = std::move(larger);
  }
  return memory_.CopyTo(value, stack_.view().Part(count_++ * bytes, bytes));
}

absl::StatusOr<LiveTensor> Scan::Finish(const ir::TensorType& declared) const {
  LiveTensor result = stack_;
  KILN_ASSIGN_OR_RETURN(
      result.type, count_ == 0 ? ir::ops::EmptyScan(declared) : ir::ops::Stacked(type_, count_));
  result.device = stack_.view().Part(0, ir::StorageBytes(result.type));
  return result;
}

}  // namespace kiln::runtime
