#include "ir/ops/registry.h"

#include "base/status.h"
#include "ir/ops/collective_ops.h"
#include "ir/ops/control_ops.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "ir/ops/packed_matmul.h"
#include "ir/ops/quantization_ops.h"
#include "ir/ops/random_key.h"
#include "ir/ops/resize_taps.h"
#include "ir/ops/search_ops.h"
#include "ir/ops/sequential_ops.h"
#include "ir/ops/shape_ops.h"
#include "ir/ops/vector_matmul.h"

namespace kiln::ir {

OpRegistry::OpRegistry() {
  for (const OpSchema* op : {&ops::kConcat,
                             &ops::kConv,
                             &ops::kElementwise,
                             &ops::kExpand,
                             &ops::kGather,
                             &ops::kMatMul,
                             &ops::kPad,
                             &ops::kPool,
                             &ops::kRange,
                             &ops::kReduce,
                             &ops::kRelayout,
                             &ops::kReshape,
                             &ops::kResizeTaps,
                             &ops::kShape,
                             &ops::kSlice,
                             &ops::kSoftmax,
                             &ops::kTranspose,
                             &ops::kIf,
                             &ops::kCase,
                             &ops::kLoop,
                             &ops::kFail,
                             &ops::kNonZero,
                             &ops::kNorm,
                             &ops::kAttention,
                             &ops::kQuantize,
                             &ops::kDequantize,
                             &ops::kTopK,
                             &ops::kSuppress,
                             &ops::kPoolIndices,
                             &ops::kScatter,
                             &ops::kRunningSum,
                             &ops::kVectorMatMul,
                             &ops::kBitcast,
                             &ops::kRotary,
                             &ops::kDynamicQuantize,
                             &ops::kRandomKey,
                             &ops::kAppend,
                             &ops::kScatterInto,
                             &ops::kAllReduce,
                             &ops::kAllGather,
                             &ops::kPackedMatMul}) {
    ops_.emplace(op->name, op);
  }
}

absl::Status OpRegistry::Add(const OpSchema& op) {
  if (!ops_.emplace(op.name, &op).second)
    return Invalid("there is already an op named \"", op.name, "\"");
  return absl::OkStatus();
}

std::vector<const OpSchema*> OpRegistry::All() const {
  std::vector<const OpSchema*> all;
  all.reserve(ops_.size());
  for (const auto& [name, op] : ops_) all.push_back(op);
  return all;
}

std::vector<const OpSchema*> OpRegistry::PluginOps() const {
  std::vector<const OpSchema*> found = All();
  std::erase_if(found, [](const OpSchema* op) { return op->plugin == nullptr; });
  return found;
}

const OpSchema* OpRegistry::Find(absl::string_view name) const {
  const auto found = ops_.find(name);
  return found == ops_.end() ? nullptr : found->second;
}

}  // namespace kiln::ir
