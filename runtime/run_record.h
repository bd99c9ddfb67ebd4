// What one run did.
#ifndef KILN_RUNTIME_RUN_RECORD_H_
#define KILN_RUNTIME_RUN_RECORD_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hal/launch.h"
#include "hal/profile.h"
#include "ir/exec/section.h"
#include "ir/op_schema.h"
#include "ir/tensor.h"

namespace kiln::runtime {

struct RunRecord {
  struct Launch {
    const ir::OpSchema* op = nullptr;
    int64_t macs = 0;
    int64_t blocks = 1;
    std::vector<ir::TensorType> inputs = {};  // Those that are present.
    std::vector<ir::TensorType> outputs = {};

    static Launch Of(const ir::OpSchema& op, int64_t macs, const hal::Launch& queued) {
      Launch launch{&op, macs, queued.blocks};
      for (const std::optional<hal::TensorBinding>& input : queued.inputs) {
        if (input) launch.inputs.push_back(input->type);
      }
      for (const hal::TensorBinding& output : queued.outputs) launch.outputs.push_back(output.type);
      return launch;
    }
  };

  size_t gear = 0;
  std::vector<exec::Port> inputs;   // With this run's types.
  std::vector<exec::Port> outputs;  // Likewise, as far as they were delivered.
  hal::Profile profile;
  std::vector<Launch> launches;  // One for each of the profile's.
  bool warm_l2 = false;          // It started with what the run before left in L2.
  double roofline_us = 0;
  int64_t output_copy_bytes = 0;  // Copied on the device only to deliver outputs.
  int64_t host_syncs = 0;         // Times that the host waited for the device before its last wait.
  int64_t device_allocations = 0;  // Made during the run.
  int64_t cached_bytes = 0;        // What the caching allocator holds after it.
  int64_t spare_state_bytes = 0;   // For states that are not updated in place.
  // If the session keeps them: by value, what the first launch that wrote it gave.
  std::optional<std::map<std::string, ir::Tensor>> results;
};

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_RUN_RECORD_H_
