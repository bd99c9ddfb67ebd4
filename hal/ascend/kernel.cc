#include "hal/ascend/kernel.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "hal/ascend/recipes.h"
#include "hal/profile.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/core_types.h"

namespace kiln::hal::ascend {
namespace {

// Whether a product in a wider type can be made in float16, which every cube takes.
bool PrecisionMayHelp(const Request& request) {
  const ir::DType dtype = request.output().dtype;
  return BoardEngineOf(request.op) == Engine::kCube &&
         (dtype == ir::DType::kF32 || dtype == ir::DType::kBF16);
}

}  // namespace

std::vector<const TensorBinding*> Bindings::OnDevice() const {
  std::vector<const TensorBinding*> tensors;
  for (const std::optional<TensorBinding>& input : inputs) {
    if (input && !input->host_value && input->type.elements() > 0) tensors.push_back(&*input);
  }
  for (const TensorBinding& output : outputs) {
    if (output.type.elements() > 0) tensors.push_back(&output);
  }
  return tensors;
}

std::vector<ir::Operand> Bindings::Operands() const {
  std::vector<ir::Operand> operands;
  for (const std::optional<TensorBinding>& input : inputs)
    operands.push_back(
        input ? ir::Operand{&input->type, input->host_value ? &*input->host_value : nullptr}
              : ir::Operand());
  return operands;
}

absl::Status CheckTypes(const BoardKernel& kernel, const Bindings& bindings) {
  const std::vector<ir::Operand> operands = bindings.Operands();
  for (size_t i = 0; const ir::Operand& operand : operands) {
    const bool on_host = kernel.op.IsHostInput(i++);
    if (operand.type == nullptr) continue;
    if (!operand.type->is_static() || on_host != (operand.value != nullptr))
      return Invalid("input ", i - 1, " is not bound as the op needs");
    if (operand.type->format != ir::Format::kND && !kernel.packed)
      return Unsupported("a board takes no tensors in ", NameOf(operand.type->format));
  }
  KILN_ASSIGN_OR_RETURN(const std::vector<ir::TensorType> types,
                        kernel.op.infer({kernel.attributes, operands}));
  if (std::ranges::equal(types, bindings.outputs, {}, {}, &TensorBinding::type))
    return absl::OkStatus();
  return Invalid("the outputs are not of the types that the op gives");
}

bool RunsOnHost(const BoardKernel& kernel, const Bindings& bindings) {
  if (BoardEngineOf(kernel.op) == Engine::kHost) return true;
  const auto is_blocked = [](const TensorBinding* tensor) {
    return tensor->type.format != ir::Format::kND;
  };
  if (kernel.packed &&
      (RecipesFor(kernel.op).empty() || std::ranges::any_of(bindings.OnDevice(), is_blocked)))
    return true;
  if (kernel.op.aclnn != nullptr) return false;
  if (ir::ops::UsesNonCoreType({kernel.attributes, bindings.Operands()})) return true;
  const auto is_empty = [](const std::optional<TensorBinding>& input) {
    return input && !input->host_value && input->type.elements() == 0;
  };
  return &kernel.op != &ir::ops::kConcat && std::ranges::any_of(bindings.inputs, is_empty);
}

absl::StatusOr<ReadyPlan> MakeReady(const Cann& cann, Plan plan, ReserveScratch reserve) {
  ReadyPlan ready{std::move(plan)};
  KILN_ASSIGN_OR_RETURN(ready.scratch, reserve(ready.plan.scratch_bytes));
  for (const Call& call : ready.plan.calls) {
    KILN_ASSIGN_OR_RETURN(Executor executor, Executor::Create(cann, call, ready.scratch));
    ready.executors.push_back(std::move(executor));
  }
  return ready;
}

absl::StatusOr<ReadyPlan> ChoosePlan(const Cann& cann, const BoardKernel& kernel,
                                     const Bindings& bindings, ReserveScratch reserve,
                                     absl::FunctionRef<absl::Status(ReadyPlan&)> start) {
  const std::vector<ir::Operand> operands = bindings.Operands();
  Request request{kernel.op, {kernel.attributes, operands}};
  const auto tensor_of = [](const TensorBinding& binding) {
    return Tensor{binding.type.dtype, binding.type.shape, binding.view.address()};
  };
  for (const std::optional<TensorBinding>& input : bindings.inputs)
    request.inputs.push_back(input && !input->host_value ? std::optional(tensor_of(*input))
                                                         : std::nullopt);
  std::ranges::transform(bindings.outputs, std::back_inserter(request.outputs), tensor_of);
  std::vector<std::string> refusals;
  for (Recipe* const recipe : RecipesFor(kernel.op)) {
    Plan plan;
    const absl::Status serves = recipe(request, plan);
    absl::StatusOr<ReadyPlan> ready =
        serves.ok() ? MakeReady(cann, std::move(plan), reserve) : serves;
    absl::Status status = ready.ok() ? start(*ready) : ready.status();
    if (status.ok()) return ready;
    if (!absl::IsUnimplemented(status)) return status;
    if (std::string text(status.message()); std::ranges::count(refusals, text) == 0)
      refusals.push_back(std::move(text));
  }
  return Unsupported(absl::StrJoin(refusals, "; and in its place, "),
                     PrecisionMayHelp(request) ? "; try compiling with --precision=fp16" : "");
}

}  // namespace kiln::hal::ascend
