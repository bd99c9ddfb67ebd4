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
                                          const OpRegistry& registry) {
  auto contents = std::make_shared<Contents>(Contents{path.string(), CustomOperators(registry)});
  contents->operators.merge(AllOperators());
  const auto supports = [&](absl::string_view type) { return contents->operators.contains(type); };
  KILN_ASSIGN_OR_RETURN(contents->graph, ReadOnnxGraph(path, supports));
  return OnnxModel(std::move(contents));
}

std::span<const OnnxInput> OnnxModel::inputs() const { return contents_->graph.inputs; }

std::span<const std::string> OnnxModel::defaulted_inputs() const {
  return contents_->graph.defaulted;
}

absl::StatusOr<Graph> OnnxModel::Import(const ImportOptions& options) const {
  return Annotate(ImportGraph(contents_->graph, contents_->operators, options), contents_->path);
}

}  // namespace kiln::ir
