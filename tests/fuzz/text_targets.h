// The fuzz targets for the small text formats. Each gives its input to every reader of a family.
#ifndef KILN_TESTS_FUZZ_TEXT_TARGETS_H_
#define KILN_TESTS_FUZZ_TEXT_TARGETS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace kiln::fuzz {

// A chip's description, a platform file, or overrides.
absl::Status ChipText(absl::string_view input);
std::vector<std::string> ChipSamples();

// A language model's configuration, the index of its shards, or the header of one.
absl::Status LlmText(absl::string_view input);
std::vector<std::string> LlmSamples();

// Preprocessed Ascend C, a tiling header, or a kernel file that is an operator.
absl::Status AscendCText(absl::string_view input);
std::vector<std::string> AscendCSamples();

// A flag's value, a file of names, a kernel's argument or tiling data, or a baseline.
absl::Status FlagText(absl::string_view input);
std::vector<std::string> FlagSamples();

}  // namespace kiln::fuzz

#endif  // KILN_TESTS_FUZZ_TEXT_TARGETS_H_
