// Bytes as the type that string functions take.
#ifndef KILN_BASE_BYTES_H_
#define KILN_BASE_BYTES_H_

#include <cstddef>
#include <span>

#include "absl/strings/string_view.h"

namespace kiln {

inline absl::string_view AsText(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace kiln

#endif  // KILN_BASE_BYTES_H_
