#include "ir/onnx/onnx_graph.h"

#include <algorithm>
#include <array>
#include <functional>
#include <queue>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "ir/graph.h"
#include "ir/onnx/functions.h"
#include "ir/onnx/proto_file.h"
#include "ir/onnx/tensor_proto.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {
namespace {

constexpr int64_t kOldestOpset = 6;
// For a model that has only operators of other domains.
constexpr int64_t kUsualOpset = 21;

bool IsOnnxDomain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string TypeOf(const onnx::NodeProto& node) {
  return IsOnnxDomain(node.domain()) ? node.op_type()
                                     : absl::StrCat(node.domain(), "::", node.op_type());
}

std::string NameOf(const onnx::NodeProto& node) {
  return node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
}

// Whether the operator meant the same before kOldestOpset.
bool NeverChanged(const onnx::NodeProto& node) {
  constexpr std::array kTypes = {"Gather", "Identity", "MatMul",   "Not",
                                 "Shape",  "Size",     "Transpose"};
  return std::ranges::count(kTypes, TypeOf(node)) > 0;
}

absl::StatusOr<int64_t> OpsetOf(const onnx::ModelProto& model) {
  if (!model.has_graph() && !model.has_ir_version())
    return Invalid("the file is not an ONNX model");
  if (!model.has_graph())
    return Invalid("the file has no graph; it is cut short, or not an ONNX model");
  for (const auto& opset : model.opset_import()) {
    if (!IsOnnxDomain(opset.domain())) continue;
    if (opset.version() >= kOldestOpset || std::ranges::all_of(model.graph().node(), NeverChanged))
      return opset.version();
    return Unsupported("the model has opset ", opset.version(), ", but Kiln needs ", kOldestOpset,
                       " or later; onnx.version_converter can raise it");
  }
  const auto is_standard = [](const onnx::NodeProto& node) { return IsOnnxDomain(node.domain()); };
  if (model.opset_import_size() > 0 && std::ranges::none_of(model.graph().node(), is_standard))
    return kUsualOpset;
  return Invalid("the model names no ONNX opset; the file may be cut short");
}

absl::Status CheckOperators(const onnx::GraphProto& main,
                            absl::FunctionRef<bool(absl::string_view)> supports) {
  std::map<std::string, std::vector<const onnx::NodeProto*>> unsupported;
  std::vector<const onnx::GraphProto*> graphs = {&main};
  for (size_t i = 0; i < graphs.size(); ++i) {
    for (const onnx::NodeProto& node : graphs[i]->node()) {
      if (!supports(TypeOf(node))) unsupported[TypeOf(node)].push_back(&node);
      for (const onnx::AttributeProto& attribute : node.attribute()) {
        if (attribute.has_g()) graphs.push_back(&attribute.g());
      }
    }
  }
  if (unsupported.empty()) return absl::OkStatus();
  const auto append = [](std::string* text, const auto& entry) {
    const auto& [type, nodes] = entry;
    absl::StrAppend(text, type, " (node \"", NameOf(*nodes[0]), "\"",
                    nodes.size() > 1 ? absl::StrCat(" and ", nodes.size() - 1, " more") : "", ")");
  };
  return Unsupported("unsupported operator", unsupported.size() > 1 ? "s: " : ": ",
                     absl::StrJoin(unsupported, ", ", append));
}

absl::StatusOr<TensorType> DecodeInputType(const onnx::TypeProto& proto, int64_t& symbols) {
  if (!proto.has_tensor_type())
    return Unsupported("a model's inputs must be tensors, and not sequences, maps or optionals");
  TensorType type{.ranked = proto.tensor_type().has_shape()};
  KILN_ASSIGN_OR_RETURN(type.dtype, DTypeFromOnnx(proto.tensor_type().elem_type()));
  for (const auto& dim : proto.tensor_type().shape().dim()) {
    type.shape.push_back(dim.has_dim_value() && IsKnown(dim.dim_value()) ? dim.dim_value()
                                                                         : Symbol(symbols++));
  }
  KILN_RETURN_IF_ERROR(CheckType(type));
  return type;
}

// What the graphs of one file share.
struct Decoding {
  TensorDecoder tensors;
  int64_t opset = 0;
};

absl::StatusOr<OnnxGraph> DecodeGraph(onnx::GraphProto& proto, Decoding& decoding);

absl::StatusOr<OnnxAttribute> DecodeAttribute(onnx::AttributeProto& proto, Decoding& decoding) {
  switch (proto.type()) {
    case onnx::AttributeProto::INT:
      return OnnxAttribute(proto.i());
    case onnx::AttributeProto::FLOAT:
      return OnnxAttribute(double{proto.f()});
    case onnx::AttributeProto::STRING:
      return OnnxAttribute(proto.s());
    case onnx::AttributeProto::INTS:
      return OnnxAttribute(Dims(proto.ints().begin(), proto.ints().end()));
    case onnx::AttributeProto::FLOATS:
      return OnnxAttribute(std::vector<double>(proto.floats().begin(), proto.floats().end()));
    case onnx::AttributeProto::STRINGS:
      return OnnxAttribute(
          std::vector<std::string>(proto.strings().begin(), proto.strings().end()));
    case onnx::AttributeProto::TENSOR:
      return decoding.tensors.Decode(*proto.mutable_t());
    case onnx::AttributeProto::GRAPH: {
      KILN_ASSIGN_OR_RETURN(OnnxGraph graph, DecodeGraph(*proto.mutable_g(), decoding));
      return OnnxAttribute(std::make_shared<const OnnxGraph>(std::move(graph)));
    }
    case onnx::AttributeProto::TYPE_PROTO:  // Nothing reads an empty optional's type.
      return OnnxAttribute(std::string());
    default:
      return Unsupported("its kind, ", onnx::AttributeProto::AttributeType_Name(proto.type()),
                         ", is not supported");
  }
}

absl::StatusOr<OnnxNode> DecodeNode(onnx::NodeProto& proto, Decoding& decoding) {
  OnnxNode node{NameOf(proto),
                TypeOf(proto),
                {proto.input().begin(), proto.input().end()},
                {proto.output().begin(), proto.output().end()}};
  for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
    absl::StatusOr<OnnxAttribute> value = DecodeAttribute(attribute, decoding);
    if (!value.ok())
      return Annotate(value.status(),
                      absl::StrCat(Describe(node), ": attribute \"", attribute.name(), "\""));
    node.attributes.emplace(attribute.name(), *std::move(value));
  }
  return node;
}

