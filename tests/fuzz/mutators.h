// Changes that keep an input's syntax, and so reach what lies behind the parser.

#ifndef KILN_TESTS_FUZZ_MUTATORS_H_
#define KILN_TESTS_FUZZ_MUTATORS_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace kiln::fuzz {

// Swaps a number for an awkward one or a word for another of the text, or drops or repeats a line.
std::string MutateText(absl::string_view text, uint32_t seed);
// Changes one digit, which leaves the lengths in a binary form right.
std::string MutateDigit(absl::string_view bytes, uint32_t seed);
// Changes an operator, an operand, an attribute, a shape, a type or a constant.
std::string MutateOnnx(absl::string_view bytes, uint32_t seed);

}  // namespace kiln::fuzz

#endif  // KILN_TESTS_FUZZ_MUTATORS_H_
