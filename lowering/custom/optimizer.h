// A graph optimiser that users plug into the compiler.
#ifndef KILN_LOWERING_CUSTOM_OPTIMIZER_H_
#define KILN_LOWERING_CUSTOM_OPTIMIZER_H_

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "ir/tile/chip.h"

namespace kiln::lowering {

struct OptimizerOptions {
  tile::Chip chip;
  int threads = 1;  // That compiling may use.
  int64_t determinism = 0;
  std::map<std::string, std::string> settings;  // The user's own, for all optimisers.
};

// Each phase takes and leaves graphs that pass ir::Verify. The first two are called for each graph
// and subgraph, and say whether they changed it. One compilation uses an optimiser at a time.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  virtual std::string name() const = 0;

  virtual absl::Status Initialize(const OptimizerOptions& /*options*/) { return absl::OkStatus(); }

  // As imported: core ops, with one step in most formulas.
  virtual absl::StatusOr<bool> OptimizeOriginalGraph(ir::Graph& /*graph*/) { return false; }

  // After fusion, but before precision and layout are chosen.
  virtual absl::StatusOr<bool> OptimizeFusedGraph(ir::Graph& /*graph*/) { return false; }

  // All gears, after the last pass. Nodes that it adds must obey the kernel rules in
  // ir/ops/core_ops.h.
  virtual absl::Status OptimizeWholeGraph(std::span<ir::Graph> /*gears*/) {
    return absl::OkStatus();
  }

  // Follows each Initialize that succeeded, even if compiling fails.
  virtual absl::Status Finalize() { return absl::OkStatus(); }
};

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_CUSTOM_OPTIMIZER_H_
