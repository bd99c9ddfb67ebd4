#include "ir/onnx/name_table.h"

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace kiln::ir {
namespace {

constexpr int64_t kEmptyOptional = -1;  // In the place of a length.

// A model's name has the first prefix. For a sequence it stands for an error of this code, and its
// length and elements have the second prefix.
constexpr absl::StatusCode kNoTensor = absl::StatusCode::kOutOfRange;
std::string OwnKey(const std::string& name) { return "=" + name; }
std::string PartKey(const std::string& name, int64_t part) { return absl::StrCat(part, ":", name); }

}  // namespace

absl::Status NameTable::Define(const std::string& name, const absl::StatusOr<Item>& item) {
  const absl::StatusOr<ValueId> tensor = !item.ok() ? item.status()
                                         : item->tensor == ValueId::kAbsent
                                             ? absl::Status(kNoTensor, "")
                                             : absl::StatusOr<ValueId>(item->tensor);
  if (!scopes_.Define(OwnKey(name), tensor)) return Invalid("\"", name, "\" is defined twice");
  if (!item.ok() || tensor.ok()) return absl::OkStatus();
  const Values elements = item->sequence.value_or(Values());
  const int64_t length = item->sequence ? std::ssize(elements) : kEmptyOptional;
  scopes_.Define(PartKey(name, 0), GraphBuilder(graph(), Folding::kNever).List({length}));
  for (int64_t i = 0; i < length; ++i) scopes_.Define(PartKey(name, i + 1), elements[i]);
  return absl::OkStatus();
}

absl::StatusOr<Item> NameTable::Find(const std::string& name) {
  const auto found = scopes_.Find(OwnKey(name));
  if (!found) return Invalid("no node, input or initializer gives \"", name, "\"");
  if (found->ok()) return Item{**found};
  if (found->status().code() != kNoTensor) return found->status();
  const auto part = [&](int64_t index) {
    return scopes_.Find(PartKey(name, index)).value_or(ValueId::kAbsent).value();
  };
  const ValueId list = part(0);
  const int64_t length = GraphBuilder(graph(), Folding::kNever)
                             .ConstantOf(list)
                             .value_or(Tensor::FromInts(DType::kI64, {1}, Dims{0}))
                             .ToInts()[0];
  if (length == kEmptyOptional) return Item();
  Values elements;
  for (int64_t i = 0; i < length; ++i) elements.push_back(part(i + 1));
  return Item{.sequence = std::move(elements)};
}

absl::StatusOr<ValueId> TensorIn(const Item& item, const std::string& name) {
  if (item.tensor != ValueId::kAbsent) return item.tensor;
  return Unsupported("\"", name, "\" is ", item.sequence ? "a sequence" : "an empty optional",
                     ", where Kiln needs a tensor");
}

}  // namespace kiln::ir
