// The tensors of one run: giving them memory, moving them between host and device, and handing
// outputs over.
#ifndef KILN_RUNTIME_RUN_MEMORY_H_
#define KILN_RUNTIME_RUN_MEMORY_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/tensor.h"
#include "ir/tiling/cache.h"
#include "runtime/allocator.h"
#include "runtime/context/image_builder.h"
#include "runtime/output_buffer.h"
#include "runtime/queues.h"
#include "runtime/run_record.h"

namespace kiln::runtime {

// A type, and the elements on either side, both or none.
struct LiveTensor {
  ir::TensorType type;
  std::optional<ir::Tensor> host;
  std::optional<hal::BufferView> device;
  std::shared_ptr<void> hold;  // Of the allocator's memory.
  int32_t output = -1;         // The output in whose buffer it lies, if any.
  int32_t state = -1;          // Likewise the state.

  static LiveTensor OnHost(const ir::Tensor& tensor) { return {tensor.type(), tensor}; }
  hal::BufferView view() const { return device.value_or(hal::BufferView()); }
};

// The tiling context of one operation that the device tiles.
struct ResidentContext {
  hal::BufferView descriptors;
  hal::BufferView image;
  std::optional<InstalledImage> installed;
};

// What a session keeps from run to run.
struct SessionMemory {
  CachingAllocator allocator;
  std::vector<GrowingBuffer> inputs;
  std::vector<GrowingBuffer> outputs;
  std::map<int32_t, ResidentContext> contexts = {};  // By operation.
  tiling::Cache tilings = {};
};

// Queued copies refer to it, so it must live until the device is done. It borrows all its
// arguments.
class RunMemory {
 public:
  // There is one of `buffers` for each output.
  RunMemory(const Model& model, Queues& queues, SessionMemory& memory,
            std::span<const OutputBuffer> buffers, RunRecord& record);

  // Uploads the tensor, if its elements are `demanded` and it is not on the device already.
  absl::StatusOr<LiveTensor> BindInput(size_t index, LiveTensor input, bool demanded);

  absl::StatusOr<LiveTensor> Allocate(const ir::TensorType& type);

  // The same, but in that output's buffer. Without a fallback, it is an error if that does not
  // suit.
  absl::StatusOr<LiveTensor> AllocateOutput(int32_t output, const ir::TensorType& type,
                                            bool fallback);

  // Waits for the device, unless the host has the elements already.
  absl::StatusOr<ir::Tensor> Fetch(LiveTensor& tensor);

  // Queues a copy of the elements, from either side. The target has their size.
  absl::Status CopyTo(const LiveTensor& tensor, const hal::BufferView& target);

  absl::Status Deliver(int32_t output, const LiveTensor& tensor);
  ResidentContext& context(int32_t operation) { return memory_.contexts[operation]; }
  tiling::Cache& tilings() { return memory_.tilings; }
  const std::vector<Delivery>& deliveries() const { return deliveries_; }

 private:
  absl::Status Wait();
  absl::StatusOr<hal::BufferView> DeviceTarget(int32_t output, int64_t bytes);
  absl::Status Unsuitable(int32_t output, const absl::Status& cause) const;

  const Model& model_;
  Queues& queues_;
  SessionMemory& memory_;
  std::span<const OutputBuffer> buffers_;
  RunRecord& record_;
  std::vector<ir::Tensor> in_flight_;  // The sources of queued uploads.
  std::vector<Delivery> deliveries_;
};

}  // namespace kiln::runtime

#endif  // KILN_RUNTIME_RUN_MEMORY_H_
