// The vendor's operators as graphs of core ops.
#ifndef KILN_TOOLS_REPLAY_VENDOR_GRAPHS_H_
#define KILN_TOOLS_REPLAY_VENDOR_GRAPHS_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "tools/replay/profile_csv.h"

namespace kiln::tools {

// A profile gives shapes and no attributes, so axes, strides and the like are the plainest that fit
// the shapes. Fails if the operator, or this form of it, is not known.
absl::StatusOr<ir::Graph> GraphOf(const ProfiledOp& op);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_REPLAY_VENDOR_GRAPHS_H_
