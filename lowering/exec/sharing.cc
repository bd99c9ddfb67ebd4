#include "lowering/exec/sharing.h"

#include "ir/tile/text.h"

namespace kiln::lowering {

void SharedParts::Share(exec::Executable& gear) {
  for (ir::Tensor& constant : gear.constants) {
    const absl::string_view content(reinterpret_cast<const char*>(constant.bytes().data()),
                                    constant.bytes().size());
    const auto known = constants_.try_emplace({constant.type().dtype, content}, constant).first;
    constant = known->second.WithType(constant.type());
  }
  for (std::shared_ptr<const tile::Program>& program : gear.programs) {
    program = programs_.try_emplace(tile::Print(*program), program).first->second;
  }
}

}  // namespace kiln::lowering
