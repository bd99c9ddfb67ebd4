// ONNX models, and their import as graphs of core ops.
#ifndef KILN_IR_ONNX_MODEL_H_
#define KILN_IR_ONNX_MODEL_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "ir/onnx/graph_importer.h"
#include "ir/onnx/onnx_graph.h"
#include "ir/ops/registry.h"
#include "ir/tensor_type.h"

namespace kiln::ir {

// Later opsets are read as if their operators had not changed.
inline constexpr int64_t kNewestOpset = 29;

// A parsed file. Copies are cheap, and graphs share its weights and may outlive it; dropping it
// lets passes free the weights that they replace. Every error starts with the file's path.
class OnnxModel {
 public:
  // Fails, among other things, with the list of all the operators that Kiln does not support.
  static absl::StatusOr<OnnxModel> Load(const std::filesystem::path& path,
                                        const OpRegistry& registry = {}, bool no_weights = false);

  // Those that a run must supply, in the graph's order. Initializers are not among them.
  std::span<const OnnxInput> inputs() const;
  // Inputs that have initializers, and so count as constants.
  std::span<const std::string> defaulted_inputs() const;

  // As in OnnxGraph.
  const std::map<std::string, std::vector<std::string>>& dimension_names() const;

  const ModelMetadata& metadata() const;
  int64_t opset() const;
  // Those in subgraphs too. A node without a name goes by its first output's.
  std::vector<std::string> NodeNames() const;
  // The results of the nodes outside subgraphs.
  std::vector<std::string> ResultNames() const;

  // The result passes Verify. Whatever follows from constants and known shapes is folded.
  absl::StatusOr<Graph> Import(const ImportOptions& options = {}) const;

 private:
  struct Contents;

  explicit OnnxModel(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  std::shared_ptr<const Contents> contents_;
};

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_MODEL_H_
