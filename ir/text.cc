#include "ir/text.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "ir/attribute_text.h"
#include "ir/elements.h"
#include "ir/scanner.h"
#include "ir/storage.h"
#include "ir/verifier.h"

namespace kiln::ir {
namespace {

// Constants with more elements than this are printed as base64.
constexpr int64_t kMaxListedElements = 64;

std::vector<std::string> ElementsToText(const Tensor& tensor) {
  std::vector<std::string> elements;
  if (IsFloat(tensor.type().dtype)) {
    for (const double value : tensor.ToDoubles())
      elements.push_back(FloatToText(static_cast<float>(value)));
  } else {
    for (const int64_t value : tensor.ToInts()) elements.push_back(absl::StrCat(value));
  }
  return elements;
}

std::string ValuesToText(const Tensor& tensor, const PrintOptions& options) {
  const std::span<const std::byte> bytes = tensor.bytes();
  const size_t size = SizeOf(tensor.type().dtype);
  if (!bytes.empty() && std::memcmp(bytes.data(), bytes.data() + size, bytes.size() - size) == 0) {
    return ElementsToText(tensor.WithType({tensor.type().dtype}))[0];
  }
  if (StorageElements(tensor.type()) <= kMaxListedElements)
    return absl::StrCat("[", absl::StrJoin(ElementsToText(tensor), ", "), "]");
  if (options.elide_large_constants) return "...";
  return absl::StrCat(
      "\"", absl::Base64Escape({reinterpret_cast<const char*>(bytes.data()), bytes.size()}), "\"");
}

class Printer {
 public:
  Printer(const Graph& graph, const PrintOptions& options)
      : graph_(graph), options_(options), names_(graph.values.size()) {}

  std::string Print() && {
    for (const ValueId input : graph_.body.inputs) {
      absl::StrAppend(&text_, "input ", Define(input), " : ", ToString(graph_[input].type), "\n");
    }
    for (const Node& node : graph_.body.nodes) PrintNode(node);
    for (size_t i = 0; i < graph_.body.outputs.size(); ++i) {
      const ValueId output = graph_.body.outputs[i];
      const std::string& name = graph_.output_names[i];
      const std::string use = Use(output);
      absl::StrAppend(&text_, "output ", use,
                      name == NameOf(output) ? "" : " as " + NameToText(name), "\n");
    }
    return std::move(text_);
  }

 private:
  std::string& NameOf(ValueId id) { return names_[static_cast<size_t>(id)]; }

  // Gives the value a name of its own.
  std::string Define(ValueId id) {
    const std::string wanted = graph_[id].name.empty() ? "v" : graph_[id].name;
    std::string name = wanted;
    while (!suffixes_.emplace(name, 0).second)
      name = absl::StrCat(wanted, ".", ++suffixes_[wanted]);
    NameOf(id) = name;
    return "%" + NameToText(name);
  }

