// The graph's text form, which docs/graph.md describes:
//
//   input %x : f32[1,3,8,8]
//   const %w : f32[4,3,1,1] = 0.5
//   %y = conv(%x, %w) {activation = relu} : f32[1,4,8,8] @stem/conv
//   %z = reshape(%y, [1, -1])
//   output %z as logits
#ifndef KILN_IR_TEXT_H_
#define KILN_IR_TEXT_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/graph.h"
#include "ir/ops/registry.h"

namespace kiln::ir {

struct PrintOptions {
  // Prints "..." for the values of large constants. Such text does not parse back.
  bool elide_large_constants = false;
};

// What introduces a control-flow op's subgraph: "then", "else", "branch" or "body".
absl::string_view SubgraphWord(const OpSchema& op, size_t index);

// The graph must pass Verify.
std::string PrintGraph(const Graph& graph, const PrintOptions& options = {});

// The result passes Verify. Errors start with "line 3, column 7: ".
absl::StatusOr<Graph> ParseGraph(absl::string_view text, const OpRegistry& registry);

}  // namespace kiln::ir

#endif  // KILN_IR_TEXT_H_
