#include "ir/attribute_text.h"

#include <array>
#include <charconv>
#include <utility>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "ir/formula_text.h"

namespace kiln::ir {
namespace {

// Whether a bare word is a string and not a number.
bool IsIdentifier(absl::string_view word) {
  return !word.empty() && absl::ascii_isalpha(word.front()) && word != "inf" && word != "nan";
}

struct AttributePrinter {
  size_t typed_inputs;

  std::string operator()(int64_t value) const { return absl::StrCat(value); }
  std::string operator()(double value) const {
    std::array<char, 32> buffer;
    const std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
  }
  std::string operator()(const std::string& value) const {
    return IsIdentifier(value) ? NameToText(value)
                               : absl::StrCat("\"", absl::Utf8SafeCEscape(value), "\"");
  }
  std::string operator()(const Dims& value) const {
    return absl::StrCat("[", absl::StrJoin(value, ", "), "]");
  }
  std::string operator()(const Formula& value) const {
    return absl::StrCat("<", PrintFormula(value, typed_inputs), ">");
  }
};

absl::StatusOr<Attribute> ScanAttribute(Scanner& scanner, std::span<const DType> inputs) {
  if (scanner.Peek() == '[') return ScanIntegers(scanner);
  if (scanner.Peek() == '"' || IsIdentifier(scanner.PeekWord())) return scanner.Name();
  if (scanner.TryConsume("<")) {
    KILN_ASSIGN_OR_RETURN(Formula formula, ParseFormula(scanner, {inputs}));
    KILN_RETURN_IF_ERROR(scanner.Expect(">"));
    return Attribute(std::move(formula));
  }
  KILN_ASSIGN_OR_RETURN(const Scalar number, scanner.Number());
  return std::visit([](auto value) { return Attribute(value); }, number);
}

absl::StatusOr<int64_t> ScanDim(Scanner& scanner) {
  if (scanner.TryConsume("?")) return kUnknownDim;
  if (absl::ascii_isdigit(scanner.Peek())) return scanner.Integer();
  const absl::string_view word = scanner.PeekWord();
  int32_t index = 0;
  if (scanner.Peek() != 's' || !absl::SimpleAtoi(word.substr(1), &index)) {
    return scanner.Expected("a size, \"?\" or a symbol such as s0");
  }
  scanner.TryConsume(word);
  return Symbol(index);
}

template <typename T>
absl::StatusOr<T> AtEnd(const Scanner& scanner, absl::StatusOr<T> result) {
  if (result.ok() && !scanner.at_end()) return scanner.Expected("the end");
  return result;
}

}  // namespace

std::string PrintAttributes(const Attributes& attributes, size_t typed_inputs) {
  const auto append = [&](std::string* text, const auto& entry) {
    absl::StrAppend(text, NameToText(entry.first), " = ",
                    std::visit(AttributePrinter{typed_inputs}, entry.second));
  };
  return absl::StrCat("{", absl::StrJoin(attributes, ", ", append), "}");
}

absl::StatusOr<Attributes> ParseAttributes(absl::string_view text) {
  Scanner scanner(text);
  return AtEnd(scanner, ScanAttributes(scanner, {}));
}

absl::StatusOr<TensorType> ParseType(absl::string_view text) {
  Scanner scanner(text);
  return AtEnd(scanner, ScanType(scanner));
}

absl::StatusOr<Attributes> ScanAttributes(Scanner& scanner, std::span<const DType> inputs) {
  Attributes attributes;
  KILN_RETURN_IF_ERROR(scanner.List("{", "}", [&]() -> absl::Status {
    const size_t position = scanner.position();
    KILN_ASSIGN_OR_RETURN(const std::string name, scanner.Name());
    if (attributes.contains(name))
      return scanner.At(position, Invalid("attribute \"", name, "\" is given twice"));
    KILN_RETURN_IF_ERROR(scanner.Expect("="));
    KILN_ASSIGN_OR_RETURN(attributes[name], ScanAttribute(scanner, inputs));
    return absl::OkStatus();
  }));
  return attributes;
}

absl::StatusOr<TensorType> ScanType(Scanner& scanner) {
  const size_t position = scanner.position();
  TensorType type;
  KILN_ASSIGN_OR_RETURN(type.dtype, scanner.Enum<DType>());
  type.ranked = !scanner.TryConsume("[*]");
  if (type.ranked) {
    KILN_RETURN_IF_ERROR(scanner.List("[", "]", [&]() -> absl::Status {
      KILN_ASSIGN_OR_RETURN(type.shape.emplace_back(), ScanDim(scanner));
      return absl::OkStatus();
    }));
  }
  if (scanner.TryConsume("{")) {
    KILN_ASSIGN_OR_RETURN(type.format, scanner.Enum<Format>());
    KILN_RETURN_IF_ERROR(scanner.Expect("}"));
  }
  KILN_RETURN_IF_ERROR(scanner.At(position, CheckType(type)));
  return type;
}

absl::StatusOr<Dims> ScanIntegers(Scanner& scanner) {
  Dims values;
  KILN_RETURN_IF_ERROR(scanner.List("[", "]", [&]() -> absl::Status {
    KILN_ASSIGN_OR_RETURN(values.emplace_back(), scanner.Integer());
    return absl::OkStatus();
  }));
  return values;
}

}  // namespace kiln::ir
