// Carries out a model's host program.
#ifndef KILN_RUNTIME_HOST_INTERPRETER_H_
#define KILN_RUNTIME_HOST_INTERPRETER_H_

#include <cstdint>
#include <map>
#include <span>

#include "absl/status/status.h"
#include "runtime/demand.h"
#include "runtime/model.h"
#include "runtime/queues.h"
#include "runtime/run_memory.h"
#include "runtime/run_record.h"
#include "runtime/state.h"

namespace kiln::runtime {

// Where a session is in the sequences of keys that its random operators draw.
struct RandomKeys {
  uint64_t seed = 0;
  std::map<int64_t, int64_t> drawn = {};  // By stream.
};

// Queues one run's work, and waits only where the host needs a value. The inputs fit the record's
// gear. The outputs are then among the memory's deliveries.
absl::Status RunHostProgram(const Model& model, const Demand& demand,
                            std::span<const LiveTensor> inputs, Queues& queues, RunMemory& memory,
                            RandomKeys& keys, States& states, RunRecord& record);

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_HOST_INTERPRETER_H_