// Its inputs, and what its subgraphs take from outside.
std::vector<std::string> NamesUsedBy(const OnnxNode& node) {
  std::vector<std::string> names = node.inputs;
  for (const auto& [name, attribute] : node.attributes) {
    if (const auto* subgraph = std::get_if<std::shared_ptr<const OnnxGraph>>(&attribute))
      names.insert(names.end(), (*subgraph)->outer_names.begin(), (*subgraph)->outer_names.end());
  }
  return names;
}

std::set<std::string> OuterNamesOf(const OnnxGraph& graph) {
  std::set<std::string> names(graph.outputs.begin(), graph.outputs.end());
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    for (const std::string& name : node->outputs) names.erase(name);
    for (const std::string& name : NamesUsedBy(*node)) names.insert(name);
  }
  for (const OnnxInput& input : graph.inputs) names.erase(input.name);
  for (const auto& [name, tensor] : graph.initializers) names.erase(name);
  return names;
}

// ONNX asks for sorted nodes, but tools that edit models do not always keep them so.
absl::StatusOr<std::vector<OnnxNode>> SortNodes(std::vector<OnnxNode> nodes) {
  absl::flat_hash_map<std::string, size_t> producers;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& output : nodes[i].outputs) {
      if (!output.empty()) producers.emplace(output, i);
    }
  }
  std::vector<std::vector<size_t>> users(nodes.size());
  std::vector<int64_t> waits(nodes.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& input : NamesUsedBy(nodes[i])) {
      const auto producer = producers.find(input);
      if (producer == producers.end()) continue;
      users[producer->second].push_back(i);
      ++waits[i];
    }
    if (waits[i] == 0) ready.push(i);
  }
  std::vector<OnnxNode> sorted;
  while (!ready.empty()) {
    const size_t next = ready.top();
    ready.pop();
    sorted.push_back(std::move(nodes[next]));
    for (const size_t user : users[next]) {
      if (--waits[user] == 0) ready.push(user);
    }
  }
  const auto stuck = std::ranges::find_if(waits, [](int64_t count) { return count > 0; });
  if (stuck != waits.end())
    return Invalid(Describe(nodes[stuck - waits.begin()]),
                   ": its inputs depend on a cycle of nodes");
  return sorted;
}

