#include "ir/onnx/operators.h"

#include <type_traits>
#include <variant>
#include <vector>

#include "base/status.h"

namespace kiln::ir {

namespace {

ValueId ImportCustom(NodeImporter& n, const OpSchema& op) {
  Node node{.op = &op, .inputs = n.inputs()};
  for (const auto& entry : n.node().attributes) {
    const auto add = [&]<typename Given>(const Given& value) {
      if constexpr (std::is_constructible_v<Attribute, Given>) {
        node.attributes[entry.first] = value;
      } else {
        n.Fail(Unsupported(
            "attribute \"", entry.first,
            "\" of a custom operator must be a number, a string or a list of integers"));
      }
    };
    std::visit(add, entry.second);
  }
  const std::vector<ValueId> results = n.AddNode(std::move(node), n.output_count());
  for (size_t i = 1; i < results.size(); ++i) n.SetOutput(i, results[i]);
  return results[0];
}

}  // namespace

OperatorTable CustomOperators(const OpRegistry& registry) {
  OperatorTable table;
  for (const OpSchema* op : registry.All()) {
    const absl::string_view type = op->plugin != nullptr ? op->name : op->onnx_type;
    if (!type.empty()) table.emplace(type, [op](NodeImporter& n) { return ImportCustom(n, *op); });
  }
  return table;
}

Values ImportAs(NodeImporter& n, absl::string_view type, Values inputs, OnnxAttributes attributes,
                size_t outputs, int64_t opset) {
  static const auto* const kOperators = new OperatorTable(AllOperators());
  if (!n.status().ok()) return Values(outputs, n.Fail(n.status()));
  const OnnxNode node{n.name(),
                      std::string(type),
                      {},
                      std::vector<std::string>(outputs, "output"),
                      std::move(attributes)};
  NodeImporter other(n.graph(), node, opset, std::move(inputs));
  other.SetOutput(0, kOperators->at(type).import(other));
  if (!other.status().ok()) return Values(outputs, n.Fail(other.status()));
  Values results;
  for (size_t i = 0; i < outputs; ++i) results.push_back(other.outputs().at(i));
  return results;
}

OperatorTable AllOperators() {
  OperatorTable table = {
      {"If", {nullptr, Runs::kHost, "It gives sequences only if its condition is known."}},
      {"Loop",
       {nullptr, Runs::kHost,
        "One that carries a sequence is unrolled, so its count must be known."}},
      {"Scan", {nullptr, Runs::kHost, "From opset 9 on."}},
      {"SequenceMap", {nullptr, Runs::kNowhere, "It is unrolled."}}};
  for (auto& [type, control_flow] : table)
    control_flow.takes_sequences = type == "Loop" || type == "SequenceMap";
  for (const auto family : {AttentionOperators,
                            ConvolutionOperators,
                            EinsumOperators,
                            ElementwiseOperators,
                            IndexingOperators,
                            LayerOperators,
                            QuantizationOperators,
                            RecurrentOperators,
                            ContribOperators,
                            ContribAttentionOperators,
                            ContribQuantizationOperators,
                            LossOperators,
                            RandomOperators,
                            SamplingOperators,
                            SearchOperators,
                            SequenceOperators,
                            SignalOperators,
                            StateOperators,
                            ReductionOperators,
                            ResizeOperators,
                            TensorOperators})
    table.merge(family());
  return table;
}

}  // namespace kiln::ir
