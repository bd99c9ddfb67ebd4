// The kinds of device that a model can be compiled for.
#ifndef KILN_IR_BACKEND_H_
#define KILN_IR_BACKEND_H_

#include <array>
#include <cstdint>

#include "base/enum_names.h"

namespace kiln::ir {

// The simulator runs our tile programs. A board runs the vendor's operators.
enum class Backend : uint8_t { kSim, kAscend };
constexpr auto EnumNames(Backend) { return std::array{"sim", "ascend"}; }

}  // namespace kiln::ir

#endif  // KILN_IR_BACKEND_H_
