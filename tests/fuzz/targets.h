// Each reader that Kiln has, and whatever a user could go on to do with what it accepts.

#ifndef KILN_TESTS_FUZZ_TARGETS_H_
#define KILN_TESTS_FUZZ_TARGETS_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace kiln::fuzz {

struct Target {
  absl::string_view name;
  // An error is a good outcome. A crash, a hang or a sanitizer's report is not.
  absl::Status (*run)(absl::string_view input);
  // Inputs that it accepts. They read files relative to the project's root.
  std::vector<std::string> (*samples)();
  // Changes an input so that it likely still parses. May be null.
  std::string (*mutate)(absl::string_view input, uint32_t seed);
};

std::span<const Target> Targets();

}  // namespace kiln::fuzz

#endif  // KILN_TESTS_FUZZ_TARGETS_H_
