// Writing small ONNX models for tests.
#ifndef KILN_IR_ONNX_TEST_MODEL_H_
#define KILN_IR_ONNX_TEST_MODEL_H_

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/onnx/model.h"
#include "ir/onnx/onnx_graph.h"

namespace onnx {
class ModelProto;
}

namespace kiln::ir {

// A graph that lists no output has "y". Symbols become dimensions that all have the same name.
onnx::ModelProto MakeModel(const OnnxGraph& graph);

// Writes a file of this name into the test's folder.
std::filesystem::path WriteTestFile(const std::string& name, const std::string& content);

// By way of a file named model.onnx.
absl::StatusOr<Graph> ImportModel(const onnx::ModelProto& model, const ImportOptions& options = {});

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_TEST_MODEL_H_
