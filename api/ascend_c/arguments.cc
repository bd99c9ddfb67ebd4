#include "api/ascend_c/arguments.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/arithmetic.h"
#include "base/json.h"
#include "base/status.h"
#include "nlohmann/json.hpp"
#include "simulator/ascend_c/elements.h"

namespace kiln::api {
namespace {

namespace native = simulator::ascend_c;
using abi::Type;

std::optional<Type> TypeNamed(absl::string_view name) {
  if (name == "bool") return Type::kU8;
  for (int i = 0; i <= static_cast<int>(Type::kF64); ++i) {
    if (name == native::NameOf(static_cast<Type>(i)) && name != "i4") return static_cast<Type>(i);
  }
  return std::nullopt;
}

std::optional<long double> NumberIn(absl::string_view text) {
  if (absl::EqualsIgnoreCase(text, "true") || absl::EqualsIgnoreCase(text, "false"))
    return text.size() == 4 ? 1 : 0;
  const std::string own(text);
  char* end = nullptr;
  const long double value = std::strtold(own.c_str(), &end);
  return !own.empty() && *end == 0 ? std::optional(value) : std::nullopt;
}

bool Write(long double value, Type type, std::byte* data, int64_t index) {
  native::StoreNumber(type, value, abi::Rounding::kRint, data, index);
  const long double kept = native::LoadNumber(type, data, index);
  return native::IsFloat(type) ? std::isfinite(kept) == std::isfinite(value) : kept == value;
}

// The path becomes part of C++ source, so it may hold nothing else.
absl::Status AddField(TilingData& data, const std::string& path, std::vector<std::string> values) {
  for (const absl::string_view part : absl::StrSplit(path, '.')) {
    const size_t bracket = std::min(part.find('['), part.size());
    const auto is_word = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
    if (bracket == 0 || absl::ascii_isdigit(part[0]) ||
        !std::ranges::all_of(part.substr(0, bracket), is_word) ||
        part.find_first_not_of("[0123456789]", bracket) != absl::string_view::npos)
      return Invalid("\"", path, "\" is not the name of a field");
  }
  return data.fields.emplace(path, std::move(values)).second
             ? absl::OkStatus()
             : Invalid("the field \"", path, "\" is given twice");
}

}  // namespace

bool IsElementType(absl::string_view name) { return TypeNamed(name).has_value(); }

absl::Status WriteNumber(absl::string_view text, absl::string_view type, std::byte* target) {
  const std::optional<long double> value = NumberIn(text);
  if (!value) return Invalid("\"", text, "\" is not a number");
  return Write(*value, *TypeNamed(type), target, 0) ? absl::OkStatus()
                                                    : Invalid(text, " does not fit in ", type);
}

absl::StatusOr<int64_t> RawTensor::Bytes() const {
  if (!IsElementType(type)) return Invalid("there is no element type \"", type, "\"");
  std::optional<int64_t> bytes = native::SizeOf(*TypeNamed(type));
  for (const int64_t size : shape)
    bytes = bytes && size >= 0 ? CheckedMul(*bytes, size) : std::nullopt;
  if (!bytes) return Invalid("the sizes are negative or too large");
  return *bytes;
}

ir::DType RawTensor::dtype() const {
  const auto found =
      std::ranges::find(ir::kDTypes, absl::string_view(type), &ir::DTypeTraits::name);
  return found != ir::kDTypes.end() ? found->type : ir::DType::kI64;
}

absl::StatusOr<RawTensor> RawTensor::From(const ir::Tensor& tensor, const std::string& type) {
  RawTensor raw = {type, tensor.type().shape};
  KILN_ASSIGN_OR_RETURN(const int64_t bytes, raw.Bytes());
  auto held = std::make_shared<ir::Tensor>(tensor);
  if (type != NameOf(tensor.type().dtype)) {
    KILN_ASSIGN_OR_RETURN(*held, ir::Tensor::Allocate({ir::DType::kU8, {bytes}}));
    const auto convert = [&](const auto& values) {
      for (int64_t i = 0; i < std::ssize(values); ++i) {
        if (!Write(values[i], *TypeNamed(type), held->mutable_bytes().data(), i))
          return Invalid("the value ", values[i], " does not fit in ", type);
      }
      return absl::OkStatus();
    };
    KILN_RETURN_IF_ERROR(ir::IsFloat(tensor.type().dtype) ? convert(tensor.ToDoubles())
                                                          : convert(tensor.ToInts()));
  }
  raw.data = {held, held->bytes().data()};
  return raw;
}

absl::StatusOr<ir::Tensor> RawTensor::ToTensor() const {
  if (type == NameOf(dtype())) return ir::Tensor::Wrap({dtype(), shape}, data);
  KILN_ASSIGN_OR_RETURN(ir::Tensor wide, ir::Tensor::Allocate({ir::DType::kI64, shape}));
  for (int64_t i = 0; i < std::ssize(wide.bytes()) / 8; ++i)
    native::StoreInteger(Type::kI64, native::LoadInteger(*TypeNamed(type), data.get(), i),
                         wide.mutable_bytes().data(), i);
  return wide;
}

absl::StatusOr<TilingData> TilingData::FromList(absl::string_view list) {
  TilingData data;
  for (const absl::string_view item :
       absl::StrSplit(list, absl::ByAnyChar(",;\n"), absl::SkipWhitespace())) {
    const std::vector<absl::string_view> parts = absl::StrSplit(item, '=');
    if (parts.size() != 2) return Invalid("\"", item, "\" is not of the form field=value");
    KILN_RETURN_IF_ERROR(AddField(data, std::string(absl::StripAsciiWhitespace(parts[0])),
                                  {std::string(absl::StripAsciiWhitespace(parts[1]))}));
  }
  return data;
}

absl::StatusOr<TilingData> TilingData::FromJson(absl::string_view json) {
  KILN_ASSIGN_OR_RETURN(const nlohmann::json whole, ParseJsonObject(json));
  TilingData data;
  std::vector<std::pair<std::string, const nlohmann::json*>> pending = {{"", &whole}};
  while (!pending.empty()) {
    const auto [path, value] = pending.back();
    pending.pop_back();
    constexpr size_t kLongestPath = 1000;
    if (path.size() > kLongestPath) return Invalid("the tiling data is nested too deeply");
    std::vector<std::string> numbers;
    if (value->is_primitive()) numbers.push_back(value->dump());
    for (const auto& [key, inner] : value->items()) {
      if (value->is_object())
        pending.emplace_back(absl::StrCat(path, path.empty() ? "" : ".", key), &inner);
      if (value->is_array() && inner.is_primitive()) numbers.push_back(inner.dump());
      if (value->is_array() && !inner.is_primitive())
        pending.emplace_back(absl::StrCat(path, "[", key, "]"), &inner);
    }
    if (!numbers.empty()) KILN_RETURN_IF_ERROR(AddField(data, path, std::move(numbers)));
  }
  return data;
}

absl::StatusOr<std::optional<KernelArgument>> KernelArgument::Parse(absl::string_view given) {
  const std::string lower = absl::AsciiStrToLower(absl::StripAsciiWhitespace(given));
  absl::string_view text = lower;
  KernelArgument argument;
  if (text == "tiling" || NumberIn(text)) {
    argument.role = text == "tiling" ? Role::kTiling : Role::kNumber;
    argument.number = lower;
    return argument;
  }
  if (absl::ConsumePrefix(&text, "workspace:")) {
    int64_t bytes = 0;
    if (!absl::SimpleAtoi(text, &bytes) || bytes < 0)
      return Invalid("\"", given, "\" is not of the form workspace:BYTES");
    argument.role = Role::kWorkspace;
    argument.tensor.type = "u8";
    argument.tensor.shape.push_back(bytes);
    return argument;
  }
  const bool is_output = absl::ConsumePrefix(&text, "out:");
  const size_t open = text.find('[');
  const bool has_sizes = open != absl::string_view::npos && absl::ConsumeSuffix(&text, "]");
  if (!has_sizes && !is_output) return std::nullopt;
  if (!has_sizes) return Invalid("\"", given, "\" is not of the form out:TYPE[SIZES]");
  argument.role = is_output ? Role::kOut : Role::kIn;
  argument.tensor.type = std::string(absl::StripAsciiWhitespace(text.substr(0, open)));
  for (const absl::string_view size :
       absl::StrSplit(text.substr(open + 1), ',', absl::SkipWhitespace())) {
    if (!absl::SimpleAtoi(size, &argument.tensor.shape.emplace_back()))
      return Invalid("\"", given, "\": \"", size, "\" is not a size");
  }
  KILN_RETURN_IF_ERROR(Annotate(argument.tensor.Bytes().status(), absl::StrCat("\"", given, "\"")));
  return argument;
}

}  // namespace kiln::api
