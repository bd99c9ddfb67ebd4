#include "ir/onnx/graph_importer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/status.h"
#include "ir/onnx/batch_guard.h"
#include "ir/onnx/control_flow.h"

namespace kiln::ir {
namespace {

// Before opset 7 a second operand was aligned to an axis of the first, and not to its end.
absl::Status AlignLegacyOperand(Graph& graph, const OnnxNode& node, Items& inputs) {
  const bool is_slope = node.type == "PRelu";
  if (inputs.size() != 2 || (!is_slope && !node.attributes.contains("broadcast")) ||
      node.type == "Gemm")
    return absl::OkStatus();
  NodeImporter n = NodeImporter::WithItems(graph, node, 1, inputs);
  const int rank = n.Rank(n.Input(0));
  const int own = n.Rank(n.Input(1));
  const int64_t axis = n.Int("axis", is_slope && own == 1 ? 1 : rank - own);
  if (axis >= 0 && axis + own < rank)
    inputs[1].tensor =
        n.ReshapeTo(n.Input(1), {n.Sizes(n.Input(1)), n.List(Dims(rank - axis - own, 1))});
  return n.status();
}

class Importer {
 public:
  Importer(const OperatorTable& operators, const ImportOptions& options)
      : operators_(operators), options_(options) {}

  absl::StatusOr<Graph> Import(const OnnxGraph& source) && {
    for (const auto& [name, declared] : source.inputs) {
      const auto given = options_.input_types.find(name);
      const TensorType& type = given == options_.input_types.end() ? declared : given->second;
      graph().body.inputs.push_back(graph().AddValue(name, type));
      batch_guard_.AddInput(graph(), graph().body.inputs.back(), declared, options_.batch_size);
    }
    Items inputs;
    for (const ValueId input : graph().body.inputs) inputs.push_back({input});
    KILN_ASSIGN_OR_RETURN(const Items outputs, AddGraph(source, inputs));
    for (size_t i = 0; i < outputs.size(); ++i) {
      KILN_ASSIGN_OR_RETURN(
          graph().body.outputs.emplace_back(),
          Annotate(TensorIn(outputs[i], source.outputs[i]), "the model's outputs"));
    }
    graph().output_names = source.outputs;
    for (const std::string& name : options_.extra_outputs) {
      KILN_ASSIGN_OR_RETURN(const Item item, names_.Find(name));
      KILN_ASSIGN_OR_RETURN(const ValueId value, TensorIn(item, name));
      AddOutput(graph(), name, value);
    }
    RemoveUnused(graph());
    return std::move(graph());
  }

 private:
  Graph& graph() { return names_.graph(); }

  // Adds the source's nodes to the innermost graph, and gives its outputs.
  absl::StatusOr<Items> AddGraph(const OnnxGraph& source, const Items& inputs) {
    if (inputs.size() != source.inputs.size())
      return Invalid("the subgraph takes ", source.inputs.size(), " inputs, but is given ",
                     inputs.size());
    for (const auto& [name, tensor] : source.initializers)
      KILN_RETURN_IF_ERROR(names_.Define(name, Item{graph().AddConstant(name, tensor)}));
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (const ValueId input = inputs[i].tensor;
          input != ValueId::kAbsent && graph()[input].name.empty())
        graph()[input].name = source.inputs[i].name;
      KILN_RETURN_IF_ERROR(names_.Define(source.inputs[i].name, inputs[i]));
    }
    for (const OnnxNode& node : source.nodes) {
      if (const absl::Status status = AddNode(node, source.opset); !status.ok())
        return Annotate(status, Describe(node));
    }
    Items outputs;
    for (const std::string& name : source.outputs) {
      KILN_ASSIGN_OR_RETURN(outputs.emplace_back(), names_.Find(name));
    }
    return outputs;
  }

  absl::Status GuardBatch(const OnnxNode& node, int64_t opset, Items& inputs) {
    Values tensors(inputs.size());
    std::ranges::transform(inputs, tensors.begin(), &Item::tensor);
    const std::optional<std::string> reason =
        batch_guard_.Inspect(node, graph(), tensors, control_flow_.is_outermost());
    if (!reason) return absl::OkStatus();
    KILN_ASSIGN_OR_RETURN(const Item input, names_.Find(batch_guard_.input()));
    NodeImporter n(graph(), node, opset, {});
    inputs[0].tensor = RequireBatchOfOne(n, input.tensor, tensors[0], *reason);
    return n.status();
  }

  absl::Status GuardResults(NodeImporter& n) {
    const std::optional<std::string> reason = control_flow_.is_outermost()
                                                  ? batch_guard_.InspectImported(n.node(), graph())
                                                  : std::nullopt;
    if (!reason) return absl::OkStatus();
    KILN_ASSIGN_OR_RETURN(const Item input, names_.Find(batch_guard_.input()));
    const auto results = n.outputs();
    for (const auto& [index, result] : results)
      n.SetOutput(index, RequireBatchOfOne(n, input.tensor, result, *reason));
    return n.status();
  }

  absl::Status AddNode(const OnnxNode& node, int64_t opset) {
    if (node.outputs.empty()) return Invalid("the node has no outputs");
    const Operator& known = operators_.at(node.type);
    Items inputs;
    for (const std::string& name : node.inputs) {
      KILN_ASSIGN_OR_RETURN(inputs.emplace_back(), name.empty() ? Item() : names_.Find(name));
      if (!name.empty() && !known.takes_sequences)
        KILN_RETURN_IF_ERROR(TensorIn(inputs.back(), name).status());
    }
    const size_t first_new = graph().values.size();
    if (opset < 7) KILN_RETURN_IF_ERROR(AlignLegacyOperand(graph(), node, inputs));
    KILN_RETURN_IF_ERROR(GuardBatch(node, opset, inputs));
    NodeImporter importer = NodeImporter::WithItems(graph(), node, opset, std::move(inputs));
    if (known.import) {
      importer.SetOutput(0, known.import(importer));
    } else {
      KILN_ASSIGN_OR_RETURN(const Items results, control_flow_.Import(importer));
      for (size_t i = 0; i < results.size(); ++i) importer.SetItem(i, results[i]);
    }
    KILN_RETURN_IF_ERROR(importer.status());
    KILN_RETURN_IF_ERROR(GuardResults(importer));
    for (size_t i = first_new; known.import && i < graph().values.size(); ++i)
      graph().values[i].name = PartName(node.outputs[0].empty() ? node.name : node.outputs[0]);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const std::string& name = node.outputs[i];
      if (name.empty()) continue;
      const auto output = importer.outputs().find(i);
      if (output == importer.outputs().end()) {
        KILN_RETURN_IF_ERROR(
            names_.Define(name, Unsupported("\"", name, "\" is output ", i, " of ", Describe(node),
                                            ", which is not supported")));
        continue;
      }
      if (output->second != ValueId::kAbsent && static_cast<size_t>(output->second) >= first_new)
        graph()[output->second].name = name;
      KILN_RETURN_IF_ERROR(names_.Define(name, importer.OutputItem(i)));
    }
    return absl::OkStatus();
  }

  const OperatorTable& operators_;
  const ImportOptions& options_;
  NameTable names_;
  BatchGuard batch_guard_;
  ControlFlow control_flow_{names_, [this](const OnnxGraph& source, const Items& inputs) {
                              return AddGraph(source, inputs);
                            }};
};

}  // namespace

absl::StatusOr<Graph> ImportGraph(const OnnxGraph& source, const OperatorTable& operators,
                                  const ImportOptions& options) {
  return Importer(operators, options).Import(source);
}

}  // namespace kiln::ir
