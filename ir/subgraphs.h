// Turning the outer values that a subgraph uses into its captures; see ir/ops/control_ops.h.
#ifndef KILN_IR_SUBGRAPHS_H_
#define KILN_IR_SUBGRAPHS_H_

#include <map>
#include <vector>

#include "ir/graph.h"

namespace kiln::ir {

// Where a control-flow node's captures start among its inputs.
size_t FirstCapture(const Node& node);

// A subgraph while it is being built. Its inputs are only those that come before the captures.
struct OpenSubgraph {
  Graph graph;
  std::map<ValueId, ValueId> captures;  // From outer values to their stand-ins.

  // What stands for a value of the enclosing graph in here.
  ValueId Capture(const Graph& outer, ValueId value);
};

// Gives the node its subgraphs, and appends all that any of them captured to its inputs.
void AttachSubgraphs(const Graph& outer, Node& node, std::vector<OpenSubgraph> subgraphs);

// Drops the captures that no subgraph uses, and moves those that are constants inside.
void PruneCaptures(const Graph& outer, Node& node);

}  // namespace kiln::ir

#endif  // KILN_IR_SUBGRAPHS_H_
