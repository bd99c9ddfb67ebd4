// The graphs that a reader has open, one inside the other, and the names in each.
#ifndef KILN_IR_SCOPES_H_
#define KILN_IR_SCOPES_H_

#include <deque>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "ir/subgraphs.h"

namespace kiln::ir {

class Scopes {
 public:
  Graph& graph() { return graphs_.back().graph; }  // The innermost.

  // Between these two, graph() is a new subgraph. Opening fails past kMaxSubgraphDepth.
  absl::Status Open();
  OpenSubgraph Close();

  // The same for the names alone; graph() stays as it is.
  absl::Status OpenInPlace();
  void CloseInPlace() { scopes_.pop_back(); }

  // An error is raised when the name is used. False if the innermost scope has the name already.
  bool Define(const std::string& name, const absl::StatusOr<ValueId>& value);

  // A value of graph(), which captures it if need be. Nullopt if no open graph has the name.
  std::optional<absl::StatusOr<ValueId>> Find(const std::string& name);

 private:
  struct Scope {
    size_t graph = 0;
    absl::flat_hash_map<std::string, absl::StatusOr<ValueId>> values;
  };

  std::deque<OpenSubgraph> graphs_{1};
  std::deque<Scope> scopes_{1};
};

}  // namespace kiln::ir

#endif  // KILN_IR_SCOPES_H_
