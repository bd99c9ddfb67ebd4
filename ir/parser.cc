// Reads the text form that text.h shows.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/escaping.h"
#include "base/status.h"
#include "ir/attribute_text.h"
#include "ir/elements.h"
#include "ir/inference.h"
#include "ir/ops/control_ops.h"
#include "ir/scanner.h"
#include "ir/scopes.h"
#include "ir/storage.h"
#include "ir/text.h"
#include "ir/verifier.h"

namespace kiln::ir {
namespace {

class Parser {
 public:
  Parser(absl::string_view text, const OpRegistry& registry)
      : scanner_(text), registry_(registry) {}

  absl::StatusOr<Graph> Parse() && {
    while (!scanner_.at_end()) KILN_RETURN_IF_ERROR(ParseStatement());
    if (graph().body.outputs.empty()) return scanner_.Expected("an output");
    KILN_RETURN_IF_ERROR(Verify(graph()));
    return std::move(graph());
  }

 private:
  // A value's name where it is defined.
  struct NewName {
    std::string text;
    size_t position = 0;
  };

  Graph& graph() { return scopes_.graph(); }

  absl::Status ParseStatement() {
    if (scanner_.Peek() == '%') return ParseNode();
    if (scanner_.TryConsume("output")) return ParseOutput();
    if (scanner_.TryConsume("const")) return ParseConstant();
    if (scanner_.TryConsume("input")) return ParseArgument(std::nullopt);
    return scanner_.Expected("input, const, output or a value such as %x");
  }

  absl::StatusOr<NewName> ParseNewName() {
    NewName name{.position = scanner_.position()};
    KILN_RETURN_IF_ERROR(scanner_.Expect("%"));
    KILN_ASSIGN_OR_RETURN(name.text, scanner_.Name());
    return name;
  }

  absl::Status Define(const NewName& name, ValueId value) {
    graph()[value].name = name.text;
    if (scopes_.Define(name.text, value)) return absl::OkStatus();
    return scanner_.At(name.position, Invalid("%", name.text, " is defined twice"));
  }

  absl::StatusOr<TensorType> ParseTypeAfterColon() {
    KILN_RETURN_IF_ERROR(scanner_.Expect(":"));
    return ScanType(scanner_);
  }

  // An input of the graph. It may leave out its type if there is a fallback.
  absl::Status ParseArgument(const std::optional<TensorType>& fallback) {
    KILN_ASSIGN_OR_RETURN(const NewName name, ParseNewName());
    KILN_ASSIGN_OR_RETURN(const TensorType type,
                          fallback&& scanner_.Peek() != ':' ? *fallback : ParseTypeAfterColon());
    return Define(name, graph().body.inputs.emplace_back(graph().AddValue("", type)));
  }

  absl::Status ParseConstant() {
    KILN_ASSIGN_OR_RETURN(const NewName name, ParseNewName());
    KILN_ASSIGN_OR_RETURN(const TensorType type, ParseTypeAfterColon());
    KILN_RETURN_IF_ERROR(scanner_.Expect("="));
    KILN_ASSIGN_OR_RETURN(const Tensor tensor, ParseValues(type));
    return Define(name, graph().AddConstant("", tensor));
  }

  absl::StatusOr<ValueId> ParseUse() {
    KILN_ASSIGN_OR_RETURN(const NewName name, ParseNewName());
    if (const auto found = scopes_.Find(name.text)) return *found;
    return scanner_.At(name.position, Invalid("%", name.text, " is not defined"));
  }

