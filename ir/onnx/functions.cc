#include "ir/onnx/functions.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "ir/graph.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

// Fields that are newer than the schema that Kiln is built with.
constexpr int kNodeOverload = 8;
constexpr int kFunctionDefaults = 11;
constexpr int kFunctionOverload = 13;

std::vector<std::string> NewerField(const auto& message, int number) {
  using Wire = google::protobuf::internal::WireFormatLite;
  const std::string& bytes = message.unknown_fields();
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  std::vector<std::string> values;
  for (uint32_t tag = stream.ReadTag(); tag != 0; tag = stream.ReadTag()) {
    const bool wanted = tag == Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED);
    if (!(wanted ? Wire::ReadBytes(&stream, &values.emplace_back())
                 : Wire::SkipField(&stream, tag)))
      break;
  }
  return values;
}

// Gives a copy of a function's body the names and attributes of one call.
class Instance {
 public:
  Instance(const onnx::FunctionProto& function, const onnx::NodeProto& call, int64_t number)
      : prefix_(absl::StrCat(call.name().empty() ? function.name() : call.name(), "/")),
        suffix_(absl::StrCat("#", number)) {
    for (int i = 0; i < function.input_size(); ++i)
      names_[function.input(i)] = i < call.input_size() ? call.input(i) : "";
    for (int i = 0; i < std::min(function.output_size(), call.output_size()); ++i) {
      if (call.output(i).empty() || names_.try_emplace(function.output(i), call.output(i)).second)
        continue;
      onnx::NodeProto& copy = *identities.Add();
      copy.set_op_type("Identity");
      copy.add_input(names_[function.output(i)]);
      copy.add_output(call.output(i));
    }
    for (const std::string& bytes : NewerField(function, kFunctionDefaults)) {
      if (onnx::AttributeProto fallback; fallback.ParseFromString(bytes))
        attributes_[fallback.name()] = fallback;
    }
    for (const onnx::AttributeProto& given : call.attribute()) attributes_[given.name()] = given;
  }

  void Adapt(Nodes& nodes) {
    for (onnx::NodeProto& node : nodes) {
      if (!node.name().empty()) node.set_name(prefix_ + node.name());
      for (std::string& name : *node.mutable_input()) Rename(name);
      for (std::string& name : *node.mutable_output()) Rename(name);
      google::protobuf::RepeatedPtrField<onnx::AttributeProto> written;
      written.Swap(node.mutable_attribute());
      for (onnx::AttributeProto& attribute : written) {
        if (attribute.ref_attr_name().empty()) {
          if (attribute.has_g()) Adapt(*attribute.mutable_g());
          *node.add_attribute() = std::move(attribute);
        } else if (const auto given = attributes_.find(attribute.ref_attr_name());
                   given != attributes_.end()) {
          (*node.add_attribute() = given->second).set_name(attribute.name());
        }
      }
    }
  }

  Nodes identities;  // For outputs that are inputs, or that repeat.

 private:
  void Rename(std::string& name) const {
    if (name.empty()) return;
    const auto found = names_.find(name);
    name = found != names_.end() ? found->second : absl::StrCat(prefix_, name, suffix_);
  }

  void Adapt(onnx::GraphProto& graph) {
    for (onnx::ValueInfoProto& input : *graph.mutable_input()) Rename(*input.mutable_name());
    for (onnx::ValueInfoProto& output : *graph.mutable_output()) Rename(*output.mutable_name());
    for (onnx::TensorProto& initializer : *graph.mutable_initializer())
      Rename(*initializer.mutable_name());
    Adapt(*graph.mutable_node());
  }

  std::string prefix_;
  std::string suffix_;
  std::map<std::string, std::string> names_;
  std::map<std::string, onnx::AttributeProto> attributes_;
};

class Inliner {
 public:
  explicit Inliner(const onnx::ModelProto& model) {
    for (const onnx::FunctionProto& function : model.functions())
      functions_[{function.domain(), function.name(), NewerField(function, kFunctionOverload)}] =
          &function;
  }

  // Moves the nodes to the end of `result`, with each call replaced.
  absl::Status Expand(Nodes& nodes, Nodes& result, int depth) {
    if (depth > 2 * kMaxSubgraphDepth)
      return Exhausted("functions and subgraphs nest over ", 2 * kMaxSubgraphDepth,
                       " deep; does a function call itself?");
    for (onnx::NodeProto& node : nodes) {
      if (++count_ > kMaxNodes)
        return Exhausted("with its functions expanded, the model has over ", kMaxNodes, " nodes");
      const auto called =
          functions_.find({node.domain(), node.op_type(), NewerField(node, kNodeOverload)});
      if (called != functions_.end()) {
        Instance instance(*called->second, node, count_);
        Nodes body = called->second->node();
        instance.Adapt(body);
        body.MergeFrom(instance.identities);
        KILN_RETURN_IF_ERROR(Expand(body, result, depth + 1));
        continue;
      }
      for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
        if (attribute.has_g()) KILN_RETURN_IF_ERROR(Expand(*attribute.mutable_g(), depth + 1));
      }
      *result.Add() = std::move(node);
    }
    return absl::OkStatus();
  }

  absl::Status Expand(onnx::GraphProto& graph, int depth) {
    Nodes nodes;
    nodes.Swap(graph.mutable_node());
    return Expand(nodes, *graph.mutable_node(), depth);
  }

 private:
  // By domain, name and any overload.
  std::map<std::tuple<std::string, std::string, std::vector<std::string>>,
           const onnx::FunctionProto*>
      functions_;
  int64_t count_ = 0;
};

}  // namespace

absl::Status InlineFunctions(onnx::ModelProto& model) {
  if (model.functions().empty()) return absl::OkStatus();
  for (const onnx::FunctionProto& function : model.functions())
    model.mutable_opset_import()->MergeFrom(function.opset_import());
  return Inliner(model).Expand(*model.mutable_graph(), 0);
}

}  // namespace kiln::ir
