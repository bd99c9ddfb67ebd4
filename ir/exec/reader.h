// The phrases that the parts of the execute graph's text share.
#ifndef KILN_IR_EXEC_READER_H_
#define KILN_IR_EXEC_READER_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/exec/section.h"
#include "ir/ops/registry.h"
#include "ir/scanner.h"

namespace kiln::exec {

class Reader : public ir::Scanner {
 public:
  Reader(absl::string_view text, const ir::OpRegistry& registry)
      : Scanner(text), registry_(registry) {}

  absl::StatusOr<int32_t> Index();
  absl::StatusOr<int32_t> IndexAfter(absl::string_view token);
  absl::StatusOr<int64_t> IntegerAfter(absl::string_view token);

  // Each kind of declaration is numbered in order.
  absl::Status ExpectNumber(size_t number);

  absl::StatusOr<ir::TensorType> Type();     // : f32[2]
  absl::StatusOr<const ir::OpSchema*> Op();  // = conv

  // Any number of lines such as: input 0 x : f32[2]
  absl::Status Ports(absl::string_view word, std::vector<Port>& ports);

 private:
  const ir::OpRegistry& registry_;
};

// What Reader::Ports reads.
std::string PortsText(absl::string_view word, std::span<const Port> ports);

}  // namespace kiln::exec

#endif  // KILN_IR_EXEC_READER_H_