  // A constant is printed just before its first use.
  std::string Use(ValueId id) {
    const std::optional<Tensor>& constant = graph_[id].constant;
    if (constant && NameOf(id).empty()) {
      absl::StrAppend(&text_, "const ", Define(id), " : ", ToString(constant->type()), " = ",
                      ValuesToText(*constant, options_), "\n");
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

  void PrintNode(const Node& node) {
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::vector<std::string> types;
    for (const ValueId input : node.inputs) inputs.push_back(InputToText(input));
    for (const ValueId output : node.outputs) {
      outputs.push_back(Define(output));
      types.push_back(ToString(graph_[output].type));
    }
    absl::StrAppend(&text_, absl::StrJoin(outputs, ", "), " = ", NameToText(node.op->name), "(",
                    absl::StrJoin(inputs, ", "), ")");
    if (!node.attributes.empty())
      absl::StrAppend(&text_, " ", PrintAttributes(node.attributes, inputs.size()));
    absl::StrAppend(&text_, " : ", absl::StrJoin(types, ", "),
                    node.name == NameOf(node.outputs[0]) ? "" : " @" + NameToText(node.name), "\n");
  }

  const Graph& graph_;
  const PrintOptions& options_;
  std::vector<std::string> names_;  // By value; empty until it is defined.
  absl::flat_hash_map<std::string, int64_t>
      suffixes_;  // The names in use, and the last suffix given to each.
  std::string text_;
};

class Parser {
 public:
  Parser(absl::string_view text, const OpRegistry& registry)
      : scanner_(text), registry_(registry) {}

  absl::StatusOr<Graph> Parse() && {
    while (!scanner_.at_end()) KILN_RETURN_IF_ERROR(ParseStatement());
    if (graph_.body.outputs.empty()) return scanner_.Expected("an output");
    KILN_RETURN_IF_ERROR(Verify(graph_));
    return std::move(graph_);
  }

 private:
  absl::Status ParseStatement() {
    if (scanner_.Peek() == '%') return ParseNode();
    if (scanner_.TryConsume("output")) return ParseOutput();
    const bool is_input = scanner_.TryConsume("input");
    if (!is_input && !scanner_.TryConsume("const"))
      return scanner_.Expected("input, const, output or a value such as %x");
    KILN_ASSIGN_OR_RETURN(const std::string name, ParseNewName());
    KILN_RETURN_IF_ERROR(scanner_.Expect(":"));
    KILN_ASSIGN_OR_RETURN(const TensorType type, ScanType(scanner_));
    if (is_input) {
      graph_.body.inputs.push_back(values_[name] = graph_.AddValue(name, type));
      return absl::OkStatus();
    }
    KILN_RETURN_IF_ERROR(scanner_.Expect("="));
    KILN_ASSIGN_OR_RETURN(const Tensor tensor, ParseValues(type));
    values_[name] = graph_.AddConstant(name, tensor);
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> ParseNewName() {
    const size_t position = scanner_.position();
    KILN_RETURN_IF_ERROR(scanner_.Expect("%"));
    KILN_ASSIGN_OR_RETURN(std::string name, scanner_.Name());
    if (!values_.emplace(name, ValueId::kAbsent).second)
      return scanner_.At(position, Invalid("%", name, " is defined twice"));
    return name;
  }

  absl::StatusOr<ValueId> ParseUse() {
    const size_t position = scanner_.position();
    KILN_RETURN_IF_ERROR(scanner_.Expect("%"));
    KILN_ASSIGN_OR_RETURN(const std::string name, scanner_.Name());
    const auto found = values_.find(name);
    if (found == values_.end() || found->second == ValueId::kAbsent)
      return scanner_.At(position, Invalid("%", name, " is not defined"));
    return found->second;
  }

  absl::StatusOr<ValueId> ParseInput() {
    if (scanner_.TryConsume("_")) return ValueId::kAbsent;
    if (scanner_.Peek() != '[') return ParseUse();
    KILN_ASSIGN_OR_RETURN(const Dims list, ScanIntegers(scanner_));
    return graph_.AddConstant("", Tensor::FromInts(DType::kI64, {std::ssize(list)}, list));
  }

  // Appends the stored form of a number.
  absl::Status ParseElement(DType dtype, std::string& bytes) {
    KILN_ASSIGN_OR_RETURN(const Scalar number, scanner_.Number());
    int64_t stored = 0;
    std::visit(
        [&]<typename Number>(Number value) {
          StoreElements<Number>({&value, 1}, dtype, reinterpret_cast<std::byte*>(&stored));
        },
        number);
    bytes.append(reinterpret_cast<const char*>(&stored), SizeOf(dtype));
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> ParseValues(const TensorType& type) {
    const size_t position = scanner_.position();
    const auto fail = [&](const absl::Status& error) { return scanner_.At(position, error); };
    const bool repeats = scanner_.Peek() != '[' && scanner_.Peek() != '"';
    std::string bytes;
    if (scanner_.TryConsume("..."))
      return fail(Invalid("the constant's values were left out of this text"));
    if (repeats) {
      KILN_RETURN_IF_ERROR(ParseElement(type.dtype, bytes));
    } else if (scanner_.Peek() == '[') {
      KILN_RETURN_IF_ERROR(
          scanner_.List("[", "]", [&] { return ParseElement(type.dtype, bytes); }));
    } else {
      KILN_ASSIGN_OR_RETURN(const std::string base64, scanner_.Name());
      if (!absl::Base64Unescape(base64, &bytes)) return fail(Invalid("the string is not base64"));
    }

    absl::StatusOr<Tensor> tensor = Tensor::Allocate(type);
    if (!tensor.ok()) return fail(tensor.status());
    const std::span<std::byte> target = tensor->mutable_bytes();
    if (!repeats && bytes.size() != target.size()) {
      return fail(Invalid(ToString(type), " needs ", StorageElements(type), " values, but has ",
                          std::ssize(bytes) / SizeOf(type.dtype)));
    }
    for (size_t offset = 0; offset < target.size(); offset += bytes.size())
      std::memcpy(&target[offset], bytes.data(), bytes.size());
    return tensor;
  }

  absl::Status ParseCall(Node& node) {
    const size_t position = scanner_.position();
    KILN_ASSIGN_OR_RETURN(const std::string op, scanner_.Name());
    node.op = registry_.Find(op);
    if (node.op == nullptr) return scanner_.At(position, Invalid("there is no op \"", op, "\""));
    std::vector<DType> dtypes;
    KILN_RETURN_IF_ERROR(scanner_.List("(", ")", [&]() -> absl::Status {
      KILN_ASSIGN_OR_RETURN(const ValueId input, ParseInput());
      node.inputs.push_back(input);
      dtypes.push_back(input == ValueId::kAbsent ? DType{} : graph_[input].type.dtype);
      return absl::OkStatus();
    }));
    if (scanner_.Peek() == '{') {
      KILN_ASSIGN_OR_RETURN(node.attributes, ScanAttributes(scanner_, dtypes));
    }
    return absl::OkStatus();
  }

  absl::Status ParseNode() {
    const size_t start = scanner_.position();
    std::vector<std::string> names;
    do {
      KILN_ASSIGN_OR_RETURN(names.emplace_back(), ParseNewName());
    } while (scanner_.TryConsume(","));
    KILN_RETURN_IF_ERROR(scanner_.Expect("="));
    Node node{.name = names[0]};
    KILN_RETURN_IF_ERROR(ParseCall(node));
    const auto types = node.op->infer({node.attributes, graph_.OperandsOf(node)});
    if (!types.ok()) return scanner_.At(start, Annotate(types.status(), Describe(node)));
    if (types->size() != names.size())
      return scanner_.At(start, Invalid(node.op->name, " has ", types->size(), " results, but ",
                                        names.size(), " are named"));

    for (size_t i = 0; i < names.size(); ++i) {
      const TensorType& type = (*types)[i];
      node.outputs.push_back(values_[names[i]] = graph_.AddValue(names[i], type));
      if (!scanner_.TryConsume(i == 0 ? ":" : ",")) continue;
      const size_t position = scanner_.position();
      KILN_ASSIGN_OR_RETURN(const TensorType written, ScanType(scanner_));
      if (written != type)
        return scanner_.At(position, Invalid(node.op->name, " gives ", ToString(type), ", not ",
                                             ToString(written)));
    }
    if (scanner_.TryConsume("@")) {
      KILN_ASSIGN_OR_RETURN(node.name, scanner_.Name());
    }
    graph_.body.nodes.push_back(std::move(node));
    return absl::OkStatus();
  }

  absl::Status ParseOutput() {
    KILN_ASSIGN_OR_RETURN(const ValueId output, ParseUse());
    graph_.body.outputs.push_back(output);
    KILN_ASSIGN_OR_RETURN(graph_.output_names.emplace_back(),
                          scanner_.TryConsume("as") ? scanner_.Name() : graph_[output].name);
    return absl::OkStatus();
  }

  Scanner scanner_;
  const OpRegistry& registry_;
  Graph graph_;
  absl::flat_hash_map<std::string, ValueId> values_;  // kAbsent while its statement is being read.
};

}  // namespace

std::string PrintGraph(const Graph& graph, const PrintOptions& options) {
  return Printer(graph, options).Print();
}

absl::StatusOr<Graph> ParseGraph(absl::string_view text, const OpRegistry& registry) {
  return Parser(text, registry).Parse();
}

}  // namespace kiln::ir
