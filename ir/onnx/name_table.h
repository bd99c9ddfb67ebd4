// The names of the ONNX graphs that are being imported, one inside the other.
#ifndef KILN_IR_ONNX_NAME_TABLE_H_
#define KILN_IR_ONNX_NAME_TABLE_H_

#include <string>

#include "absl/status/statusor.h"
#include "ir/onnx/node_importer.h"
#include "ir/scopes.h"

namespace kiln::ir {

// As Scopes, for items. A sequence's elements have names of their own, so that a subgraph captures
// them as it does any tensor.
class NameTable {
 public:
  Scopes& scopes() { return scopes_; }
  Graph& graph() { return scopes_.graph(); }

  // An error as the item is raised when the name is used.
  absl::Status Define(const std::string& name, const absl::StatusOr<Item>& item);
  absl::StatusOr<Item> Find(const std::string& name);

 private:
  Scopes scopes_;
};

// Fails for any other item, which is called `name`.
absl::StatusOr<ValueId> TensorIn(const Item& item, const std::string& name);

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_NAME_TABLE_H_
