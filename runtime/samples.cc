#include "runtime/samples.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace kiln::runtime {
namespace {

constexpr int64_t kLists = 3;  // Zeros, ones, and a count from 0.
constexpr size_t kMostHostInputs = 4;
constexpr int64_t kMostElements = int64_t{1} << 26;  // Asking takes device memory.

// The digits of `choice` pick each host input's list.
hal::SampleLaunch Candidate(const exec::Operation& operation, int64_t open_size, int64_t choice) {
  hal::SampleLaunch sample;
  for (size_t i = 0; std::optional<ir::TensorType> type : operation.input_types) {
    const bool on_host = operation.op->IsHostInput(i++);
    std::optional<hal::TensorBinding>& input = sample.inputs.emplace_back();
    if (!type) continue;
    for (int64_t& size : type->shape) size = ir::IsKnown(size) ? size : on_host ? 1 : open_size;
    input = {*type};
    if (!on_host || !ir::CheckType(*type).ok() || type->elements() > int64_t{2} * ir::kMaxRank)
      continue;
    std::vector<int64_t> list(type->elements(), choice % kLists);
    if (choice % kLists == 2) std::iota(list.begin(), list.end(), 0);
    input->host_value = ir::Tensor::FromInts(type->dtype, type->shape, list);
    choice /= kLists;
  }
  return sample;
}

bool InferOutputs(const exec::Operation& operation, hal::SampleLaunch& sample) {
  std::vector<ir::Operand> operands;
  for (const std::optional<hal::TensorBinding>& input : sample.inputs) {
    ir::Operand& operand = operands.emplace_back();
    if (!input) continue;
    if (!input->type.ranked || !ir::CheckType(input->type).ok()) return false;
    if (input->type.elements() > kMostElements &&
        input->type != operation.input_types[operands.size() - 1])
      return false;
    operand = {&input->type, input->host_value ? &*input->host_value : nullptr};
  }
  const auto types = operation.op->infer({operation.attributes, operands});
  if (!types.ok()) return false;
  for (const ir::TensorType& type : *types) {
    if (!type.is_static() || type.elements() == 0 || type.elements() > kMostElements) return false;
    sample.outputs.push_back({type});
  }
  return true;
}

}  // namespace

hal::SampleLaunch SampleOf(const exec::Executable& executable, const exec::Section& section,
                           const exec::Launch& launch) {
  hal::SampleLaunch sample;
  for (size_t i = 0; const exec::ValueId id : launch.inputs) {
    const bool on_host = launch.op->IsHostInput(i++);
    std::optional<hal::TensorBinding>& input = sample.inputs.emplace_back();
    if (id == exec::ValueId::kAbsent) continue;
    input = {section[id].type};
    if (on_host) input->host_value = executable.HostValue(section[id]);
  }
  for (const exec::ValueId id : launch.outputs) sample.outputs.push_back({section[id].type});
  return sample;
}

std::optional<hal::SampleLaunch> SampleOf(const exec::Operation& operation) {
  // An open size may have to equal one of the fixed ones, or be as large as a window.
  std::vector<int64_t> sizes = {2, 16, 1};
  int64_t choices = 1;
  for (size_t i = 0, lists = 0; const std::optional<ir::TensorType>&type : operation.input_types) {
    if (operation.op->IsHostInput(i++) && type && lists++ < kMostHostInputs) choices *= kLists;
    if (type) std::ranges::copy_if(type->shape, std::back_inserter(sizes), ir::IsKnown);
  }
  for (const int64_t size : sizes) {
    for (int64_t choice = choices - 1; choice >= 0; --choice) {
      hal::SampleLaunch sample = Candidate(operation, size, choice);
      if (InferOutputs(operation, sample)) return sample;
    }
  }
  return std::nullopt;
}

}  // namespace kiln::runtime
