#include "lowering/exec/assembly.h"

#include "base/bytes.h"

namespace kiln::lowering {

int32_t Assembly::AddConstant(const ir::Tensor& constant) {
  const absl::string_view bytes = constant.is_placeholder() ? "" : AsText(constant.bytes());
  const auto [entry, added] = constants_.try_emplace(
      {constant.type().dtype, constant.identity(), bytes}, constants_.size());
  if (added) executable.constants.push_back(constant);
  return entry->second;
}

int32_t Assembly::AddProgram(const std::shared_ptr<const tile::Program>& program) {
  const auto [entry, added] = programs_.try_emplace(program.get(), programs_.size());
  if (added) executable.programs.push_back(program);
  return entry->second;
}

}  // namespace kiln::lowering
