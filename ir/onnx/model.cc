#include "ir/onnx/model.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "ir/onnx/node_importer.h"
#include "ir/onnx/operators.h"

namespace kiln::ir {
namespace {

OperatorTable AllOperators() {
  OperatorTable table;
  for (const auto family :
       {ElementwiseOperators, LayerOperators, ReductionOperators, ResizeOperators, TensorOperators})
    table.merge(family());
  return table;
}

absl::StatusOr<TensorType> WithShape(TensorType type, const Dims& given) {
  const std::string mismatch = absl::StrCat("the model needs shape ", ShapeToString(type.shape),
                                            ", but is given [", absl::StrJoin(given, ","), "]");
  if (!type.ranked) type = {type.dtype, Dims(given.size(), kUnknownDim)};
  if (type.shape.size() != given.size()) return Invalid(mismatch);
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i] == -1) continue;
    if (given[i] < 0 || (IsKnown(type.shape[i]) && type.shape[i] != given[i]))
      return Invalid(mismatch);
    type.shape[i] = given[i];
  }
  KILN_RETURN_IF_ERROR(CheckType(type));
  return type;
}

class Importer {
 public:
  Importer(const OnnxGraph& source, const OperatorTable& operators)
      : source_(source), operators_(operators) {}

  absl::StatusOr<Graph> Import(const ImportOptions& options) && {
    for (const auto& [name, tensor] : source_.initializers)
      values_.emplace(name, graph_.AddConstant(name, tensor));
    KILN_RETURN_IF_ERROR(AddInputs(options));
    for (const OnnxNode& node : source_.nodes) {
      if (const absl::Status status = AddNode(node, options.batch_size); !status.ok())
        return Annotate(status, Describe(node));
    }
    for (const std::string& name : source_.outputs) {
      KILN_ASSIGN_OR_RETURN(graph_.body.outputs.emplace_back(), Find(name));
    }
    graph_.output_names = source_.outputs;
    RemoveUnused(graph_);
    return std::move(graph_);
  }

 private:
  absl::Status AddInputs(const ImportOptions& options) {
    auto unused = options.input_shapes;
    for (auto [name, type] : source_.inputs) {
      if (const auto given = unused.extract(name)) {
        if (options.overrides_fixed_sizes) std::ranges::fill(type.shape, kUnknownDim);
        KILN_ASSIGN_OR_RETURN(
            type, Annotate(WithShape(type, given.mapped()), absl::StrCat("input \"", name, "\"")));
      }
      graph_.body.inputs.push_back(graph_.AddValue(name, type));
      KILN_RETURN_IF_ERROR(Define(name, graph_.body.inputs.back()));
    }
    if (unused.empty()) return absl::OkStatus();
    const auto quote = [](std::string* text, const OnnxInput& input) {
      absl::StrAppend(text, "\"", input.name, "\"");
    };
    return Invalid("there is no input \"", unused.begin()->first, "\"; the model has ",
                   source_.inputs.empty() ? "none" : absl::StrJoin(source_.inputs, ", ", quote));
  }

  // A target of [1, -1] fits any batch, and the mistake would show only in a later node, or never.
  absl::Status CheckKeepsBatch(std::span<const ValueId> inputs, int64_t batch_size) const {
    if (batch_size == 1 || inputs.size() != 2 || std::ranges::count(inputs, ValueId::kAbsent) > 0) {
      return absl::OkStatus();
    }
    const Value& data = graph_[inputs[0]];
    const std::optional<Tensor>& list = graph_[inputs[1]].constant;
    if (data.constant || !list || data.type.rank() < 2 || data.type.shape[0] != batch_size)
      return absl::OkStatus();
    const std::vector<int64_t> target = list->ToInts();
    if (target.empty() || target[0] != 1 || std::ranges::count(target, -1) == 0)
      return absl::OkStatus();
    return Invalid(
        "the shape [", absl::StrJoin(target, ","), "] is fixed to batch 1, but \"", data.name,
        "\" is ", ToString(data.type),
        "; export the model with an open batch size, or if that is meant, use --dynamic_dims");
  }

  absl::Status AddNode(const OnnxNode& node, int64_t batch_size) {
    if (node.outputs.empty()) return Invalid("the node has no outputs");
    std::vector<ValueId> inputs;
    for (const std::string& name : node.inputs) {
      KILN_ASSIGN_OR_RETURN(inputs.emplace_back(), name.empty() ? ValueId::kAbsent : Find(name));
    }
    if (node.type == "Reshape") KILN_RETURN_IF_ERROR(CheckKeepsBatch(inputs, batch_size));
    const size_t first_new = graph_.values.size();
    NodeImporter importer(graph_, node, source_.opset, std::move(inputs));
    importer.SetOutput(0, operators_.at(node.type)(importer));
    KILN_RETURN_IF_ERROR(importer.status());

    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const std::string& name = node.outputs[i];
      if (name.empty()) continue;
      const auto output = importer.outputs().find(i);
      if (output == importer.outputs().end()) {
        KILN_RETURN_IF_ERROR(Define(name, Unsupported("\"", name, "\" is output ", i, " of ",
                                                      Describe(node), ", which is not supported")));
        continue;
      }
      if (static_cast<size_t>(output->second) >= first_new) graph_[output->second].name = name;
      KILN_RETURN_IF_ERROR(Define(name, output->second));
    }
    return absl::OkStatus();
  }

  absl::Status Define(const std::string& name, const absl::StatusOr<ValueId>& value) {
    return values_.emplace(name, value).second ? absl::OkStatus()
                                               : Invalid("\"", name, "\" is defined twice");
  }

  absl::StatusOr<ValueId> Find(const std::string& name) const {
    const auto found = values_.find(name);
    if (found == values_.end())
      return Invalid("no node, input or initializer gives \"", name, "\"");
    return found->second;
  }

  const OnnxGraph& source_;
  const OperatorTable& operators_;
  Graph graph_;
  absl::flat_hash_map<std::string, absl::StatusOr<ValueId>> values_;  // An error is raised on use.
};

}  // namespace

struct OnnxModel::Contents {
  std::string path;
  OperatorTable operators;
  OnnxGraph graph;
};

absl::StatusOr<OnnxModel> OnnxModel::Load(const std::filesystem::path& path) {
  auto contents = std::make_shared<Contents>(Contents{path.string(), AllOperators()});
  const auto supports = [&](absl::string_view type) { return contents->operators.contains(type); };
  KILN_ASSIGN_OR_RETURN(contents->graph, ReadOnnxGraph(path, supports));
  return OnnxModel(std::move(contents));
}

std::span<const OnnxInput> OnnxModel::inputs() const { return contents_->graph.inputs; }

absl::StatusOr<Graph> OnnxModel::Import(const ImportOptions& options) const {
  return Annotate(Importer(contents_->graph, contents_->operators).Import(options),
                  contents_->path);
}

}  // namespace kiln::ir
