// Turns pairs of an input and an output into state, which a session keeps on the device.
//
// A state that grows is stored with its growing axis first. New rows then go behind the old ones,
// and attention reads them through its strides:
//
//   present = concat(past, new) {axis = 2}    ->    state' = append(state, transpose(new))
//                                                   present = transpose(state')
//
// A scatter into a state of a fixed shape becomes scatter_into. Any other output is copied to the
// state at the end of a run.
#ifndef KILN_LOWERING_GRAPH_STATE_H_
#define KILN_LOWERING_GRAPH_STATE_H_

#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/graph.h"
#include "lowering/graph/options.h"

namespace kiln::lowering {

// Each pair is "IN:OUT", where a * in OUT stands for what the * in IN matches. Gives the output
// that goes with this input, if a pair has one.
std::optional<std::string> StateOutputOf(std::span<const std::string> pairs,
                                         absl::string_view input);

// Moves those inputs and outputs behind the others, in the form in which they are stored, and gives
// their number. Floats are stored in the type of --precision.
absl::StatusOr<size_t> BindState(ir::Graph& graph, std::span<const std::string> pairs,
                                 const GraphOptions& options);

}  // namespace kiln::lowering

#endif  // KILN_LOWERING_GRAPH_STATE_H_
