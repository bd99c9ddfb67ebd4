#include "base/json.h"

#include <nlohmann/json.hpp>

#include "base/status.h"

namespace kiln {

absl::StatusOr<nlohmann::json> ParseJsonObject(absl::string_view text) {
  try {
    nlohmann::json root = nlohmann::json::parse(text.begin(), text.end());
    if (root.is_object()) return root;
    return Invalid("it is not a JSON object");
  } catch (const nlohmann::json::exception& error) {
    return Invalid("it is not a JSON object: ", error.what());
  }
}

}  // namespace kiln
