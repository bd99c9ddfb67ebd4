// When one tensor's bytes are a contiguous range of another's.
#ifndef KILN_LOWERING_EXEC_VIEWS_H_
#define KILN_LOWERING_EXEC_VIEWS_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace kiln::lowering {

// Where in its first input the node's one result already lies, in bytes, if it does. The node's
// types are static and its host inputs are constants.
absl::StatusOr<std::optional<int64_t>> ViewOffset(const ir::Graph& graph, const ir::Node& node);

// Whether cutting a tensor along `axis` gives contiguous ranges. In nc1hwc0, the channels must be
// cut between blocks.
bool PartsAreContiguous(const ir::TensorType& type, int64_t axis);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_EXEC_VIEWS_H_
