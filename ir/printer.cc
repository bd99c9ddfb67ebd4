// Writes the text form that text.h shows.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/bytes.h"
#include "ir/attribute_text.h"
#include "ir/ops/control_ops.h"
#include "ir/scanner.h"
#include "ir/storage.h"
#include "ir/subgraphs.h"
#include "ir/text.h"

namespace kiln::ir {
namespace {

// Constants with more elements than this are printed as base64.
constexpr int64_t kMaxListedElements = 64;

std::vector<std::string> ElementsToText(const Tensor& tensor) {
  std::vector<std::string> elements;
  if (IsFloat(tensor.type().dtype)) {
    for (const double value : tensor.ToDoubles())
      elements.push_back(FloatToText(value, tensor.type().dtype));
  } else {
    for (const int64_t value : tensor.ToInts()) elements.push_back(absl::StrCat(value));
  }
  return elements;
}

std::string ValuesToText(const Tensor& tensor, const PrintOptions& options) {
  if (tensor.is_placeholder()) return "...";
  const std::span<const std::byte> bytes = tensor.bytes();
  const size_t size = SizeOf(tensor.type().dtype);
  if (!bytes.empty() && std::memcmp(bytes.data(), bytes.data() + size, bytes.size() - size) == 0) {
    return ElementsToText(tensor.WithType({tensor.type().dtype}))[0];
  }
  if (StorageElements(tensor.type()) <= kMaxListedElements)
    return absl::StrCat("[", absl::StrJoin(ElementsToText(tensor), ", "), "]");
  if (options.elide_large_constants) return "...";
  return absl::StrCat("\"", absl::Base64Escape(AsText(bytes)), "\"");
}

// What the printers of a graph and its subgraphs share.
struct Page {
  const PrintOptions& options;
  // The names in use, and the last suffix given to each.
  absl::flat_hash_map<std::string, int64_t> suffixes;
  std::string text;
};

class Printer {
 public:
  Printer(const Graph& graph, Page& page, std::string indent = "")
      : graph_(graph), page_(page), indent_(std::move(indent)), names_(graph.values.size()) {}

  void Print() {
    for (const ValueId input : graph_.body.inputs) {
      absl::StrAppend(&page_.text, "input ", Define(input), " : ", ToString(graph_[input].type),
                      "\n");
    }
    for (const Node& node : graph_.body.nodes) PrintNode(node);
    for (size_t i = 0; i < graph_.body.outputs.size(); ++i) {
      const ValueId output = graph_.body.outputs[i];
      const std::string& name = graph_.output_names[i];
      const std::string use = Use(output);
      absl::StrAppend(&page_.text, "output ", use,
                      name == NameOf(output) ? "" : " as " + NameToText(name), "\n");
    }
  }

 private:
  std::string& NameOf(ValueId id) { return names_[static_cast<size_t>(id)]; }

  // Gives the value a name of its own.
  std::string Define(ValueId id) {
    const std::string wanted = graph_[id].name.empty() ? "v" : graph_[id].name;
    std::string name = wanted;
    while (!page_.suffixes.emplace(name, 0).second)
      name = absl::StrCat(wanted, ".", ++page_.suffixes[wanted]);
    NameOf(id) = name;
    return "%" + NameToText(name);
  }

  // A constant is printed just before its first use.
  std::string Use(ValueId id) {
    const std::optional<Tensor>& constant = graph_[id].constant;
    if (constant && NameOf(id).empty()) {
      absl::StrAppend(&page_.text, indent_, "const ", Define(id), " : ", ToString(constant->type()),
                      " = ", ValuesToText(*constant, page_.options), "\n");
    }
    return "%" + NameToText(NameOf(id));
  }

  std::string InputToText(ValueId id) {
    if (id == ValueId::kAbsent) return "_";
    const std::optional<Tensor>& constant = graph_[id].constant;
    const TensorType& type = graph_[id].type;
    if (constant && type.dtype == DType::kI64 && type.rank() == 1 &&
        type.elements() <= kMaxListedElements) {
      return absl::StrCat("[", absl::StrJoin(constant->ToInts(), ", "), "]");
    }
    return Use(id);
  }

  // Captures go by the names that they have outside.
  void PrintSubgraph(const Node& node, size_t index) {
    const Graph& subgraph = node.subgraphs[index];
    Printer inner(subgraph, page_, indent_ + "  ");
    std::vector<std::string> arguments;
    for (size_t i = 1; const ValueId input : subgraph.body.inputs) {
      if (i < FirstCapture(node)) {
        arguments.push_back(
            absl::StrCat(inner.Define(input), " : ", ToString(subgraph[input].type)));
      } else {
        inner.NameOf(input) = NameOf(node.inputs[i]);
      }
      ++i;
    }
    absl::StrAppend(&page_.text, " ", SubgraphWord(*node.op, index),
                    arguments.empty() ? "" : "(" + absl::StrJoin(arguments, ", ") + ")", " {\n");
    for (const Node& inside : subgraph.body.nodes) inner.PrintNode(inside);
    std::vector<std::string> results;
    results.reserve(subgraph.body.outputs.size());
    for (const ValueId output : subgraph.body.outputs) results.push_back(inner.InputToText(output));
    absl::StrAppend(&page_.text, inner.indent_, "yield ", absl::StrJoin(results, ", "), "\n",
                    indent_, "}");
  }

  void PrintNode(const Node& node) {
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::vector<std::string> types;
    inputs.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) inputs.push_back(InputToText(input));
    if (!node.subgraphs.empty()) inputs.resize(FirstCapture(node));
    for (const ValueId output : node.outputs) {
      outputs.push_back(Define(output));
      types.push_back(ToString(graph_[output].type));
    }
    absl::StrAppend(&page_.text, indent_, absl::StrJoin(outputs, ", "), " = ",
                    NameToText(node.op->name), "(", absl::StrJoin(inputs, ", "), ")");
    if (!node.attributes.empty() && node.subgraphs.empty())
      absl::StrAppend(&page_.text, " ", PrintAttributes(node.attributes, inputs.size()));
    for (size_t i = 0; i < node.subgraphs.size(); ++i) PrintSubgraph(node, i);
    absl::StrAppend(&page_.text, " : ", absl::StrJoin(types, ", "),
                    node.name == NameOf(node.outputs[0]) ? "" : " @" + NameToText(node.name), "\n");
  }

  const Graph& graph_;
  Page& page_;
  std::string indent_;
  std::vector<std::string> names_;  // By value; empty until it is defined.
};

}  // namespace

absl::string_view SubgraphWord(const OpSchema& op, size_t index) {
  if (&op == &ops::kIf) return index == 0 ? "then" : "else";
  return &op == &ops::kLoop ? "body" : "branch";
}

std::string PrintGraph(const Graph& graph, const PrintOptions& options) {
  Page page{options};
  Printer(graph, page).Print();
  return std::move(page.text);
}

}  // namespace kiln::ir
