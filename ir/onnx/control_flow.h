// The operators that hold graphs: If, Loop, Scan and SequenceMap.
#ifndef KILN_IR_ONNX_CONTROL_FLOW_H_
#define KILN_IR_ONNX_CONTROL_FLOW_H_

#include <functional>
#include <map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/onnx/name_table.h"

namespace kiln::ir {

using Items = std::vector<Item>;

class ControlFlow {
 public:
  // Adds a graph's nodes to the innermost graph, with these items as its inputs, and gives its
  // outputs.
  using AddGraph =
      std::function<absl::StatusOr<Items>(const OnnxGraph& source, const Items& inputs)>;

  ControlFlow(NameTable& names, AddGraph add_graph)
      : names_(names), add_graph_(std::move(add_graph)) {}

  // Gives the node's outputs.
  absl::StatusOr<Items> Import(NodeImporter& n);

  // Whether nodes are being added to the model's own graph.
  bool is_outermost() const { return open_subgraphs_ == 0; }

 private:
  // Makes the body's inputs from the iteration's number and the carried values.
  using BodyInputs = absl::FunctionRef<absl::StatusOr<Values>(ValueId number, Values carried)>;

  Graph& graph() { return names_.graph(); }

  // Adds the source's nodes to the innermost graph, under names of their own.
  absl::StatusOr<Items> Inline(const OnnxGraph& source, const Items& inputs);
  // `make_inputs` adds the values that the source's inputs stand for.
  absl::StatusOr<OpenSubgraph> ImportSubgraph(
      const OnnxGraph& source, absl::FunctionRef<absl::StatusOr<Values>()> make_inputs);
  Values AddNode(NodeImporter& n, Node node, std::vector<OpenSubgraph> subgraphs);
  // `node` has its inputs up to the captures. A body that gives no condition always goes on.
  absl::StatusOr<Values> AddLoop(NodeImporter& n, Node node, const OnnxGraph& source,
                                 bool gives_condition, BodyInputs inputs);

  absl::StatusOr<Items> ImportIf(NodeImporter& n);
  absl::StatusOr<Items> ImportLoop(NodeImporter& n);
  absl::StatusOr<Items> Unroll(NodeImporter& n, const OnnxGraph& source);
  absl::StatusOr<Items> ImportScan(NodeImporter& n);
  absl::StatusOr<Items> ImportSequenceMap(NodeImporter& n);

  NameTable& names_;
  AddGraph add_graph_;
  int open_subgraphs_ = 0;
  int64_t inlined_ = 0;  // Nodes, over all that was unrolled.
  // By a loop's body. They only widen, so that nested loops settle without starting over.
  std::map<const OnnxGraph*, std::vector<TensorType>> carried_types_;
};

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_CONTROL_FLOW_H_
