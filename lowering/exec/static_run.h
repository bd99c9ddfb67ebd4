// Nodes with static shapes that wait to become one section.
#ifndef KILN_LOWERING_EXEC_STATIC_RUN_H_
#define KILN_LOWERING_EXEC_STATIC_RUN_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/graph.h"

namespace kiln::lowering {

class StaticRun {
 public:
  // The graph must outlive it.
  explicit StaticRun(const ir::Graph& graph) : graph_(graph), uses_(ir::CountUses(graph)) {}

  // A reshape must be of a value that the run gives.
  void Add(const ir::Node& node);
  bool Gives(ir::ValueId value) const { return producers_.contains(value); }
  bool empty() const { return nodes_.empty(); }

  // Ids are those of the whole graph.
  struct Cut {
    ir::Graph graph;
    std::vector<ir::ValueId> inputs;
    std::vector<ir::ValueId> outputs;
    // Reshapes that are used outside, each with the output that it is a view of.
    std::vector<std::pair<ir::ValueId, ir::ValueId>> views;
  };

  // The nodes so far, as a graph of their own. The run is empty afterwards.
  Cut Take();

 private:
  const ir::Graph& graph_;
  std::vector<int64_t> uses_;
  std::vector<const ir::Node*> nodes_;
  absl::flat_hash_map<ir::ValueId, const ir::Node*> producers_;
};

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_STATIC_RUN_H_
