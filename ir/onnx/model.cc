#include "ir/onnx/model.h"

#include <utility>

#include "base/status.h"
#include "ir/onnx/operators.h"

namespace kiln::ir {

struct OnnxModel::Contents {
  std::string path;
  OperatorTable operators;
  OnnxGraph graph;
};

absl::StatusOr<OnnxModel> OnnxModel::Load(const std::filesystem::path& path,
                                          const OpRegistry& registry, bool no_weights) {
  auto contents = std::make_shared<Contents>(Contents{path.string(), CustomOperators(registry)});
  contents->operators.merge(AllOperators());
  const auto supports = [&](absl::string_view type) { return contents->operators.contains(type); };
  KILN_ASSIGN_OR_RETURN(contents->graph, ReadOnnxGraph(path, supports, no_weights));
  return OnnxModel(std::move(contents));
}

std::span<const OnnxInput> OnnxModel::inputs() const { return contents_->graph.inputs; }

std::span<const std::string> OnnxModel::defaulted_inputs() const {
  return contents_->graph.defaulted;
}

const std::map<std::string, std::vector<std::string>>& OnnxModel::dimension_names() const {
  return contents_->graph.dimension_names;
}

const ModelMetadata& OnnxModel::metadata() const { return contents_->graph.metadata; }

int64_t OnnxModel::opset() const { return contents_->graph.opset; }

std::vector<std::string> OnnxModel::NodeNames() const {
  std::vector<std::string> names;
  std::vector<const OnnxGraph*> graphs = {&contents_->graph};
  for (size_t i = 0; i < graphs.size(); ++i) {
    for (const OnnxNode& node : graphs[i]->nodes) {
      names.push_back(node.name);
      for (const auto& [name, attribute] : node.attributes) {
        if (const auto* subgraph = std::get_if<std::shared_ptr<const OnnxGraph>>(&attribute))
          graphs.push_back(subgraph->get());
      }
    }
  }
  return names;
}

std::vector<std::string> OnnxModel::ResultNames() const {
  std::vector<std::string> names;
  for (const OnnxNode& node : contents_->graph.nodes)
    names.insert(names.end(), node.outputs.begin(), node.outputs.end());
  std::erase(names, "");
  return names;
}

absl::StatusOr<Graph> OnnxModel::Import(const ImportOptions& options) const {
  return Annotate(ImportGraph(contents_->graph, contents_->operators, options), contents_->path);
}

}  // namespace kiln::ir
