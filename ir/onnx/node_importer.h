// What an operator's importer works with: one ONNX node, and a builder that folds as it goes.
#ifndef KILN_IR_ONNX_NODE_IMPORTER_H_
#define KILN_IR_ONNX_NODE_IMPORTER_H_

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/enum_names.h"
#include "base/status.h"
#include "ir/builder.h"
#include "ir/onnx/onnx_graph.h"
#include "ir/ops/core_ops.h"

namespace kiln::ir {

using Values = std::vector<ValueId>;

// What a name stands for: a tensor, or a sequence whose length is known. With neither it is an
// input that is left out, or an empty optional. An optional that has an element is just that
// element.
struct Item {
  ValueId tensor = ValueId::kAbsent;
  std::optional<Values> sequence = std::nullopt;
};

inline constexpr int64_t kMaxSequenceLength = 1024;

// As in GraphBuilder, the first error sticks and methods then give placeholders.
//
// Importers compute shapes as lists in the graph. That serves open dimensions, and costs nothing
// for known ones.
class NodeImporter : public GraphBuilder {
 public:
  NodeImporter(Graph& graph, const OnnxNode& node, int64_t opset, std::vector<ValueId> inputs);
  static NodeImporter WithItems(Graph& graph, const OnnxNode& node, int64_t opset,
                                std::vector<Item> items);

  Graph& graph() const { return graph_; }
  const std::string& name() const { return node_.name; }
  const OnnxNode& node() const { return node_; }
  int64_t opset() const { return opset_; }
  const std::vector<ValueId>& inputs() const { return inputs_; }
  int output_count() const { return static_cast<int>(node_.outputs.size()); }

  ValueId Input(size_t index);
  ValueId OptionalInput(size_t index) const {
    return index < inputs_.size() ? inputs_[index] : ValueId::kAbsent;
  }
  bool HasInput(size_t index) const { return OptionalInput(index) != ValueId::kAbsent; }

  // An importer returns output 0 and sets the others. Using one that it does not set is an error.
  void SetOutput(size_t index, ValueId value) { outputs_[index] = value; }
  const std::map<size_t, ValueId>& outputs() const { return outputs_; }

  // For the operators that take or give sequences. One that sets a sequence as output 0 returns
  // kAbsent.
  Item InputItem(size_t index) const {
    return index < items_.size() ? items_[index] : Item{OptionalInput(index)};
  }
  Values InputSequence(size_t index);
  ValueId SetItem(size_t index, Item item);
  Item OutputItem(size_t index) const;

  // These fail for what an operator's importer does not take into account.
  void RefuseInput(size_t index, absl::string_view role);
  void RefuseInputsFrom(size_t index);
  void RefuseAttributesBut(std::initializer_list<absl::string_view> known);

  // T is one of OnnxAttribute's alternatives.
  template <typename T>
  std::optional<T> Find(absl::string_view name) {
    const auto found = node_.attributes.find(name);
    if (found == node_.attributes.end()) return std::nullopt;
    if (const T* value = std::get_if<T>(&found->second)) return *value;
    Fail(Invalid("attribute \"", name, "\" has the wrong kind of value"));
    return std::nullopt;
  }
  int64_t Int(absl::string_view name, int64_t fallback);
  int64_t RequiredInt(absl::string_view name);
  bool Flag(absl::string_view name, bool fallback = false) {
    return Int(name, fallback ? 1 : 0) != 0;
  }
  double Float(absl::string_view name, double fallback);
  Dims Ints(absl::string_view name, const Dims& fallback);
  template <NamedEnum T>
  T Enum(absl::string_view name, T fallback) {
    const std::string text = Find<std::string>(name).value_or(std::string(NameOf(fallback)));
    if (const std::optional<T> value = EnumNamed<T>(text)) return *value;
    Fail(Invalid("attribute \"", name, "\" must be one of ", ListNames<T>(), ", but is \"", text,
                 "\""));
    return fallback;
  }
  // An i64 list that older opsets give as an attribute and newer ones as an input, or kAbsent.
  ValueId ListArgument(absl::string_view attribute, size_t input);

  // These fail unless the answer is known while compiling.
  int Rank(ValueId x, int at_least = 0);
  int Axis(int64_t axis, int rank);  // Negative ones count from the end.
  Dims KnownList(ValueId list, absl::string_view role);

  // The one number in the value, if that is known.
  std::optional<int64_t> KnownNumber(ValueId x) const;
  // The type that an attribute names.
  DType Type(absl::string_view attribute, DType fallback);
  // The node that gives the value, if it is of this op. The pointer lasts until a node is added.
  const Node* Producer(ValueId value, const OpSchema& op) const;

  TensorType StaticType(ValueId x, absl::string_view role);

  // The float type that has room for arithmetic on the node's first input: f64 for f64 and
  // integers of 32 bits or more, and otherwise f32.
  DType real() const;
  // As Elementwise, for a formula in which `real(x)` casts to that type.
  ValueId InReals(absl::string_view formula, std::vector<ValueId> inputs,
                  const std::vector<NamedLiteral>& literals = {});

  ValueId Reduce(ops::Reduction kind, ValueId x, ValueId axes = ValueId::kAbsent,
                 bool keep_dims = true);
  ValueId MatMul(ValueId a, ValueId b);  // Also of integers, which the vector cores multiply.
  ValueId Gather(ValueId x, ValueId indices, int64_t axis = 0);
  ValueId Pick(ValueId x, int64_t index, int64_t axis = 0);  // Without that axis.
  // The positions [begin, end) of one axis. Each bound is a list of one.
  ValueId Part(ValueId x, int64_t axis, ValueId begin, ValueId end);
  ValueId Part(ValueId x, int64_t axis, int64_t begin, int64_t end) {
    return Part(x, axis, List({begin}), List({end}));
  }
  ValueId Concat(Values parts, int64_t axis);
  ValueId Filled(DType type, double value, Values lists);
  // With axis `from` at position `to`, and the others in their order.
  ValueId MoveAxis(ValueId x, int from, int to);
  ValueId Reverse(ValueId x, int64_t axis);
  // 0, 1, ..., up to but without the one number in `count`.
  ValueId CountTo(ValueId count, DType type = DType::kI64);

  // The list of x's sizes on the axes [begin, end).
  ValueId Sizes(ValueId x, int64_t begin = 0, int64_t end = kMaxRank);
  // Their product, as a list of one.
  ValueId Volume(ValueId x, int64_t begin, int64_t end = kMaxRank);
  // The list [begin, begin + 1, ..., end - 1].
  ValueId AxesFrom(int begin, int end);
  ValueId Entry(ValueId list, int64_t index);  // As a list of one.
  ValueId Join(std::vector<ValueId> lists);
  ValueId ReshapeTo(ValueId x, std::vector<ValueId> lists);
  // These take ascending axes of the higher rank.
  ValueId Unsqueeze(ValueId x, const Dims& axes);
  ValueId Squeeze(ValueId x, const Dims& axes);
  // A vector, shaped to broadcast along `axis` of a tensor of `rank`.
  ValueId AlongAxis(ValueId vector, int axis, int rank);

 private:
  Graph& graph_;
  const OnnxNode& node_;
  int64_t opset_;
  std::vector<ValueId> inputs_;
  std::map<size_t, ValueId> outputs_;
  std::vector<Item> items_;
  std::map<size_t, Values> sequences_;  // Among the outputs.
};

}  // namespace kiln::ir

#endif  // KILN_IR_ONNX_NODE_IMPORTER_H_
