#include "ir/onnx/node_importer.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_replace.h"
#include "ir/onnx/tensor_proto.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/definition.h"
#include "ir/ops/shape_ops.h"
#include "ir/ops/vector_matmul.h"

namespace kiln::ir {

NodeImporter::NodeImporter(Graph& graph, const OnnxNode& node, int64_t opset,
                           std::vector<ValueId> inputs)
    : GraphBuilder(graph, Folding::kUnlessItGrows),
      graph_(graph),
      node_(node),
      opset_(opset),
      inputs_(std::move(inputs)) {
  set_node_name(node.name);
}

NodeImporter NodeImporter::WithItems(Graph& graph, const OnnxNode& node, int64_t opset,
                                     std::vector<Item> items) {
  Values tensors(items.size());
  std::ranges::transform(items, tensors.begin(), &Item::tensor);
  NodeImporter importer(graph, node, opset, std::move(tensors));
  importer.items_ = std::move(items);
  return importer;
}

Values NodeImporter::InputSequence(size_t index) {
  Item item = InputItem(index);
  if (!item.sequence) Fail(Invalid("input ", index, " must be a sequence"));
  return std::move(item.sequence).value_or(Values());
}

ValueId NodeImporter::SetItem(size_t index, Item item) {
  if (item.sequence && std::ssize(*item.sequence) > kMaxSequenceLength)
    return Fail(Unsupported("a sequence has at most ", kMaxSequenceLength, " elements"));
  if (item.sequence) sequences_[index] = *std::move(item.sequence);
  return outputs_[index] = item.tensor;
}

Item NodeImporter::OutputItem(size_t index) const {
  const auto found = sequences_.find(index);
  return found != sequences_.end() ? Item{.sequence = found->second} : Item{outputs_.at(index)};
}

void NodeImporter::RefuseInput(size_t index, absl::string_view role) {
  if (HasInput(index)) Fail(Unsupported("the input ", role, " is not supported"));
}

void NodeImporter::RefuseInputsFrom(size_t index) {
  for (; index < inputs_.size(); ++index) RefuseInput(index, absl::StrCat("number ", index));
}

void NodeImporter::RefuseAttributesBut(std::initializer_list<absl::string_view> known) {
  for (const auto& [name, value] : node_.attributes) {
    // Tools write out defaults, which are mostly these.
    const auto* number = std::get_if<int64_t>(&value);
    const auto* text = std::get_if<std::string>(&value);
    if ((number != nullptr && *number == 0) || (text != nullptr && *text == "NONE")) continue;
    if (std::ranges::count(known, name) == 0)
      Fail(Unsupported("attribute \"", name, "\" is not supported"));
  }
}

std::optional<int64_t> NodeImporter::KnownNumber(ValueId x) const {
  const std::optional<Tensor> constant = ConstantOf(x);
  return constant && constant->type().elements() == 1 ? std::optional(constant->ToInts()[0])
                                                      : std::nullopt;
}

DType NodeImporter::Type(absl::string_view attribute, DType fallback) {
  const int64_t given = Int(attribute, 0);
  const absl::StatusOr<DType> type = given == 0 ? fallback : DTypeFromOnnx(given);
  if (!type.ok()) Fail(type.status());
  return type.value_or(fallback);
}

const Node* NodeImporter::Producer(ValueId value, const OpSchema& op) const {
  // Values are numbered in the order in which their nodes were added.
  const auto found = std::ranges::lower_bound(graph_.body.nodes, value, {},
                                              [](const Node& node) { return node.outputs[0]; });
  return found != graph_.body.nodes.end() && found->outputs[0] == value && found->op == &op
             ? &*found
             : nullptr;
}

ValueId NodeImporter::Input(size_t index) {
  return HasInput(index) ? inputs_[index] : Fail(Invalid("input ", index, " is missing"));
}

int64_t NodeImporter::Int(absl::string_view name, int64_t fallback) {
  return Find<int64_t>(name).value_or(fallback);
}

int64_t NodeImporter::RequiredInt(absl::string_view name) {
  if (!node_.attributes.contains(name)) Fail(Invalid("attribute \"", name, "\" is missing"));
  return Int(name, 1);
}

double NodeImporter::Float(absl::string_view name, double fallback) {
  return Find<double>(name).value_or(fallback);
}

Dims NodeImporter::Ints(absl::string_view name, const Dims& fallback) {
  const std::optional<Dims> values = Find<Dims>(name);
  return values && !values->empty() ? *values : fallback;
}

ValueId NodeImporter::ListArgument(absl::string_view attribute, size_t input) {
  if (const std::optional<Dims> values = Find<Dims>(attribute)) return List(*values);
  if (!HasInput(input)) return ValueId::kAbsent;
  const ValueId list = Cast(Input(input), DType::kI64);
  return TypeOf(list).is_static() && TypeOf(list).rank() == 0 ? Reshape(list, {1}) : list;
}

int NodeImporter::Rank(ValueId x, int at_least) {
  const TensorType type = TypeOf(x);
  if (!type.ranked) {
    Fail(Unsupported("the rank of \"", graph_[x].name,
                     "\" must be known when compiling; fixed input shapes may decide it"));
  } else if (type.rank() < at_least) {
    Fail(Invalid("needs rank ", at_least, " or more, but \"", graph_[x].name, "\" is ",
                 ToString(type)));
  }
  return std::max(type.rank(), at_least);
}

int NodeImporter::Axis(int64_t axis, int rank) {
  const absl::StatusOr<int> resolved = ops::ResolveAxis(axis, rank);
  if (!resolved.ok()) Fail(resolved.status());
  return resolved.value_or(0);
}

Dims NodeImporter::KnownList(ValueId list, absl::string_view role) {
  if (list == ValueId::kAbsent) {
    Fail(Invalid("the ", role, " are missing"));
  } else if (const std::optional<Tensor> constant = ConstantOf(list)) {
    const std::vector<int64_t> values = constant->ToInts();
    return {values.begin(), values.end()};
  } else {
    Fail(Unsupported("the ", role, " must be constant, but \"", graph_[list].name,
                     "\" is only known in a run"));
  }
  return {};
}

TensorType NodeImporter::StaticType(ValueId x, absl::string_view role) {
  TensorType type = TypeOf(x);
  if (!type.is_static())
    Fail(Unsupported("the shape of the ", role, " must be known when compiling, but is ",
                     ToString(type)));
  return type;
}

DType NodeImporter::real() const {
  const DType type = HasInput(0) ? TypeOf(inputs_[0]).dtype : DType::kF32;
  return type == DType::kF64 || (IsInteger(type) && SizeOf(type) >= 4) ? DType::kF64 : DType::kF32;
}

ValueId NodeImporter::InReals(absl::string_view formula, std::vector<ValueId> inputs,
                              const std::vector<NamedLiteral>& literals) {
  return Elementwise(absl::StrReplaceAll(formula, {{"real", NameOf(real())}}), std::move(inputs),
                     literals);
}

ValueId NodeImporter::Reduce(ops::Reduction kind, ValueId x, ValueId axes, bool keep_dims) {
  return Add(ops::kReduce, {x, axes}, ops::ReduceAttributes{kind, keep_dims});
}

ValueId NodeImporter::MatMul(ValueId a, ValueId b) {
  if (!IsInteger(TypeOf(a).dtype)) return Add(ops::kMatMul, {a, b});
  const DType type = TypeOf(a).dtype;
  const DType wide = TypeOf(b).dtype != type ? type : SizeOf(type) < 8 ? DType::kI32 : DType::kI64;
  return wide == type ? Add(ops::kVectorMatMul, {a, b})
                      : Cast(Add(ops::kVectorMatMul, {Cast(a, wide), Cast(b, wide)}), type);
}

ValueId NodeImporter::Gather(ValueId x, ValueId indices, int64_t axis) {
  return Add(ops::kGather, {x, indices}, ops::AxisAttributes{axis});
}

ValueId NodeImporter::Pick(ValueId x, int64_t index, int64_t axis) {
  return Squeeze(Add(ops::kSlice, {x, List({index}), List({index + 1}), List({axis})}), {axis});
}

ValueId NodeImporter::Part(ValueId x, int64_t axis, ValueId begin, ValueId end) {
  return Add(ops::kSlice, {x, begin, end, List({axis})});
}

ValueId NodeImporter::Concat(Values parts, int64_t axis) {
  return Add(ops::kConcat, std::move(parts), ops::AxisAttributes{axis});
}

ValueId NodeImporter::Filled(DType type, double value, Values lists) {
  return Add(ops::kExpand, {Number(type, value), Join(std::move(lists))});
}

ValueId NodeImporter::MoveAxis(ValueId x, int from, int to) {
  if (from == to) return x;
  Dims perm(Rank(x, std::max(from, to) + 1));
  std::iota(perm.begin(), perm.end(), 0);
  perm.erase(perm.begin() + from);
  perm.insert(perm.begin() + to, from);
  return Transpose(x, perm);
}

ValueId NodeImporter::Reverse(ValueId x, int64_t axis) {
  return Add(ops::kSlice, {x, List({-1}), List({INT64_MIN}), List({axis}), List({-1})});
}

ValueId NodeImporter::CountTo(ValueId count, DType type) {
  return Add(ops::kRange, {Number(type, 0), Cast(count, type), Number(type, 1)});
}

ValueId NodeImporter::Sizes(ValueId x, int64_t begin, int64_t end) {
  return Add(ops::kShape, {x}, ops::ShapeAttributes{begin, end});
}

ValueId NodeImporter::Volume(ValueId x, int64_t begin, int64_t end) {
  return Add(ops::kReduce, {Sizes(x, begin, end)}, ops::ReduceAttributes{ops::Reduction::kProd});
}

ValueId NodeImporter::AxesFrom(int begin, int end) {
  Dims axes(std::max(end - begin, 0));
  std::iota(axes.begin(), axes.end(), begin);
  return List(axes);
}

ValueId NodeImporter::Entry(ValueId list, int64_t index) {
  return Add(ops::kGather, {list, List({index})});
}

ValueId NodeImporter::Join(std::vector<ValueId> lists) {
  return lists.size() == 1 ? lists[0] : Add(ops::kConcat, std::move(lists));
}

ValueId NodeImporter::ReshapeTo(ValueId x, std::vector<ValueId> lists) {
  const ValueId shape = Join(std::move(lists));
  if (ConstantOf(shape)) return Reshape(x, KnownList(shape, "sizes"));
  return Add(ops::kReshape, {x, shape}, ops::ReshapeAttributes{.allow_zero = true});
}

ValueId NodeImporter::Unsqueeze(ValueId x, const Dims& axes) {
  std::vector<ValueId> lists;
  int64_t taken = 0;
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    lists.insert(lists.end(), {Sizes(x, taken, axes[i] - i), List({1})});
    taken = axes[i] - i;
  }
  lists.push_back(Sizes(x, taken));
  return ReshapeTo(x, std::move(lists));
}

ValueId NodeImporter::Squeeze(ValueId x, const Dims& axes) {
  std::vector<ValueId> lists;
  int64_t taken = 0;
  for (const int64_t axis : axes) {
    lists.push_back(Sizes(x, taken, axis));
    taken = axis + 1;
  }
  lists.push_back(Sizes(x, taken));
  return ReshapeTo(x, std::move(lists));
}

ValueId NodeImporter::AlongAxis(ValueId vector, int axis, int rank) {
  Dims shape(std::max(rank - axis, 1), 1);
  shape[0] = -1;
  return Reshape(vector, shape);
}

}  // namespace kiln::ir
