#include "api/option_text.h"

#include <algorithm>
#include <concepts>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace kiln::api {
namespace {

// Takes a size, -1, or a range such as 1~8. A range's end is -1 if it has none.
std::optional<SizeRange> ParseSize(absl::string_view text) {
  const std::pair<absl::string_view, absl::string_view> ends =
      absl::StrSplit(text, absl::MaxSplits('~', 1));
  int64_t least = 0;
  if (!absl::SimpleAtoi(ends.first, &least) || least < -1) return std::nullopt;
  if (!absl::StrContains(text, '~')) return SizeRange{.least = least, .most = least};
  int64_t most = 0;
  if (!absl::SimpleAtoi(ends.second, &most) || least < 0 || (most < least && most != -1))
    return std::nullopt;
  return SizeRange{.least = least, .most = most == -1 ? INT64_MAX : most};
}

// Adds the entry's ranges to `open` and leaves their sizes open, unless that is null.
absl::Status AddNamedShape(absl::string_view entry, std::vector<SizeRange>* open,
                           NamedShapes& shapes) {
  const size_t colon = entry.rfind(':');  // Names may hold colons.
  if (colon == absl::string_view::npos)
    return Invalid("expected NAME:SIZE,..., but found \"", entry, "\"");
  const std::string name(absl::StripAsciiWhitespace(entry.substr(0, colon)));
  const absl::string_view sizes = absl::StripAsciiWhitespace(entry.substr(colon + 1));
  if (std::ranges::count(shapes, name, &NamedShapes::value_type::first) > 0)
    return Invalid("\"", name, "\" is given twice");
  Shape& shape = shapes.emplace_back(name, Shape()).second;
  if (sizes.empty()) return absl::OkStatus();
  for (const absl::string_view text : absl::StrSplit(sizes, ',')) {
    const std::optional<SizeRange> size = ParseSize(text);
    if (!size) {
      return Invalid("the shape of \"", name, "\" holds \"", text,
                     "\", which is not a size or a range such as 1~8");
    }
    const bool is_open = open != nullptr && size->least != size->most;
    if (is_open) open->push_back({name, static_cast<int>(shape.size()), size->least, size->most});
    shape.push_back(is_open ? ir::kUnknownDim : size->most < INT64_MAX ? size->most : size->least);
  }
  return absl::OkStatus();
}

std::vector<absl::string_view> Entries(absl::string_view text, char separator) {
  return absl::StrSplit(text, separator, absl::SkipWhitespace());
}

absl::Status AddSize(absl::string_view text, Shape& sizes) {
  if (absl::SimpleAtoi(text, &sizes.emplace_back()) && sizes.back() >= 0) return absl::OkStatus();
  return Invalid("\"", text, "\" is not a size");
}

// There is one of these for each type of Option::Member. The value starts empty.
absl::Status Parse(absl::string_view text, bool& value) {
  return absl::SimpleAtob(text, &value) ? absl::OkStatus()
                                        : Invalid("\"", text, "\" is not true or false");
}

absl::Status Parse(absl::string_view text, std::signed_integral auto& value) {
  return absl::SimpleAtoi(text, &value) ? absl::OkStatus()
                                        : Invalid("\"", text, "\" is not a whole number");
}

absl::Status Parse(absl::string_view text, std::string& value) {
  value = std::string(text);
  return absl::OkStatus();
}

absl::Status Parse(absl::string_view text, std::filesystem::path& value) {
  value = std::string(text);
  return absl::OkStatus();
}

template <std::constructible_from<std::string> Name>
absl::Status Parse(absl::string_view text, std::vector<Name>& names) {
  for (const absl::string_view entry : Entries(text, ','))
    names.emplace_back(std::string(absl::StripAsciiWhitespace(entry)));
  return absl::OkStatus();
}

absl::Status Parse(absl::string_view text, Shape& sizes) {
  for (const absl::string_view entry : Entries(text, ','))
    KILN_RETURN_IF_ERROR(AddSize(entry, sizes));
  return sizes.empty() ? Invalid("it lists no gear") : absl::OkStatus();
}

absl::Status Parse(absl::string_view text, std::vector<Shape>& groups) {
  for (const absl::string_view entry : Entries(text, ';')) {
    Shape& group = groups.emplace_back();
    for (const absl::string_view size : absl::StrSplit(entry, ','))
      KILN_RETURN_IF_ERROR(AddSize(size, group));
  }
  return groups.empty() ? Invalid("it lists no gear") : absl::OkStatus();
}

// An exporter may name a dimension with an expression, such as "past + 1".
absl::Status Parse(absl::string_view text, NamedSizes& sizes) {
  for (const absl::string_view entry : Entries(text, ',')) {
    const size_t equals = entry.rfind('=');
    int64_t size = 0;
    if (equals == absl::string_view::npos || !absl::SimpleAtoi(entry.substr(equals + 1), &size))
      return Invalid("expected NAME=SIZE, but found \"", entry, "\"");
    sizes.emplace_back(absl::StripAsciiWhitespace(entry.substr(0, equals)), size);
  }
  return absl::OkStatus();
}

absl::Status Parse(absl::string_view text, std::map<std::string, std::string>& settings) {
  for (const absl::string_view entry : Entries(text, ',')) {
    const size_t equals = entry.find('=');
    if (equals == absl::string_view::npos)
      return Invalid("expected NAME=VALUE, but found \"", entry, "\"");
    settings[std::string(absl::StripAsciiWhitespace(entry.substr(0, equals)))] =
        std::string(absl::StripAsciiWhitespace(entry.substr(equals + 1)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SetFromText(const Option& option, absl::string_view text, CompileOptions& options) {
  return std::visit(
      [&]<typename Value>(Value CompileOptions::*member) {
        options.*member = Value();
        if constexpr (std::is_same_v<Value, NamedShapes>) {
          options.size_ranges.clear();
          for (const absl::string_view entry : Entries(text, ';'))
            KILN_RETURN_IF_ERROR(AddNamedShape(entry, &options.size_ranges, options.*member));
          return absl::OkStatus();
        } else {
          return Parse(text, options.*member);
        }
      },
      option.member);
}

absl::StatusOr<NamedShapes> ParseNamedShapes(absl::string_view text, SizeRanges ranges) {
  NamedShapes shapes;
  std::vector<SizeRange> open;
  for (const absl::string_view entry : Entries(text, ';'))
    KILN_RETURN_IF_ERROR(
        AddNamedShape(entry, ranges == SizeRanges::kOpen ? &open : nullptr, shapes));
  return shapes;
}

}  // namespace kiln::api