absl::StatusOr<OnnxGraph> DecodeGraph(onnx::GraphProto& proto, Decoding& decoding) {
  OnnxGraph graph{.opset = decoding.opset};
  if (proto.sparse_initializer_size() > 0)
    return Unsupported("sparse initializers are not supported");
  for (onnx::TensorProto& initializer : *proto.mutable_initializer()) {
    const std::string& name = initializer.name();
    KILN_ASSIGN_OR_RETURN(Tensor tensor, Annotate(decoding.tensors.Decode(initializer),
                                                  absl::StrCat("initializer \"", name, "\"")));
    graph.initializers.insert_or_assign(name, std::move(tensor));
  }
  for (const onnx::ValueInfoProto& input : proto.input()) {
    if (!graph.initializers.contains(input.name())) graph.inputs.push_back({input.name()});
  }
  for (const onnx::ValueInfoProto& output : proto.output()) graph.outputs.push_back(output.name());
  for (onnx::NodeProto& node : *proto.mutable_node()) {
    KILN_ASSIGN_OR_RETURN(graph.nodes.emplace_back(), DecodeNode(node, decoding));
  }
  KILN_ASSIGN_OR_RETURN(graph.nodes, SortNodes(std::move(graph.nodes)));
  graph.outer_names = OuterNamesOf(graph);
  return graph;
}

absl::StatusOr<OnnxGraph> DecodeModel(onnx::ModelProto& model, TensorDecoder decoder,
                                      absl::FunctionRef<bool(absl::string_view)> supports) {
  Decoding decoding{std::move(decoder)};
  KILN_RETURN_IF_ERROR(InlineFunctions(model));
  KILN_ASSIGN_OR_RETURN(decoding.opset, OpsetOf(model));
  onnx::GraphProto& proto = *model.mutable_graph();
  KILN_RETURN_IF_ERROR(CheckOperators(proto, supports));
  if (proto.output_size() == 0) return Invalid("the model has no outputs");
  for (const onnx::ValueInfoProto& output : proto.output()) {
    if (output.type().value_case() != onnx::TypeProto::VALUE_NOT_SET &&
        !output.type().has_tensor_type())
      return Unsupported(
          "output \"", output.name(),
          "\": a model's outputs must be tensors, and not sequences, maps or optionals");
  }
  KILN_ASSIGN_OR_RETURN(OnnxGraph graph, DecodeGraph(proto, decoding));
  for (const auto* ports : {&proto.input(), &proto.output()}) {
    for (const onnx::ValueInfoProto& port : *ports) {
      std::vector<std::string> names;
      for (const auto& dim : port.type().tensor_type().shape().dim())
        names.push_back(dim.dim_param());
      graph.dimension_names.emplace(port.name(), std::move(names));
    }
  }
  graph.metadata = {model.producer_name(), proto.name(),       model.domain(),
                    model.doc_string(),    proto.doc_string(), model.model_version()};
  for (const auto& entry : model.metadata_props())
    graph.metadata.custom[entry.key()] = entry.value();
  int64_t symbols = 0;
  for (auto next = graph.inputs.begin(); const onnx::ValueInfoProto& input : proto.input()) {
    if (graph.initializers.contains(input.name())) {
      graph.defaulted.push_back(input.name());
      continue;
    }
    KILN_ASSIGN_OR_RETURN((next++)->type, Annotate(DecodeInputType(input.type(), symbols),
                                                   absl::StrCat("input \"", input.name(), "\"")));
  }
  return graph;
}

}  // namespace

std::string Describe(const OnnxNode& node) {
  return absl::StrCat("node \"", node.name, "\" (", node.type, ")");
}

absl::StatusOr<OnnxGraph> ReadOnnxGraph(const std::filesystem::path& path,
                                        absl::FunctionRef<bool(absl::string_view type)> supports,
                                        bool no_weights) {
  onnx::ModelProto model;
  KILN_RETURN_IF_ERROR(ReadProtoFile(path, model));
  return Annotate(DecodeModel(model, TensorDecoder(path, no_weights), supports), path.string());
}

}  // namespace kiln::ir
