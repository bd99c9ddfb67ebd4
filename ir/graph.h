// The graph IR: tensors in SSA form, and the ops between them.
#ifndef KILN_IR_GRAPH_H_
#define KILN_IR_GRAPH_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/attributes.h"
#include "ir/op_schema.h"
#include "ir/tensor.h"
#include "ir/tensor_type.h"

namespace kiln::ir {

inline constexpr int64_t kMaxNodes = 1'000'000;
inline constexpr int kMaxSubgraphDepth = 64;

// An index into Graph::values.
enum class ValueId : int32_t { kAbsent = -1 };

// A block's input, a node's output, or a constant.
struct Value {
  std::string name;  // For people; it need not be unique.
  TensorType type;
  std::optional<Tensor> constant;
  std::optional<Tensor> partial;  // As in Operand. Inference sets it.
};

struct Graph;
struct Node;

// Nodes in an order in which they can run.
struct Block {
  std::vector<ValueId> inputs;
  std::vector<Node> nodes;
  std::vector<ValueId> outputs;
};

struct Node {
  std::string name;  // The name that the user knows it by.
  const OpSchema* op = nullptr;
  Attributes attributes;
  std::vector<ValueId> inputs;  // kAbsent stands for an optional input that is left out.
  std::vector<ValueId> outputs;
  std::vector<Graph> subgraphs;  // The branches or the body; see ir/ops/control_ops.h.
};

struct Graph {
  std::vector<Value> values;
  Block body;
  std::vector<std::string> output_names;  // One for each of body.outputs, but none in a subgraph.

  Value& operator[](ValueId id) { return values[static_cast<size_t>(id)]; }
  const Value& operator[](ValueId id) const { return values[static_cast<size_t>(id)]; }

  // These invalidate references to values.
  ValueId AddValue(std::string name, TensorType type);
  ValueId AddConstant(std::string name, Tensor tensor);

  // The node's inputs, with the values of those that are constants.
  std::vector<Operand> OperandsOf(const Node& node) const;
};

// Does nothing if the graph has an output of this name already.
void AddOutput(Graph& graph, const std::string& name, ValueId value);

// For each value, how many node inputs and graph outputs it is.
std::vector<int64_t> CountUses(const Graph& graph);

// Drops the nodes and constants that no output depends on, and renumbers the values. Returns
// whether a node went.
bool RemoveUnused(Graph& graph);

// node "stem/conv" (conv)
std::string Describe(const Node& node);

}  // namespace kiln::ir

#endif  // KILN_IR_GRAPH_H_
