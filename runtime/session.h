// Running a loaded model.
#ifndef KILN_RUNTIME_SESSION_H_
#define KILN_RUNTIME_SESSION_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "ir/tensor.h"
#include "runtime/demand.h"
#include "runtime/host_interpreter.h"
#include "runtime/model.h"
#include "runtime/output_buffer.h"
#include "runtime/queues.h"
#include "runtime/run_memory.h"
#include "runtime/run_record.h"

namespace kiln::runtime {

struct SessionOptions {
  // Gives the same cycles but no outputs, and computes only the values that timing depends on.
  bool timing_only = false;
  // Copies each launch's results to the record, which costs time and the host's memory.
  bool keep_results = false;
  uint64_t seed = 0;  // For random operators.
  // What a simulated L2 holds at the start of each run. If it is kept, each run follows an equal
  // one. A model with state has that only before its first run, as its runs follow one another.
  std::optional<hal::CacheContents> cache = {};
};

std::vector<LiveTensor> OnHost(std::span<const ir::Tensor> tensors);

// One user's streams, arenas, allocator, and buffers for inputs and outputs. Not thread-safe.
class Session {
 public:
  static absl::StatusOr<std::unique_ptr<Session>> Create(std::shared_ptr<const Model> model,
                                                         SessionOptions options = {});

  // The inputs come in the model's order, and fit its ports or one of its gears. Returns when the
  // device is done. The session stays usable after an error.
  absl::StatusOr<std::vector<ir::Tensor>> Run(std::span<const ir::Tensor> inputs);

  // The same, but leaves each output in the buffer that is given for it. An input may be on the
  // device, in a buffer that is padded as the chip needs.
  // Outputs that are left to the session come back on the host; the others hold only their type.
  absl::StatusOr<std::vector<LiveTensor>> RunBound(std::span<const LiveTensor> inputs,
                                                   std::span<const OutputBuffer> buffers);

  // As States::Reset.
  void ResetState(int64_t rows = 0) {
    states_.Reset(rows);
    fresh_rows_ = rows;
  }

  // Later runs report their progress there, and end if it is stopped. It may be null.
  void Watch(Progress* progress) { queues_.Watch(progress); }

  // Whether a run may look at this input's values.
  bool ReadsInput(size_t index) const {
    return demand_[model_->executable().host.main.arguments[index]];
  }

  // Describes the last run, even if it failed.
  const RunRecord& record() const { return record_; }

 private:
  Session(std::shared_ptr<const Model> model, SessionOptions options, Queues queues);

  // `finish` may queue more work on the deliveries before the last wait.
  absl::Status Execute(std::span<const LiveTensor> inputs, std::span<const OutputBuffer> buffers,
                       absl::FunctionRef<absl::Status(const std::vector<Delivery>&)> finish);

  // Runs the model only for what that leaves in L2.
  absl::Status WarmUp(std::span<const LiveTensor> inputs);

  std::shared_ptr<const Model> model_;
  SessionOptions options_;
  Demand demand_;
  SessionMemory memory_;
  States states_{*model_};
  std::optional<int64_t> fresh_rows_ = 0;  // Those of the last reset, until the next run.
  Queues queues_;
  RandomKeys keys_{options_.seed};
  RunRecord record_;
};

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_SESSION_H_
