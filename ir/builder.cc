#include "ir/builder.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "ir/inference.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/evaluate.h"
#include "ir/partial_lists.h"

namespace kiln::ir {
namespace {

// A result of up to this many elements is worth storing, however small the inputs are.
constexpr int64_t kSmallElements = int64_t{1} << 16;

}  // namespace

absl::StatusOr<std::optional<std::vector<Tensor>>> TryFold(const OpSchema& op, const OpCall& call,
                                                           Folding folding) {
  if (folding == Folding::kNever || op.evaluate == nullptr || call.inputs.empty())
    return std::nullopt;
  if (const std::optional<Tensor> list = PartialResult(op, call); list && IsComplete(*list)) {
    KILN_ASSIGN_OR_RETURN(const std::vector<TensorType> types, op.infer(call));
    return std::vector{Tensor::FromInts(types[0].dtype, list->type().shape, list->ToInts())};
  }

  int64_t budget = kSmallElements;
  for (const Operand& input : call.inputs) {
    if (input.type == nullptr) continue;
    if (input.value == nullptr) return std::nullopt;
    budget += input.type->elements();
  }
  KILN_ASSIGN_OR_RETURN(const std::vector<TensorType> types, op.infer(call));
  const auto grows = [&](const TensorType& type) {
    return type.is_static() && type.elements() > budget;
  };
  if (folding == Folding::kUnlessItGrows && std::ranges::any_of(types, grows)) return std::nullopt;
  return ops::Evaluate(op, call);
}

constexpr absl::string_view kPartSuffix = "/part";

std::string PartName(absl::string_view whole) {
  return absl::StrCat(whole, IsPartName(whole) ? "" : kPartSuffix);
}

bool IsPartName(absl::string_view name) { return absl::EndsWith(name, kPartSuffix); }

ValueId GraphBuilder::Fail(absl::Status error) {
  status_.Update(std::move(error));
  return graph_.AddValue("", {.ranked = false});
}

ValueId GraphBuilder::Constant(Tensor tensor) { return graph_.AddConstant("", std::move(tensor)); }

ValueId GraphBuilder::List(std::span<const int64_t> values) {
  return Constant(Tensor::FromInts(DType::kI64, {std::ssize(values)}, values));
}

ValueId GraphBuilder::Number(DType type, double value) {
  return Constant(Tensor::FromDoubles(type, {}, {&value, 1}));
}

ValueId GraphBuilder::Add(const OpSchema& op, std::vector<ValueId> inputs, Attributes attributes) {
  while (!inputs.empty() && inputs.back() == ValueId::kAbsent) inputs.pop_back();
  return AddNode({.op = &op, .attributes = std::move(attributes), .inputs = std::move(inputs)},
                 1)[0];
}

std::vector<ValueId> GraphBuilder::AddNode(Node node, size_t results) {
  node.name = node_name_;
  auto added = status_.ok() ? TryAdd(std::move(node)) : status_;
  if (added.ok() && added->size() < results)
    added = Invalid("needs ", results, " results, but has ", added->size());
  return added.ok() ? *std::move(added) : std::vector(results, Fail(added.status()));
}

absl::StatusOr<std::vector<ValueId>> GraphBuilder::TryAdd(Node node) {
  const std::vector<Operand> operands = graph_.OperandsOf(node);
  const OpCall call{node.attributes, operands};
  const std::string name(operands.empty() ? "" : operands[0].name);
  KILN_ASSIGN_OR_RETURN(const auto folded, TryFold(*node.op, call, folding_));
  if (folded) {
    for (const Tensor& result : *folded) node.outputs.push_back(graph_.AddConstant(name, result));
    return node.outputs;
  }

  if (std::ssize(graph_.body.nodes) >= kMaxNodes)
    return Exhausted("the graph has over ", kMaxNodes, " nodes");
  KILN_RETURN_IF_ERROR(Retype(graph_, node));
  for (const ValueId output : node.outputs) graph_[output].name = name;
  return graph_.body.nodes.emplace_back(std::move(node)).outputs;
}

ValueId GraphBuilder::Elementwise(Formula formula, std::vector<ValueId> inputs) {
  return Add(ops::kElementwise, std::move(inputs), ops::ElementwiseAttributes{std::move(formula)});
}

ValueId GraphBuilder::Elementwise(absl::string_view formula, std::vector<ValueId> inputs,
                                  const std::vector<NamedLiteral>& literals) {
  std::vector<DType> types(inputs.size());
  std::ranges::transform(inputs, types.begin(), [&](ValueId input) { return TypeOf(input).dtype; });
  Scanner scanner(formula);
  absl::StatusOr<Formula> parsed = ParseFormula(scanner, {types, literals});
  return parsed.ok() ? Elementwise(*std::move(parsed), std::move(inputs)) : Fail(parsed.status());
}

ValueId GraphBuilder::Cast(ValueId x, DType type) {
  if (TypeOf(x).dtype == type) return x;
  FormulaBuilder formula;
  return Elementwise(formula.Build(formula.Cast(formula.Input(0, TypeOf(x).dtype), type)), {x});
}

ValueId GraphBuilder::Reshape(ValueId x, const Dims& shape) {
  if (TypeOf(x).is_static() && TypeOf(x).shape == shape) return x;
  return Add(ops::kReshape, {x, List(shape)},
             ops::ReshapeAttributes{.allow_zero = std::ranges::count(shape, 0) > 0});
}

ValueId GraphBuilder::Transpose(ValueId x, Dims perm) {
  return Add(ops::kTranspose, {x}, ops::TransposeAttributes{std::move(perm)});
}

}  // namespace kiln::ir
