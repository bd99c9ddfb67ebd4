// Tables of text, as programs and spreadsheets save them.
#ifndef KILN_BASE_CSV_H_
#define KILN_BASE_CSV_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kiln {

using CsvRow = std::vector<std::string>;

// Reads one row after another from borrowed text. Spaces around a cell are dropped.
class CsvReader {
 public:
  // Finds the first line that is a header with a comma, a semicolon, a tab or a bar between its
  // cells. Gives it, and a reader of what follows.
  static std::optional<std::pair<CsvRow, CsvReader>> AfterHeader(
      absl::string_view text, absl::FunctionRef<bool(const CsvRow&)> is_header);

  bool done() const { return rest_.empty(); }
  int64_t line() const { return line_; }  // Of the next row.
  char separator() const { return ends_[0]; }

  absl::StatusOr<CsvRow> Next();
  void SkipLine();  // Whatever quotes it has.

 private:
  CsvReader(absl::string_view text, char separator, int64_t line)
      : rest_(text), ends_{separator, '\r', '\n'}, line_(line) {}
  absl::string_view Take(size_t count);

  absl::string_view rest_;
  std::string ends_;  // Of a cell; the separator is first.
  int64_t line_;
};

// In quotes, if it needs them between commas.
std::string CsvCell(const std::string& cell);

// The same for users' text that is only to be read: a leading mark keeps a spreadsheet from taking
// it for a formula.
std::string CsvText(const std::string& text);

}  // namespace kiln

#endif  // KILN_BASE_CSV_H_
