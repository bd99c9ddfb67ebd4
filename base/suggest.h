// Guessing what a mistyped name was meant to be.
#ifndef KILN_BASE_SUGGEST_H_
#define KILN_BASE_SUGGEST_H_

#include <algorithm>
#include <functional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace kiln {

// Letters to add, drop, change or swap with a neighbour. Letter case does not count.
size_t EditDistance(absl::string_view a, absl::string_view b);

// `; did you mean "name"?` for the nearest of the items' names, or nothing if none is near.
template <typename Items, typename Name = std::identity>
std::string DidYouMean(absl::string_view typed, const Items& items, Name name_of = {}) {
  size_t least = std::clamp<size_t>(typed.size() / 3, 1, 4) + 1;
  std::string hint;
  for (const auto& item : items) {
    const absl::string_view name = std::invoke(name_of, item);
    const bool short_for_it = typed.size() > 3 && absl::EndsWithIgnoreCase(name, typed);
    const size_t distance = short_for_it ? 1 : EditDistance(typed, name);
    if (distance >= std::min(least, std::max(typed.size(), name.size()))) continue;
    least = distance;
    hint = absl::StrCat("; did you mean \"", name, "\"?");
  }
  return hint;
}

}  // namespace kiln

#endif  // KILN_BASE_SUGGEST_H_
