// A model that is yet to be compiled: an ONNX file, or graph IR text.
#ifndef KILN_API_MODEL_SOURCE_H_
#define KILN_API_MODEL_SOURCE_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "api/input_shapes.h"
#include "ir/graph.h"
#include "ir/onnx/model.h"
#include "ir/ops/registry.h"
#include "lowering/pipeline.h"

namespace kiln::api {

// Gives the named input's open dimensions the known sizes of `shape`. Its other sizes must agree.
absl::Status FixShape(std::vector<exec::Port>& inputs, const std::string& name,
                      const ir::Dims& shape);

// Gives each open dimension of this name the size, unless that is -1. Some input must have one.
absl::Status FixDimension(std::vector<exec::Port>& inputs, const std::string& name, int64_t size);

// The model's own file, and the external data that it names.
std::vector<std::filesystem::path> FilesOfModel(const std::filesystem::path& path);

// Copies share the weights. Every error starts with the file's path.
class ModelSource {
 public:
  // `shapes` fix open dimensions, and must agree with the others unless they open them with -1.
  static absl::StatusOr<ModelSource> Load(const std::filesystem::path& path,
                                          const InputShapes& shapes, const ir::OpRegistry& ops,
                                          bool no_weights = false);

  // Takes the inputs that these pairs make state out of inputs(). Each pair must match one.
  absl::Status HideState(std::span<const std::string> pairs);

  // Makes these results of nodes outputs too, after the model's own.
  absl::Status AddOutputs(std::span<const std::string> names);

  // Their types may have open dimensions.
  std::span<const exec::Port> inputs() const { return inputs_; }

  // ONNX inputs that have default values. They are compiled in as constants.
  std::span<const std::string> defaulted_inputs() const;

  // What a user should know about how the file is read, or nothing.
  std::optional<std::string> Note() const;

  // Whether gears or a size of -1 ask for one build that takes many shapes.
  bool serves_many_shapes() const { return has_gears() || opened_; }

  // Gives the open dimensions the sizes that these tensors, one for each input, have. Fails if
  // a tensor differs in another size. It does nothing if the build is to serve many shapes.
  absl::Status SpecialiseFor(std::span<const ir::Tensor> tensors);

  // These consume the source, so that passes can free the weights that they replace.
  absl::StatusOr<ir::Graph> ToGraph() &&;
  absl::StatusOr<exec::Executable> Compile(const lowering::CompileOptions& options) &&;

 private:
  using Contents = std::variant<ir::Graph, ir::OnnxModel>;

  ModelSource(std::filesystem::path path, Contents contents);

  bool has_gears() const { return !gears_.groups.empty(); }
  absl::Status CheckKeptNames(const lowering::CompileOptions& options) const;
  absl::Status SetShape(const std::string& name, const ir::Dims& shape);
  absl::Status SetRange(const SizeRange& range);
  absl::StatusOr<ir::Graph> GraphOfGear(const ir::Dims& group) const;

  std::filesystem::path path_;
  Contents contents_;
  std::vector<exec::Port> inputs_;
  std::vector<exec::Port> states_;
  std::vector<std::string> extra_outputs_;
  GearList gears_;
  std::vector<std::string> listed_;      // The inputs whose shapes were given, in that order.
  std::vector<std::string> open_names_;  // The dimensions that were given as -1, in that order.
  bool opened_ = false;
  int64_t batch_size_ = 1;  // Of the gear that this copy stands for.
};

}  // namespace kiln::api

#endif  // KILN_API_MODEL_SOURCE_H_
