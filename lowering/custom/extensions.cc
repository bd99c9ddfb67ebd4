#include "lowering/custom/extensions.h"

#include <exception>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace kiln::lowering {

void Extensions::Declare(const ir::OpSchema& op, const tiling::Function& tiling) {
  operators_.emplace(op.name, Entry{&op, &tiling});
}

absl::Status Extensions::AddOperator(absl::string_view type,
                                     std::shared_ptr<CustomOperator> instance) {
  const auto entry = operators_.find(type);
  if (entry == operators_.end() || entry->second.tiling->tile == nullptr)
    return Invalid("no plugin has shapes and a tiling function for the operator \"", type, "\"");
  if (entry->second.instance) return Invalid("the operator \"", type, "\" already has a kernel");
  entry->second.instance = std::move(instance);
  return absl::OkStatus();
}

absl::Status Extensions::AddOptimizer(std::shared_ptr<Optimizer> optimizer) {
  for (const std::shared_ptr<Optimizer>& known : optimizers_) {
    if (known->name() == optimizer->name())
      return Invalid("there is already an optimiser named \"", known->name(), "\"");
  }
  optimizers_.push_back(std::move(optimizer));
  return absl::OkStatus();
}

absl::Status Guarded(absl::FunctionRef<absl::Status()> call) {
  try {
    return call();
  } catch (const std::exception& error) {
    return absl::UnknownError(absl::StrCat("it threw an exception: ", error.what()));
  } catch (...) {
    return absl::UnknownError("it threw an exception of an unknown type");
  }
}

}  // namespace kiln::lowering
