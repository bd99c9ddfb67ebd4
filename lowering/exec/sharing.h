// Makes the gears of a model use one object for each constant and tile program that they have in
// common, so that it is stored and loaded once.
#ifndef KILN_LOWERING_EXEC_SHARING_H_
#define KILN_LOWERING_EXEC_SHARING_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "ir/exec/executable.h"

namespace kiln::lowering {

class SharedParts {
 public:
  // Replaces the gear's parts by equal ones of the gears before it.
  void Share(exec::Executable& gear);

 private:
  // The key's bytes are the tensor's own.
  absl::flat_hash_map<std::pair<ir::DType, absl::string_view>, ir::Tensor> constants_;
  absl::flat_hash_map<std::string, std::shared_ptr<const tile::Program>> programs_;  // By text.
};

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_SHARING_H_
