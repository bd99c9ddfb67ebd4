// What a session carries from run to run; see exec::HostProgram::states.
#ifndef KILN_RUNTIME_STATE_H_
#define KILN_RUNTIME_STATE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/run_memory.h"

namespace kiln::runtime {

class States {
 public:
  explicit States(const Model& model)
      : model_(model), slots_(model.executable().host.states.size()) {}

  // The next run starts from zeros, with this many rows in each state that grows.
  void Reset(int64_t rows);

  // These three are the statements of those names. Zeros are uploaded only if they are `demanded`.
  absl::StatusOr<LiveTensor> Get(int32_t index, bool demanded, RunMemory& memory,
                                 RunRecord& record);
  absl::StatusOr<LiveTensor> Extend(const LiveTensor& tensor, const ir::TensorType& type,
                                    RunMemory& memory);
  absl::Status Keep(int32_t index, const LiveTensor& tensor, RunMemory& memory, RunRecord& record);

  // After a run that failed, the states are those from before it. One that it was scattering into
  // is lost, and runs fail until a reset.
  void EndRun(bool succeeded);

 private:
  struct Slot {
    GrowingBuffer own;
    GrowingBuffer spare;  // For a next state that is made elsewhere, while this one may be read.
    hal::BufferView room;
    std::optional<ir::TensorType> type;  // Unless it is yet to be filled with zeros.
    bool lost = false;
    // For the run that is under way.
    std::optional<ir::TensorType> next;
    bool extended = false;
    bool moves = false;
  };

  absl::Status CheckRoom(int32_t index, const ir::TensorType& type) const;

  const Model& model_;
  std::vector<Slot> slots_;
  int64_t first_rows_ = 0;
};

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_STATE_H_
