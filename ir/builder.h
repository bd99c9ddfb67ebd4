// Adding nodes to a graph, with their types inferred.
#ifndef KILN_IR_BUILDER_H_
#define KILN_IR_BUILDER_H_

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/formula_text.h"
#include "ir/graph.h"

namespace kiln::ir {

// Whether a node whose result is already decided becomes a constant.
enum class Folding : uint8_t {
  kNever,
  kUnlessItGrows,  // Not if a large constant would take the place of smaller ones.
  kAlways,
};

// The node's results, if constants and known shapes decide them and `folding` allows it.
absl::StatusOr<std::optional<std::vector<Tensor>>> TryFold(const OpSchema& op, const OpCall& call,
                                                           Folding folding);

// For a value on the way to the one with this name. A value keeps a name only while it keeps its
// meaning, so that a compiled model can be compared with its source by name.
std::string PartName(absl::string_view whole);
bool IsPartName(absl::string_view name);

// Appends to a borrowed graph's body. The first error sticks: from then on each method gives a
// placeholder of unknown rank, so callers check status() once, at the end.
class GraphBuilder {
 public:
  GraphBuilder(Graph& graph, Folding folding) : graph_(graph), folding_(folding) {}

  const absl::Status& status() const { return status_; }
  ValueId Fail(absl::Status error);

  void set_folding(Folding folding) { folding_ = folding; }
  // For the nodes that follow. A result is named after its node's first input.
  void set_node_name(std::string name) { node_name_ = std::move(name); }

  // Copies, because adding to the graph moves its values.
  TensorType TypeOf(ValueId value) const { return graph_[value].type; }
  std::optional<Tensor> ConstantOf(ValueId value) const { return graph_[value].constant; }

  ValueId Constant(Tensor tensor);
  ValueId List(std::span<const int64_t> values);
  ValueId List(std::initializer_list<int64_t> values) { return List(std::span(values)); }
  ValueId Number(DType type, double value);  // Of rank 0.

  // Gives all of its results, of which there must be at least this many. The builder names it.
  std::vector<ValueId> AddNode(Node node, size_t results);

  // For ops with one result.
  ValueId Add(const OpSchema& op, std::vector<ValueId> inputs, Attributes attributes = {});
  template <typename Settings>
  ValueId Add(const OpSchema& op, std::vector<ValueId> inputs, const Settings& settings) {
    return Add(op, std::move(inputs), Encode(settings));
  }

  ValueId Elementwise(Formula formula, std::vector<ValueId> inputs);
  // Elementwise("max($0, floor)", {x}, {{"floor", 0.5}})
  ValueId Elementwise(absl::string_view formula, std::vector<ValueId> inputs,
                      const std::vector<NamedLiteral>& literals = {});
  // These two give `x` itself if nothing would change.
  ValueId Cast(ValueId x, DType type);
  ValueId Reshape(ValueId x, const Dims& shape);  // One size may be -1, and 0 means 0.
  ValueId Transpose(ValueId x, Dims perm);

 private:
  absl::StatusOr<std::vector<ValueId>> TryAdd(Node node);

  Graph& graph_;
  Folding folding_;
  std::string node_name_;
  absl::Status status_;
};

}  // namespace kiln::ir

#endif  // KILN_IR_BUILDER_H_
