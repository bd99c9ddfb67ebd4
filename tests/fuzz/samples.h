// Small valid inputs for the fuzz targets to start from.

#ifndef KILN_TESTS_FUZZ_SAMPLES_H_
#define KILN_TESTS_FUZZ_SAMPLES_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace kiln::fuzz {

// Stands between the program and the weights of a .kiln file that has no header.
inline constexpr absl::string_view kWeightsMark = "<weights>";

std::vector<std::string> OnnxSamples();
std::vector<std::string> TensorSamples();
std::vector<std::string> KilnSamples();
std::vector<std::string> IrSamples();
std::vector<std::string> TileSamples();
std::vector<std::string> CsvSamples();

}  // namespace kiln::fuzz

#endif  // KILN_TESTS_FUZZ_SAMPLES_H_
