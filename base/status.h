// Making, annotating and passing on errors.
#ifndef KILN_BASE_STATUS_H_
#define KILN_BASE_STATUS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace kiln {

// The input is wrong. The parts are joined as by absl::StrCat.
template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// The input is valid, but Kiln or the chip cannot do what it asks.
template <typename... Parts>
absl::Status Unsupported(const Parts&... parts) {
  return absl::UnimplementedError(absl::StrCat(parts...));
}

// The input needs more of some resource than there is.
template <typename... Parts>
absl::Status Exhausted(const Parts&... parts) {
  return absl::ResourceExhaustedError(absl::StrCat(parts...));
}

// Puts "place: " before an error's message. The code and payloads stay, and OK stays OK.
absl::Status Annotate(const absl::Status& status, absl::string_view place);

template <typename T>
absl::StatusOr<T> Annotate(absl::StatusOr<T> result, absl::string_view place) {
  if (result.ok()) return result;
  return Annotate(result.status(), place);
}

}  // namespace kiln

#define KILN_RETURN_IF_ERROR(expression)                              \
  do {                                                                \
    if (absl::Status kiln_status = (expression); !kiln_status.ok()) { \
      return kiln_status;                                             \
    }                                                                 \
  } while (false)

// KILN_ASSIGN_OR_RETURN(Graph graph, Parse(text));
#define KILN_ASSIGN_OR_RETURN(target, expression) \
  KILN_ASSIGN_OR_RETURN_VIA(KILN_JOIN(kiln_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define KILN_ASSIGN_OR_RETURN_VIA(result, target, expression) \
  auto result = (expression);                                 \
  if (!result.ok()) return std::move(result).status();        \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define KILN_JOIN(a, b) KILN_JOIN_EXPANDED(a, b)
#define KILN_JOIN_EXPANDED(a, b) a##b

#endif  // KILN_BASE_STATUS_H_
