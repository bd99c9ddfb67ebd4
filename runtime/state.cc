#include "runtime/state.h"

#include <utility>

#include "base/status.h"
#include "ir/storage.h"

namespace kiln::runtime {

void States::Reset(int64_t rows) {
  first_rows_ = rows;
  for (Slot& slot : slots_) {
    slot.type.reset();
    slot.lost = false;
  }
}

absl::Status States::CheckRoom(int32_t index, const ir::TensorType& type) const {
  if (ir::StorageBytes(type) <= slots_[index].room.size) return absl::OkStatus();
  const exec::HostProgram& host = model_.executable().host;
  return Exhausted("the state \"", host.states[index].name, "\" would be ", ToString(type),
                   ", but has room for ", host.state_capacity,
                   " rows; reset it, or compile with a larger --state_capacity");
}

absl::StatusOr<LiveTensor> States::Get(int32_t index, bool demanded, RunMemory& memory,
                                       RunRecord& record) {
  const exec::HostProgram& host = model_.executable().host;
  const exec::Port& port = host.states[index];
  Slot& slot = slots_[index];
  if (slot.lost)
    return Invalid("the state \"", port.name,
                   "\" was being overwritten by a run that failed; reset the session's state");
  KILN_ASSIGN_OR_RETURN(
      slot.room, slot.own.Reserve(model_.device(),
                                  ir::StorageBytes(exec::StateType(port, host.state_capacity)),
                                  record.device_allocations));
  const ir::TensorType type = slot.type.value_or(exec::StateType(port, first_rows_));
  KILN_RETURN_IF_ERROR(CheckRoom(index, type));
  const hal::BufferView view = slot.room.Part(0, ir::StorageBytes(type));
  if (!slot.type && demanded) {
    KILN_ASSIGN_OR_RETURN(const ir::Tensor zeros, ir::Tensor::Allocate(type));
    KILN_RETURN_IF_ERROR(memory.CopyTo(LiveTensor::OnHost(zeros), view));
  }
  return LiveTensor{.type = type, .device = view, .state = index};
}

absl::StatusOr<LiveTensor> States::Extend(const LiveTensor& tensor, const ir::TensorType& type,
                                          RunMemory& memory) {
  if (ir::StorageBytes(type) < tensor.view().size)
    return Invalid("cannot extend ", ToString(tensor.type), " to ", ToString(type));
  if (tensor.state >= 0 && !std::exchange(slots_[tensor.state].extended, true)) {
    KILN_RETURN_IF_ERROR(CheckRoom(tensor.state, type));
    return LiveTensor{.type = type,
                      .device = slots_[tensor.state].room.Part(0, ir::StorageBytes(type)),
                      .state = tensor.state};
  }
  KILN_ASSIGN_OR_RETURN(LiveTensor copy, memory.Allocate(type));
  KILN_RETURN_IF_ERROR(memory.CopyTo(tensor, copy.view().Part(0, tensor.view().size)));
  return copy;
}

absl::Status States::Keep(int32_t index, const LiveTensor& tensor, RunMemory& memory,
                          RunRecord& record) {
  const exec::Port& port = model_.executable().host.states[index];
  if (!ir::Fits(tensor.type, port.type))
    return Invalid("the state \"", port.name, "\" must be ", ToString(port.type), ", but would be ",
                   ToString(tensor.type));
  KILN_RETURN_IF_ERROR(CheckRoom(index, tensor.type));
  Slot& slot = slots_[index];
  slot.next = tensor.type;
  slot.moves = tensor.state != index;
  if (!slot.moves) return absl::OkStatus();
  KILN_ASSIGN_OR_RETURN(
      const hal::BufferView spare,
      slot.spare.Reserve(model_.device(), slot.room.size, record.device_allocations));
  record.output_copy_bytes += ir::StorageBytes(tensor.type);
  record.spare_state_bytes += spare.size;
  return memory.CopyTo(tensor, spare.Part(0, ir::StorageBytes(tensor.type)));
}

void States::EndRun(bool succeeded) {
  for (size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    // A state that grows is written only behind its rows, and zeros can be made again.
    slot.lost |= !succeeded && slot.extended && slot.type &&
                 model_.executable().host.states[i].type.is_static();
    if (succeeded && slot.next) slot.type = slot.next;
    if (succeeded && slot.moves) std::swap(slot.own, slot.spare);
    slot.next.reset();
    slot.extended = slot.moves = false;
  }
}

}  // namespace kiln::runtime
