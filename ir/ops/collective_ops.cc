#include "ir/ops/collective_ops.h"

#include "base/status.h"
#include "ir/attributes.h"
#include "ir/ops/definition.h"

namespace kiln::ir::ops {
namespace {

template <bool kGathers>
absl::StatusOr<TensorType> Infer(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{"x"}}));
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<CollectiveAttributes>(call.attributes));
  if (settings.chips < 1) return Invalid("it needs at least one chip, but has ", settings.chips);
  TensorType result = *TypeOf(call, 0);
  if (!result.ranked || (!kGathers && (!IsFloat(result.dtype) || !IsCoreType(result.dtype))))
    return Needs(kGathers ? "a known rank" : "floats of a known rank", call, 0);
  if (kGathers) result.shape.insert(result.shape.begin(), settings.chips);
  return result;
}

// A chip reads the others' buffers at the offsets that its own have.
constexpr MemoryNeeds kNeeds = {
    .kind = MemoryKind::kPeer, .contiguous_inputs = true, .same_offset_in_gears = true};

}  // namespace

constinit const OpSchema kAllReduce = {
    .name = "all_reduce", .infer = InferOne<Infer<false>>, .memory = kNeeds};
constinit const OpSchema kAllGather = {
    .name = "all_gather", .infer = InferOne<Infer<true>>, .memory = kNeeds};

}  // namespace kiln::ir::ops
