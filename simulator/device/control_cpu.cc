#include "simulator/device/control_cpu.h"

#include <algorithm>
#include <optional>

#include "base/status.h"
#include "ir/ops/core_types.h"
#include "ir/ops/evaluate.h"

namespace kiln::simulator {

namespace {

int64_t MacsOf(const BoundLaunch& bound) {
  const hal::KernelSpec& spec = bound.kernel->spec;
  if (spec.op == nullptr || spec.op->traits.macs == nullptr) return 0;
  std::vector<ir::Operand> operands;
  operands.reserve(bound.launch.inputs.size());
  for (const std::optional<hal::TensorBinding>& input : bound.launch.inputs)
    operands.push_back({input ? &input->type : nullptr});
  const ir::OpCall call{spec.attributes, operands};
  const absl::StatusOr<std::vector<ir::TensorType>> outputs = spec.op->infer(call);
  if (!outputs.ok() || !outputs->front().is_static() || outputs->front().elements() == 0) return 0;
  return spec.op->traits.macs(call, outputs->front());
}

}  // namespace

int64_t ControlCpuCycles(const BoundLaunch& bound) {
  int64_t cycles = bound.job.chip->Cycles(bound.job.chip->control_cpu_launch_us);
  for (const std::optional<hal::TensorBinding>& input : bound.launch.inputs) {
    if (input) cycles += input->type.elements();
  }
  for (const hal::TensorBinding& output : bound.launch.outputs) cycles += output.type.elements();
  return cycles + MacsOf(bound);
}

absl::Status RunOnControlCpu(const BoundLaunch& bound) {
  auto argument = bound.job.arguments.begin();
  std::vector<ir::Tensor> values;
  values.reserve(bound.launch.inputs.size());  // The operands point into it.
  std::vector<ir::Operand> operands;
  for (const std::optional<hal::TensorBinding>& input : bound.launch.inputs) {
    ir::Operand& operand = operands.emplace_back();
    if (!input) continue;
    if (input->host_value) {
      values.push_back(*input->host_value);
    } else {
      const Extent& extent = (argument++)->extent;
      values.push_back(ir::Tensor::Wrap(input->type, {extent.allocation, extent.data()}));
    }
    operand = {&values.back().type(), &values.back()};
  }

  const hal::KernelSpec& spec = bound.kernel->spec;
  if (spec.op->traits.multiplies && spec.op->plugin == nullptr &&
      !ir::ops::UsesNonCoreType({spec.attributes, operands}))
    return Unsupported(spec.op->name, " needs a tile program; the control CPU runs it only in f64");
  KILN_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> results,
                        ir::ops::Evaluate(*spec.op, {spec.attributes, operands}));
  if (results.size() != bound.launch.outputs.size()) {
    return Invalid(spec.op->name, " has ", results.size(), " outputs, not ",
                   bound.launch.outputs.size());
  }
  for (size_t i = 0; i < results.size(); ++i, ++argument) {
    const ir::TensorType& expected = bound.launch.outputs[i].type;
    if (results[i].type() != expected) {
      return Invalid("output ", i, " is ", ToString(results[i].type()), ", not ",
                     ToString(expected));
    }
    std::copy(results[i].bytes().begin(), results[i].bytes().end(), argument->extent.data());
  }
  return absl::OkStatus();
}

}  // namespace kiln::simulator
