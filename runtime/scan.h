// Stacking the values that a loop scans.
#ifndef KILN_RUNTIME_SCAN_H_
#define KILN_RUNTIME_SCAN_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "runtime/run_memory.h"

namespace kiln::runtime {

// Its memory doubles when it is full, so that the copying stays in proportion to the result.
class Scan {
 public:
  // `most` is the loop's count, or INT64_MAX.
  Scan(RunMemory& memory, int64_t most) : memory_(memory), most_(most) {}

  absl::Status Append(const LiveTensor& value);

  // `declared` decides the result's type if nothing was appended.
  absl::StatusOr<LiveTensor> Finish(const ir::TensorType& declared) const;

 private:
  RunMemory& memory_;
  int64_t most_;
  ir::TensorType type_;  // Of one value.
  LiveTensor stack_;
  int64_t count_ = 0;
  int64_t capacity_ = 0;
};

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_SCAN_H_
