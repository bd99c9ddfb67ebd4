// Attributes and tensor types as text that parses back:
//
//   {activation = relu, slope = 0.5, strides = [2, 2], formula = <max($0:f32, 0)>}
//   f16[1,64,?,s0]{nc1hwc0}
#ifndef KILN_IR_ATTRIBUTE_TEXT_H_
#define KILN_IR_ATTRIBUTE_TEXT_H_

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/attributes.h"
#include "ir/scanner.h"
#include "ir/tensor_type.h"

namespace kiln::ir {

// Formulas leave out the types of the op's first `typed_inputs` inputs.
std::string PrintAttributes(const Attributes& attributes, size_t typed_inputs = 0);

// These read the whole text. ToString prints a type, and a parsed one has passed CheckType.
absl::StatusOr<Attributes> ParseAttributes(absl::string_view text);
absl::StatusOr<TensorType> ParseType(absl::string_view text);

// These read a part of a longer text. `inputs` are the types that formulas leave out.
absl::StatusOr<Attributes> ScanAttributes(Scanner& scanner, std::span<const DType> inputs);
absl::StatusOr<TensorType> ScanType(Scanner& scanner);
absl::StatusOr<Dims> ScanIntegers(Scanner& scanner);  // [1, -2]

}  // namespace kiln::ir

#endif  // KILN_IR_ATTRIBUTE_TEXT_H_
