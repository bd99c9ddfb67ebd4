#include "base/csv.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace kiln {

std::optional<std::pair<CsvRow, CsvReader>> CsvReader::AfterHeader(
    absl::string_view text, absl::FunctionRef<bool(const CsvRow&)> is_header) {
  for (int64_t line = 1; !text.empty(); ++line) {
    const absl::string_view content = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(content.size());
    absl::ConsumePrefix(&text, "\r");
    absl::ConsumePrefix(&text, "\n");
    for (const char separator : {',', ';', '\t', '|'}) {
      CsvRow row = CsvReader(content, separator, line).Next().value_or(CsvRow());
      if (is_header(row)) return std::pair(std::move(row), CsvReader(text, separator, line + 1));
    }
  }
  return std::nullopt;
}

absl::string_view CsvReader::Take(size_t count) {
  const absl::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(taken.size());
  return taken;
}

absl::StatusOr<CsvRow> CsvReader::Next() {
  CsvRow cells;
  do {
    while (absl::ConsumePrefix(&rest_, " ")) continue;
    std::string& cell = cells.emplace_back();
    while (absl::ConsumePrefix(&rest_, "\"")) {
      const size_t close = rest_.find('"');
      if (close == absl::string_view::npos) return Invalid("a quote is not closed");
      const absl::string_view quoted = Take(close);
      line_ += std::ranges::count(quoted, '\n');
      rest_.remove_prefix(1);
      absl::StrAppend(&cell, quoted, absl::StartsWith(rest_, "\"") ? "\"" : "");
    }
    absl::StrAppend(&cell, absl::StripAsciiWhitespace(Take(rest_.find_first_of(ends_))));
  } while (absl::ConsumePrefix(&rest_, absl::string_view(ends_.data(), 1)));
  absl::ConsumePrefix(&rest_, "\r");
  absl::ConsumePrefix(&rest_, "\n");
  ++line_;
  return cells;
}

void CsvReader::SkipLine() {
  Take(rest_.find_first_of("\r\n"));
  absl::ConsumePrefix(&rest_, "\r");
  absl::ConsumePrefix(&rest_, "\n");
  ++line_;
}

std::string CsvCell(const std::string& cell) {
  if (cell.find_first_of(",\"\r\n") == std::string::npos &&
      absl::StripAsciiWhitespace(cell) == cell) {
    return cell;
  }
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

std::string CsvText(const std::string& text) {
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(text);
  return CsvCell(!start.empty() && absl::StrContains("=+-@", start[0]) ? "'" + text : text);
}

}  // namespace kiln
