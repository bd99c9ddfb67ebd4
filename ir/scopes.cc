#include "ir/scopes.h"

#include <utility>

#include "base/status.h"

namespace kiln::ir {

absl::Status Scopes::OpenInPlace() {
  if (scopes_.size() > kMaxSubgraphDepth)
    return Exhausted("subgraphs nest over ", kMaxSubgraphDepth, " deep");
  scopes_.push_back({scopes_.back().graph});
  return absl::OkStatus();
}

absl::Status Scopes::Open() {
  KILN_RETURN_IF_ERROR(OpenInPlace());
  ++scopes_.back().graph;
  graphs_.emplace_back();
  return absl::OkStatus();
}

OpenSubgraph Scopes::Close() {
  OpenSubgraph subgraph = std::move(graphs_.back());
  graphs_.pop_back();
  CloseInPlace();
  return subgraph;
}

bool Scopes::Define(const std::string& name, const absl::StatusOr<ValueId>& value) {
  return scopes_.back().values.emplace(name, value).second;
}

std::optional<absl::StatusOr<ValueId>> Scopes::Find(const std::string& name) {
  for (size_t level = scopes_.size(); level-- > 0;) {
    const auto found = scopes_[level].values.find(name);
    if (found == scopes_[level].values.end()) continue;
    if (!found->second.ok()) return found->second.status();
    ValueId value = *found->second;
    for (size_t inner = scopes_[level].graph + 1; inner < graphs_.size(); ++inner)
      value = graphs_[inner].Capture(graphs_[inner - 1].graph, value);
    return value;
  }
  return std::nullopt;
}

}  // namespace kiln::ir
