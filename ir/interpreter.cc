#include "ir/interpreter.h"

#include <algorithm>
#include <optional>

#include "base/status.h"
#include "ir/ops/definition.h"
#include "ir/ops/evaluate.h"

namespace kiln::ir {
namespace {

bool Fits(const TensorType& given, const TensorType& declared) {
  return given.dtype == declared.dtype && given.format == declared.format &&
         (!declared.ranked || std::ranges::equal(given.shape, declared.shape, ops::MayEqual));
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> Interpret(const Graph& graph, std::span<const Tensor> inputs) {
  const Block& body = graph.body;
  if (inputs.size() != body.inputs.size())
    return Invalid("the graph needs ", body.inputs.size(), " inputs, but has ", inputs.size());
  // Every value becomes a constant, for as long as it is needed.
  Graph state{.values = graph.values};
  const auto bind = [&](ValueId id, const Tensor& tensor) {
    state[id].type = tensor.type();
    state[id].constant = tensor;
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
    const auto results = ops::Evaluate(*node.op, {node.attributes, state.OperandsOf(node)});
    if (!results.ok()) return Annotate(results.status(), Describe(node));
    for (size_t i = 0; i < results->size(); ++i) bind(node.outputs[i], (*results)[i]);
    for (const ValueId input : node.inputs) {
      if (input != ValueId::kAbsent && --uses[static_cast<size_t>(input)] == 0)
        state[input].constant.reset();
    }
  }

  std::vector<Tensor> outputs;
  for (const ValueId output : body.outputs) {
    const std::optional<Tensor>& tensor = state[output].constant;
    if (!tensor) return Invalid("output \"", graph[output].name, "\" is not defined");
    outputs.push_back(*tensor);
  }
  return outputs;
}

}  // namespace kiln::ir
