#include "hal/overflow.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace kiln::hal {
namespace {

// A character that a shell or the list's own syntax would act on becomes a wildcard.
void AppendPattern(std::string* text, const std::string& name) {
  const size_t start = text->size();
  for (const char c : name) {
    if (absl::ascii_isalnum(c) || absl::string_view("_-./:+").find(c) != absl::string_view::npos) {
      text->push_back(c);
    } else if (text->size() == start || text->back() != '*') {
      text->push_back('*');
    }
  }
}

}  // namespace

std::string OverflowIn(const std::string& node, const std::vector<std::string>& kept) {
  return absl::StrCat("in node \"", node,
                      "\" a finite value became infinite, as it is too large for the type of "
                      "--precision; compile with --keep_dtype=",
                      absl::StrJoin(kept, ",", AppendPattern));
}

std::string InfinityIn(const std::string& node, const std::vector<std::string>& kept) {
  return absl::StrCat(kInfinityReaches, " node \"", node,
                      "\", which under --precision would spread it to other channels as NaN; "
                      "compile with --keep_dtype=",
                      absl::StrJoin(kept, ",", AppendPattern));
}

}  // namespace kiln::hal
