// The run-time half of example::SwiGlu(gate, up) = gate * sigmoid(gate) * up.
#ifndef KILN_EXAMPLES_CUSTOM_OP_SWIGLU_H_
#define KILN_EXAMPLES_CUSTOM_OP_SWIGLU_H_

#include "api/plugin.h"

namespace example {

inline constexpr absl::string_view kSwiGlu = "example::SwiGlu";

// How many elements a core takes at a time. The operator's Compile step chose it.
absl::StatusOr<int64_t> PieceOf(const kiln::tiling::Context& context);

kiln::api::Plugin RunTimeHalf();

}  // namespace example

#endif  // KILN_EXAMPLES_CUSTOM_OP_SWIGLU_H_
