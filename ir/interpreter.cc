#include "ir/interpreter.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/status.h"
#include "ir/ops/control_ops.h"
#include "ir/ops/evaluate.h"
#include "ir/subgraphs.h"

namespace kiln::ir {
namespace {

using Tensors = std::vector<Tensor>;

// The values of the node's inputs from `first` on.
Tensors ValuesFrom(std::span<const Operand> operands, size_t first) {
  Tensors values;
  for (const Operand& operand : operands.subspan(first)) values.push_back(*operand.value);
  return values;
}

absl::StatusOr<Tensor> Stack(const Tensors& parts, const TensorType& declared) {
  KILN_ASSIGN_OR_RETURN(
      const TensorType type,
      parts.empty() ? ops::EmptyScan(declared) : ops::Stacked(parts[0].type(), std::ssize(parts)));
  KILN_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(type));
  auto target = result.mutable_bytes().begin();
  for (const Tensor& part : parts) {
    KILN_RETURN_IF_ERROR(ops::CheckScanned(parts[0].type(), part.type()));
    target = std::ranges::copy(part.bytes(), target).out;
  }
  return result;
}

absl::StatusOr<Tensors> RunLoop(const Node& node, std::span<const Operand> operands,
                                const ResultObserver& observe) {
  const Graph& body = node.subgraphs[0];
  const auto number = [&](size_t i) {
    return operands[i].value ? ops::SingleNumber(*operands[i].value) : INT64_MAX;
  };
  KILN_ASSIGN_OR_RETURN(const int64_t count, number(0));
  KILN_ASSIGN_OR_RETURN(int64_t go, number(1));
  const auto carried = static_cast<int64_t>(FirstCapture(node) - ops::kFirstCarried);
  Tensors state = ValuesFrom(operands, ops::kFirstCarried);
  std::vector<Tensors> scans(node.outputs.size() - carried);
  for (int64_t i = 0; i < count && go != 0; ++i) {
    Tensors inputs = {Tensor::FromInts(DType::kI64, {}, {&i, 1})};
    inputs.insert(inputs.end(), state.begin(), state.end());
    KILN_ASSIGN_OR_RETURN(const Tensors outputs, Interpret(body, inputs, observe));
    KILN_ASSIGN_OR_RETURN(go, ops::SingleNumber(outputs[0]));
    std::copy_n(outputs.begin() + 1, carried, state.begin());
    for (size_t scan = 0; scan < scans.size(); ++scan)
      scans[scan].push_back(outputs[1 + carried + scan]);
  }
  state.erase(state.begin() + carried, state.end());
  for (const Tensors& scan : scans) {
    KILN_ASSIGN_OR_RETURN(Tensor stacked,
                          Stack(scan, body[body.body.outputs[1 + state.size()]].type));
    state.push_back(std::move(stacked));
  }
  return state;
}

absl::StatusOr<Tensors> RunNode(const Node& node, std::span<const Operand> operands,
                                const ResultObserver& observe) {
  if (node.subgraphs.empty()) return ops::Evaluate(*node.op, {node.attributes, operands});
  if (node.op == &ops::kLoop) return RunLoop(node, operands, observe);
  KILN_ASSIGN_OR_RETURN(const size_t branch,
                        ops::ChooseBranch(*operands[0].value, node.subgraphs.size()));
  return Interpret(node.subgraphs[branch], ValuesFrom(operands, 1), observe);
}

}  // namespace

absl::StatusOr<Tensors> Interpret(const Graph& graph, std::span<const Tensor> inputs,
                                  const ResultObserver& observe) {
  const Block& body = graph.body;
  if (inputs.size() != body.inputs.size())
    return Invalid("the graph needs ", body.inputs.size(), " inputs, but has ", inputs.size());

  // Every value becomes a constant, for as long as it is needed.
  Graph state{.values = graph.values};
  const auto bind = [&](ValueId id, const Tensor& tensor) {
    state[id] = {graph[id].name, tensor.type(), tensor};
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value& input = graph[body.inputs[i]];
    if (!Fits(inputs[i].type(), input.type)) {
      return Invalid("input \"", input.name, "\" needs ", ToString(input.type), ", but is given ",
                     ToString(inputs[i].type()));
    }
    bind(body.inputs[i], inputs[i]);
  }

  std::vector<int64_t> uses = CountUses(graph);
  for (const Node& node : body.nodes) {
    const absl::StatusOr<Tensors> results = RunNode(node, state.OperandsOf(node), observe);
    if (!results.ok()) return Annotate(results.status(), Describe(node));
    for (size_t i = 0; i < results->size(); ++i) {
      if (observe) observe(node, graph[node.outputs[i]], (*results)[i]);
      bind(node.outputs[i], (*results)[i]);
    }
    for (const ValueId input : node.inputs) {
      if (input != ValueId::kAbsent && --uses[static_cast<size_t>(input)] == 0)
        state[input].constant.reset();
    }
  }

  Tensors outputs;
  for (const ValueId output : body.outputs) {
    const std::optional<Tensor>& tensor = state[output].constant;
    if (!tensor) return Invalid("output \"", graph[output].name, "\" is not defined");
    outputs.push_back(*tensor);
  }
  return outputs;
}

}  // namespace kiln::ir
