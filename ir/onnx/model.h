// ONNX models, and their import as graphs of core ops.
#ifndef KILN_IR_ONNX_MODEL_H_
#define KILN_IR_ONNX_MODEL_H_

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "ir/onnx/onnx_graph.h"
#include "ir/tensor_type.h"

namespace kiln::ir {

struct ImportOptions {
  // By input name. A size of -1 leaves that dimension as the model has it.
  std::map<std::string, Dims> input_shapes;
  // Whether those shapes may differ from sizes that the model has fixed.
  bool overrides_fixed_sizes = false;
  // If the model is being run at a batch size that it may not have been exported for: that size.
  // A Reshape that would then fold the batch into a fixed first size of 1 is an error.
  int64_t batch_size = 1;
};

// A parsed file. Copies are cheap, and graphs share its weights and may outlive it; dropping it
// lets passes free the weights that they replace. Every error starts with the file's path.
class OnnxModel {
 public:
  // Fails, among other things, with the list of all the operators that Kiln does not support.
  static absl::StatusOr<OnnxModel> Load(const std::filesystem::path& path);

  // Those that a run must supply, in the graph's order. Initializers are not among them.
  std::span<const OnnxInput> inputs() const;

  // The result passes Verify. Whatever follows from constants and known shapes is folded.
  absl::StatusOr<Graph> Import(const ImportOptions& options = {}) const;

 private:
  struct Contents;

  explicit OnnxModel(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  std::shared_ptr<const Contents> contents_;
};

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_MODEL_H_
