// What users add to the compiler.
#ifndef KILN_LOWERING_CUSTOM_EXTENSIONS_H_
#define KILN_LOWERING_CUSTOM_EXTENSIONS_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "ir/op_schema.h"
#include "ir/tiling/functions.h"
#include "lowering/custom/custom_operator.h"
#include "lowering/custom/optimizer.h"

namespace kiln::lowering {

class Extensions {
 public:
  struct Entry {
    const ir::OpSchema* op = nullptr;
    const tiling::Function* tiling = nullptr;
    std::shared_ptr<CustomOperator> instance;  // Null until AddOperator.
  };

  // Makes an op's run-time half known. Both must outlive this.
  void Declare(const ir::OpSchema& op, const tiling::Function& tiling);

  // The one instance for all nodes of a declared type. Types may share an instance.
  absl::Status AddOperator(absl::string_view type, std::shared_ptr<CustomOperator> instance);

  // Optimisers run in the order in which they are added.
  absl::Status AddOptimizer(std::shared_ptr<Optimizer> optimizer);

  const std::map<absl::string_view, Entry>& operators() const { return operators_; }
  const std::vector<std::shared_ptr<Optimizer>>& optimizers() const { return optimizers_; }

 private:
  std::map<absl::string_view, Entry> operators_;
  std::vector<std::shared_ptr<Optimizer>> optimizers_;
};

// Runs users' code, and turns an exception into an error.
absl::Status Guarded(absl::FunctionRef<absl::Status()> call);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_CUSTOM_EXTENSIONS_H_
