#include "ir/onnx/repeat.h"

#include <utility>
#include <vector>

#include "ir/ops/control_ops.h"
#include "ir/subgraphs.h"

namespace kiln::ir {
namespace {

constexpr int64_t kMostUnrolled = 32;

Values Unrolled(NodeImporter& n, int64_t count, Values state, const Values& operands,
                RepeatedStep step) {
  std::vector<Values> outputs;
  for (int64_t i = 0; i < count; ++i) {
    Values next = step(n, n.Number(DType::kI64, static_cast<double>(i)), state, operands);
    outputs.resize(next.size() - state.size());
    for (size_t j = 0; j < outputs.size(); ++j)
      outputs[j].push_back(n.Unsqueeze(next[state.size() + j], {0}));
    next.resize(state.size());
    state = std::move(next);
  }
  for (const Values& steps : outputs) state.push_back(n.Join(steps));
  return state;
}

}  // namespace

Values Repeat(NodeImporter& n, ValueId count, Values state, Values operands, RepeatedStep step) {
  if (const int64_t known = n.KnownNumber(count).value_or(0); known > 0 && known <= kMostUnrolled)
    return Unrolled(n, known, std::move(state), operands, step);
  std::vector<OpenSubgraph> body(1);
  Graph& inner = body[0].graph;
  NodeImporter b(inner, n.node(), n.opset(), {});
  Node loop{.op = &ops::kLoop,
            .attributes = Encode(ops::LoopAttributes{std::ssize(state)}),
            .inputs = {count, ValueId::kAbsent}};
  inner.body.inputs = {inner.AddValue("", {DType::kI64})};
  for (ValueId& value : state) {
    loop.inputs.push_back(value);
    value = inner.body.inputs.emplace_back(inner.AddValue("", n.TypeOf(value)));
  }
  for (ValueId& value : operands) {
    if (value != ValueId::kAbsent) value = body[0].Capture(n.graph(), value);
  }
  inner.body.outputs = step(b, inner.body.inputs[0], state, operands);
  const size_t results = inner.body.outputs.size();
  inner.body.outputs.insert(inner.body.outputs.begin(), b.Number(DType::kBool, 1));
  if (!b.status().ok()) n.Fail(b.status());
  for (Value& value : inner.values) value.name = PartName(n.name());
  AttachSubgraphs(n.graph(), loop, std::move(body));
  Values all = n.AddNode(std::move(loop), results);
  for (size_t i = state.size(); i < results; ++i)
    all[i] = n.ReshapeTo(all[i], {count, n.Sizes(all[i], 1)});
  return all;
}

}  // namespace kiln::ir
