// The built-in tiling functions by name, which is how a compiled file asks for them.
#ifndef KILN_IR_TILING_FUNCTIONS_H_
#define KILN_IR_TILING_FUNCTIONS_H_

#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "ir/tiling/tiling.h"

namespace kiln::tiling {

struct Function {
  absl::string_view name;
  TilingFunction tile = nullptr;
  // Every key that `tile` may give. In this call alone, shapes may be open.
  std::vector<int64_t> (*keys)(const Context& context) = nullptr;
  // Multiply-accumulates without padding; null if there are none.
  int64_t (*macs)(const Context& context) = nullptr;
  // Goes up when stored tile programs would misread its keys or its data.
  int64_t version = 1;
  // The most workspace for any values of the tiling inputs, which this call lacks. Null for none.
  int64_t (*max_workspace)(const Context& context) = nullptr;
};

// Null if there is none.
const Function* FindFunction(absl::string_view name);

// False for a built-in function and any op but its own.
bool Serves(const Function& function, absl::string_view op);

// For a launch of a core op that has no tiling: its multiply-accumulates, without padding.
int64_t MacsOf(const Context& context);

}  // namespace kiln::tiling

#endif  // KILN_IR_TILING_FUNCTIONS_H_
