#include "ir/exec/reader.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "ir/attribute_text.h"

namespace kiln::exec {

absl::StatusOr<int32_t> Reader::Index() {
  const size_t start = position();
  KILN_ASSIGN_OR_RETURN(const int64_t index, Integer());
  if (index >= 0 && std::in_range<int32_t>(index)) return static_cast<int32_t>(index);
  return At(start, Invalid(index, " is out of range"));
}

absl::StatusOr<int32_t> Reader::IndexAfter(absl::string_view token) {
  KILN_RETURN_IF_ERROR(Expect(token));
  return Index();
}

absl::StatusOr<int64_t> Reader::IntegerAfter(absl::string_view token) {
  KILN_RETURN_IF_ERROR(Expect(token));
  return Integer();
}

absl::Status Reader::ExpectNumber(size_t number) {
  const size_t start = position();
  KILN_ASSIGN_OR_RETURN(const int32_t found, Index());
  if (std::cmp_equal(found, number)) return absl::OkStatus();
  return At(start, Invalid("expected the number ", number, ", but found ", found));
}

absl::StatusOr<ir::TensorType> Reader::Type() {
  KILN_RETURN_IF_ERROR(Expect(":"));
  return ir::ScanType(*this);
}

absl::StatusOr<const ir::OpSchema*> Reader::Op() {
  KILN_RETURN_IF_ERROR(Expect("="));
  const size_t start = position();
  KILN_ASSIGN_OR_RETURN(const std::string name, Name());
  if (const ir::OpSchema* op = registry_.Find(name)) return op;
  return At(start, Unsupported("there is no op \"", name, "\""));
}

absl::Status Reader::Ports(absl::string_view word, std::vector<Port>& ports) {
  while (TryConsume(word)) {
    KILN_RETURN_IF_ERROR(ExpectNumber(ports.size()));
    Port& port = ports.emplace_back();
    KILN_ASSIGN_OR_RETURN(port.name, Name());
    KILN_ASSIGN_OR_RETURN(port.type, Type());
  }
  return absl::OkStatus();
}

std::string PortsText(absl::string_view word, std::span<const Port> ports) {
  std::string text;
  for (size_t i = 0; const Port& port : ports)
    absl::StrAppend(&text, word, " ", i++, " ", ir::NameToText(port.name), " : ",
                    ir::ToString(port.type), "\n");
  return text;
}

}  // namespace kiln::exec