  absl::StatusOr<ValueId> ParseInput() {
    if (scanner_.TryConsume("_")) return ValueId::kAbsent;
    if (scanner_.Peek() != '[') return ParseUse();
    KILN_ASSIGN_OR_RETURN(const Dims list, ScanIntegers(scanner_));
    return graph().AddConstant("", Tensor::FromInts(DType::kI64, {std::ssize(list)}, list));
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
      dtypes.push_back(input == ValueId::kAbsent ? DType{} : graph()[input].type.dtype);
      return absl::OkStatus();
    }));
    if (ops::IsControlFlow(*node.op)) return ParseSubgraphs(node);
    if (scanner_.Peek() == '{') {
      KILN_ASSIGN_OR_RETURN(node.attributes, ScanAttributes(scanner_, dtypes));
    }
    return absl::OkStatus();
  }

  absl::Status ParseSubgraphs(Node& node) {
    std::vector<TensorType> arguments;
    if (node.op == &ops::kLoop) {
      node.inputs.resize(std::max(node.inputs.size(), ops::kFirstCarried), ValueId::kAbsent);
      arguments.push_back({DType::kI64});
      for (const ValueId carried : std::span(node.inputs).subspan(ops::kFirstCarried))
        arguments.push_back(carried == ValueId::kAbsent ? TensorType() : graph()[carried].type);
      node.attributes = Encode(ops::LoopAttributes{std::ssize(arguments) - 1});
    } else if (node.inputs.size() != 1) {
      return scanner_.At(scanner_.position(), Invalid(node.op->name, " takes one input"));
    }
    std::vector<OpenSubgraph> subgraphs;
    do {
      KILN_RETURN_IF_ERROR(scanner_.Expect(SubgraphWord(*node.op, subgraphs.size())));
      if (const absl::Status opened = scopes_.Open(); !opened.ok())
        return scanner_.At(scanner_.position(), opened);
      KILN_RETURN_IF_ERROR(ParseSubgraph(arguments));
      subgraphs.push_back(scopes_.Close());
    } while (scanner_.PeekWord() == SubgraphWord(*node.op, subgraphs.size()));
    AttachSubgraphs(graph(), node, std::move(subgraphs));
    return absl::OkStatus();
  }

  absl::Status ParseSubgraph(std::span<const TensorType> arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      KILN_RETURN_IF_ERROR(scanner_.Expect(i == 0 ? "(" : ","));
      KILN_RETURN_IF_ERROR(ParseArgument(arguments[i]));
    }
    if (!arguments.empty()) KILN_RETURN_IF_ERROR(scanner_.Expect(")"));
    KILN_RETURN_IF_ERROR(scanner_.Expect("{"));
    while (!scanner_.TryConsume("yield")) {
      KILN_RETURN_IF_ERROR(scanner_.TryConsume("const") ? ParseConstant()
                           : scanner_.Peek() == '%'
                               ? ParseNode()
                               : scanner_.Expected("const, yield or a value such as %x"));
    }
    do {
      KILN_ASSIGN_OR_RETURN(const ValueId result,
                            scanner_.Peek() == '[' ? ParseInput() : ParseUse());
      graph().body.outputs.push_back(result);
    } while (scanner_.TryConsume(","));
    return scanner_.Expect("}");
  }

  absl::Status ParseNode() {
    const size_t start = scanner_.position();
    std::vector<NewName> names;
    do {
      KILN_ASSIGN_OR_RETURN(names.emplace_back(), ParseNewName());
    } while (scanner_.TryConsume(","));
    KILN_RETURN_IF_ERROR(scanner_.Expect("="));
    Node node{.name = names[0].text};
    KILN_RETURN_IF_ERROR(ParseCall(node));
    if (const absl::Status typed = Retype(graph(), node); !typed.ok())
      return scanner_.At(start, Annotate(typed, Describe(node)));
    if (node.outputs.size() != names.size())
      return scanner_.At(start, Invalid(node.op->name, " has ", node.outputs.size(),
                                        " results, but ", names.size(), " are named"));
    for (size_t i = 0; i < names.size(); ++i) {
      const TensorType& type = graph()[node.outputs[i]].type;
      KILN_RETURN_IF_ERROR(Define(names[i], node.outputs[i]));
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
    if (++nodes_ > kMaxNodes) return Exhausted("the graph has over ", kMaxNodes, " nodes");
    graph().body.nodes.push_back(std::move(node));
    return absl::OkStatus();
  }

  absl::Status ParseOutput() {
    KILN_ASSIGN_OR_RETURN(const ValueId output, ParseUse());
    graph().body.outputs.push_back(output);
    KILN_ASSIGN_OR_RETURN(graph().output_names.emplace_back(),
                          scanner_.TryConsume("as") ? scanner_.Name() : graph()[output].name);
    return absl::OkStatus();
  }

  Scanner scanner_;
  int64_t nodes_ = 0;  // With those of subgraphs.
  const OpRegistry& registry_;
  Scopes scopes_;
};

}  // namespace

absl::StatusOr<Graph> ParseGraph(absl::string_view text, const OpRegistry& registry) {
  return Parser(text, registry).Parse();
}

}  // namespace kiln::ir
