// Walking two strided views of one index space together. Offsets and strides count elements.
#ifndef KILN_IR_OPS_STRIDED_H_
#define KILN_IR_OPS_STRIDED_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "ir/tensor_type.h"

namespace kiln::ir::ops {

struct StridedAxis {
  int64_t count = 1;
  int64_t source_stride = 0;
  int64_t target_stride = 0;
};
using StridedAxes = absl::InlinedVector<StridedAxis, kMaxRank>;  // The outermost comes first.

// From a dense `source` to the dense `target` that it broadcasts to.
StridedAxes BroadcastAxes(std::span<const int64_t> source, std::span<const int64_t> target);

// Elements at even steps in both views.
struct StridedRun {
  int64_t source = 0;
  int64_t target = 0;
  StridedAxis axis;
};

// Visits the indices in row-major order, in runs that are as long as the strides allow.
class StridedWalk {
 public:
  explicit StridedWalk(std::span<const StridedAxis> axes);

  bool done() const { return done_; }
  StridedRun Next(int64_t max_count = INT64_MAX);

 private:
  StridedAxes axes_;
  Dims index_;
  int64_t source_ = 0;
  int64_t target_ = 0;
  bool done_ = false;
};

void CopyRun(const StridedRun& run, int64_t element_size, const std::byte* source,
             std::byte* target);
void CopyStrided(std::span<const StridedAxis> axes, int64_t element_size, const std::byte* source,
                 std::byte* target);

}  // namespace kiln::ir::ops

#endif  // KILN_IR_OPS_STRIDED_H_
