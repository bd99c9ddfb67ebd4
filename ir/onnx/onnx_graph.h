// An ONNX model as plain data, free of protobuf.
#ifndef KILN_IR_ONNX_ONNX_GRAPH_H_
#define KILN_IR_ONNX_ONNX_GRAPH_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/model_metadata.h"
#include "ir/tensor.h"

namespace kiln::ir {

struct OnnxGraph;
using OnnxAttribute =
    std::variant<int64_t, double, std::string, Dims, std::vector<double>, std::vector<std::string>,
                 Tensor, std::shared_ptr<const OnnxGraph>>;

struct OnnxNode {
  std::string name;  // That of its first output, if the model gives it none.
  std::string type;
  std::vector<std::string> inputs;  // An empty name leaves an optional input or output out.
  std::vector<std::string> outputs;
  std::map<std::string, OnnxAttribute, std::less<>> attributes;
};

struct OnnxInput {
  std::string name;
  TensorType type;  // Each open dimension has its own symbol. Unset in a subgraph.
};

struct OnnxGraph {
  int64_t opset = 0;
  std::vector<OnnxInput> inputs;
  std::map<std::string, Tensor> initializers;
  std::vector<OnnxNode> nodes;  // Producers come before their users.
  std::vector<std::string> outputs;
  std::set<std::string> outer_names;   // Those that it uses, but does not define.
  std::vector<std::string> defaulted;  // Inputs of the model that have initializers.
  // By the name of an input or an output of the model: each axis's name, which may be empty.
  std::map<std::string, std::vector<std::string>> dimension_names;
  ModelMetadata metadata;  // A subgraph has none.
};

// node "stem/conv" (Conv)
std::string Describe(const OnnxNode& node);

// `supports` is asked about each operator; those outside ONNX's own domain are "domain::Type".
// Every error starts with the path.
absl::StatusOr<OnnxGraph> ReadOnnxGraph(const std::filesystem::path& path,
                                        absl::FunctionRef<bool(absl::string_view type)> supports,
                                        bool no_weights = false);

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_ONNX_GRAPH_H_
