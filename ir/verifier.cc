#include "ir/verifier.h"

#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "ir/inference.h"

namespace kiln::ir {
namespace {

class Verifier {
 public:
  Verifier(const Graph& graph, int depth)
      : graph_(graph), depth_(depth), defined_(graph.values.size()) {}

  absl::Status Run() {
    if (depth_ > kMaxSubgraphDepth)
      return Exhausted("subgraphs nest over ", kMaxSubgraphDepth, " deep");
    if (std::ssize(graph_.body.nodes) > kMaxNodes)
      return Exhausted("the graph has over ", kMaxNodes, " nodes");
    for (size_t i = 0; i < graph_.values.size(); ++i) {
      const Value& value = graph_.values[i];
      defined_[i] = value.constant.has_value();
      if (value.constant && value.constant->type() != value.type) {
        return Invalid("constant \"", value.name, "\" has type ", ToString(value.type),
                       ", but holds ", ToString(value.constant->type()));
      }
    }
    KILN_RETURN_IF_ERROR(CheckInputs());
    for (const Node& node : graph_.body.nodes) {
      if (node.op == nullptr) return Invalid("node \"", node.name, "\" has no op");
      if (const absl::Status status = CheckNode(node); !status.ok())
        return Annotate(status, Describe(node));
    }
    return CheckOutputs();
  }

 private:
  absl::Status CheckExists(ValueId id) const {
    if (static_cast<size_t>(id) < defined_.size()) return absl::OkStatus();
    return Invalid("there is no value ", static_cast<int>(id));
  }

  absl::Status Define(ValueId id) {
    KILN_RETURN_IF_ERROR(CheckExists(id));
    if (defined_[static_cast<size_t>(id)])
      return Invalid("\"", graph_[id].name, "\" is defined twice");
    defined_[static_cast<size_t>(id)] = true;
    return CheckType(graph_[id].type);
  }

  absl::Status Use(ValueId id) const {
    KILN_RETURN_IF_ERROR(CheckExists(id));
    if (defined_[static_cast<size_t>(id)]) return absl::OkStatus();
    return Invalid("\"", graph_[id].name, "\" is used before it is defined");
  }

  absl::Status CheckDense(absl::string_view role, ValueId id) const {
    if (graph_[id].type.format == Format::kND) return absl::OkStatus();
    return Invalid(role, " \"", graph_[id].name, "\" must be in format nd, but is ",
                   ToString(graph_[id].type));
  }

  absl::Status CheckInputs() {
    absl::flat_hash_set<absl::string_view> names;
    for (const ValueId input : graph_.body.inputs) {
      KILN_RETURN_IF_ERROR(Define(input));
      KILN_RETURN_IF_ERROR(CheckDense("input", input));
      if (depth_ == 0 && !names.insert(graph_[input].name).second)
        return Invalid("two inputs are named \"", graph_[input].name, "\"");
    }
    return absl::OkStatus();
  }

  absl::Status CheckNode(const Node& node) {
    for (const Graph& subgraph : node.subgraphs)
      KILN_RETURN_IF_ERROR(Verifier(subgraph, depth_ + 1).Run());
    for (const ValueId input : node.inputs) {
      if (input != ValueId::kAbsent) KILN_RETURN_IF_ERROR(Use(input));
    }
    KILN_ASSIGN_OR_RETURN(const std::vector<TensorType> types, InferResults(graph_, node));
    if (types.size() != node.outputs.size())
      return Invalid("the op has ", types.size(), " results, but the node has ",
                     node.outputs.size());
    for (size_t i = 0; i < types.size(); ++i) {
      KILN_RETURN_IF_ERROR(Define(node.outputs[i]));
      const Value& output = graph_[node.outputs[i]];
      if (output.type != types[i]) {
        return Invalid("\"", output.name, "\" has type ", ToString(output.type),
                       ", but the op gives ", ToString(types[i]));
      }
    }
    return absl::OkStatus();
  }

  absl::Status CheckOutputs() const {
    if (depth_ == 0 && graph_.output_names.size() != graph_.body.outputs.size()) {
      return Invalid("the graph has ", graph_.body.outputs.size(), " outputs, but ",
                     graph_.output_names.size(), " names for them");
    }
    for (const ValueId output : graph_.body.outputs) {
      KILN_RETURN_IF_ERROR(Use(output));
      KILN_RETURN_IF_ERROR(CheckDense("output", output));
    }
    return absl::OkStatus();
  }

  const Graph& graph_;
  int depth_;
  std::vector<bool> defined_;
};

}  // namespace

absl::Status Verify(const Graph& graph) { return Verifier(graph, 0).Run(); }

}  // namespace kiln::ir
