// Reading JSON that a user wrote.
#ifndef KILN_BASE_JSON_H_
#define KILN_BASE_JSON_H_

#include <nlohmann/json_fwd.hpp>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kiln {

// An error of syntax has its line and its column.
absl::StatusOr<nlohmann::json> ParseJsonObject(absl::string_view text);

}  // namespace kiln

#endif  // KILN_BASE_JSON_H_
