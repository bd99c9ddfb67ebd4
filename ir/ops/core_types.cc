#include "ir/ops/core_types.h"

#include <algorithm>
#include <variant>

namespace kiln::ir::ops {

bool UsesNonCoreType(const OpCall& call) {
  for (const Operand& input : call.inputs) {
    if (input.type != nullptr && !IsCoreType(input.type->dtype)) return true;
  }
  return std::ranges::any_of(call.attributes, [](const auto& entry) {
    const auto* formula = std::get_if<Formula>(&entry.second);
    return formula != nullptr && !std::ranges::all_of(formula->terms, IsCoreType, &Term::type);
  });
}

}  // namespace kiln::ir::ops
