#include "tools/replay/vendor_graphs.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"
#include "tools/replay/vendor_layers.h"

namespace kiln::tools {
namespace {

namespace ops = ir::ops;
using ir::Dims;
using ir::DType;
using ir::ValueId;

// Operands of different types are promoted to the result's, or for a comparison to the first's.
ValueId Formula(Op& op, absl::string_view formula) {
  std::vector<ValueId> inputs;
  for (size_t i = 0; i == 0 || absl::StrContains(formula, absl::StrCat("$", i)); ++i) {
    const ValueId x = op.Input(i);
    const DType type = op.TypeOf(x).dtype;
    inputs.push_back(type == DType::kBool && formula != "$0"
                         ? x
                         : op.Cast(x, op.result_type() != DType::kBool
                                          ? op.result_type()
                                          : op.TypeOf(i == 0 ? x : inputs[0]).dtype));
  }
  return op.Cast(op.Elementwise(formula, inputs), op.result_type());
}

ValueId Spread(Op& op, ValueId x) { return op.Add(ops::kExpand, {x, op.List(op.result())}); }
ValueId Fill(Op& op) {
  op.set_folding(ir::Folding::kNever);
  return Spread(op, op.Number(op.result_type(), 1));
}

ValueId Norm(Op& op, ValueId x, size_t scale, bool centred) {
  const int64_t length = op.result().empty() ? 1 : op.result().back();
  return op.Add(ops::kNorm,
                {x, op.Row(scale, length), centred ? op.Row(scale + 1, length) : ValueId::kAbsent},
                ops::NormAttributes{1, 1e-5, centred});
}

ValueId Softmax(Op& op, bool log) {
  return op.Add(ops::kSoftmax, {op.Input(0)},
                ops::SoftmaxAttributes{std::ssize(op.result()) - 1, log});
}

// The result's sizes are matched with the input's from the first on.
ValueId Reduce(Op& op, ValueId x, ops::Reduction kind) {
  Dims axes;
  const Dims shape = op.ShapeOf(0);
  const bool keeps = shape.size() == op.result().size();
  for (size_t i = 0, kept = 0; i < shape.size(); ++i) {
    const bool stays = kept < op.result().size() && op.result()[kept] == shape[i];
    if (!stays) axes.push_back(static_cast<int64_t>(i));
    kept += stays || keeps ? 1 : 0;
  }
  return op.Add(ops::kReduce, {x, op.List(axes)}, ops::ReduceAttributes{kind});
}

ValueId Transpose(Op& op) {
  Dims shape = op.ShapeOf(0);
  Dims order;
  for (const int64_t size : op.result()) {
    const auto axis = std::ranges::find(shape, size);
    if (axis == shape.end()) return op.Refuse();
    order.push_back(axis - shape.begin());
    *axis = -1;
  }
  if (std::ranges::is_sorted(order)) return op.Refuse();
  return op.Add(ops::kTranspose, {op.Input(0)}, ops::TransposeAttributes{order});
}

ValueId Slice(Op& op) {
  return op.Add(ops::kSlice,
                {op.Input(0), op.List(Dims(op.result().size())), op.List(op.result())});
}

ValueId Concat(Op& op) {
  std::vector<ValueId> parts;
  for (size_t i = 0; i < op.profiled.inputs.size(); ++i) {
    if (op.ShapeOf(i).size() == op.result().size() &&
        op.profiled.inputs[i].dtype == op.result_type())
      parts.push_back(op.Input(i));
  }
  if (parts.empty()) return op.Refuse();
  const Dims first = op.TypeOf(parts[0]).shape;
  return op.Add(ops::kConcat, parts,
                ops::AxisAttributes{std::ranges::mismatch(first, op.result()).in1 - first.begin()});
}

// Of rows that are spread evenly over the table.
ValueId Gather(Op& op) {
  constexpr int64_t kMostRows = 1 << 24;
  const ValueId table = op.Input(0);
  const ir::TensorType indices{DType::kI64, op.ShapeOf(1)};
  if (!op.status().ok() || op.ShapeOf(0).empty() || !indices.is_static() ||
      !ir::CheckType(indices).ok() || indices.elements() > kMostRows)
    return op.Refuse();
  std::vector<int64_t> rows(indices.elements());
  for (int64_t i = 0; i < std::ssize(rows); ++i)
    rows[i] = i * std::max<int64_t>(op.ShapeOf(0)[0] / std::ssize(rows), 1) % op.ShapeOf(0)[0];
  return op.Add(ops::kGather,
                {table, op.Constant(ir::Tensor::FromInts(DType::kI64, indices.shape, rows))});
}

// The tensors of a list are taken as one.
ValueId ForEach(Op& op, absl::string_view formula) {
  int64_t total = 0;
  for (const ProfiledTensor& tensor : op.profiled.outputs) {
    total += ElementsOf(tensor.shape);
    if (ElementsOf({total}) == 0) return op.Refuse();
  }
  op.profiled.outputs[0].shape = {total};
  op.profiled.inputs.assign(2, op.profiled.outputs[0]);
  return Formula(op, formula);
}

// Its inputs are the result's gradient, and both halves of the operand.
ValueId SwiGluGradient(Op& op) {
  const ValueId given = op.Input(0), gate = op.Input(0), up = op.Input(0);
  op.profiled.outputs[0].shape = op.ShapeOf(0);
  op.Output(op.Elementwise("mul($0, mul($1, sigmoid($1)))", {given, gate}));
  return op.Elementwise("mul(mul($0, $2), mul(sigmoid($1), mul_add($1, sub(1, sigmoid($1)), 1)))",
                        {given, gate, up});
}

// Its inputs are the result's gradient, x, the reciprocal of each row's root, and the scale.
ValueId RmsNormGradient(Op& op) {
  if (op.result().size() < 2) return op.Refuse();
  const ValueId given = op.Input(0), x = op.Input(1), root = op.Input(2), scale = op.Input(3);
  Dims leading(op.result().size() - 1);
  std::iota(leading.begin(), leading.end(), 0);
  const ValueId terms = op.Elementwise("mul(mul(f32($0), f32($1)), f32($2))", {given, x, root});
  op.Output(
      op.Add(ops::kReduce, {terms, op.List(leading)}, ops::ReduceAttributes{ops::Reduction::kSum}));
  const ValueId scaled = op.Elementwise("mul($0, f32($1))", {terms, scale});
  const ValueId mean = op.Add(ops::kReduce, {scaled, op.List({std::ssize(leading)})},
                              ops::ReduceAttributes{ops::Reduction::kMean});
  return op.Cast(
      op.Elementwise("mul(f32($2), sub(mul(f32($0), f32($3)), mul(mul(f32($1), f32($2)), $4)))",
                     {given, x, root, scale, mean}),
      op.result_type());
}

// Its gradient is the same turn, backwards.
ValueId Rotary(Op& op) {
  Dims order(op.result().size());
  std::iota(order.begin(), order.end(), 0);
  return op.Add(ops::kRotary, {op.Input(0), op.Input(1), op.Input(2)},
                ops::RotaryAttributes{order});
}

constexpr std::pair<absl::string_view, absl::string_view> kFormulas[] = {
    {"abs", "abs($0)"},
    {"add", "add($0, $1)"},
    {"adds", "add($0, 3)"},
    {"axpy", "mul_add($1, 3, $0)"},
    {"cast", "$0"},
    {"cos", "cos($0)"},
    {"div", "div($0, $1)"},
    {"equal", "equal($0, $1)"},
    {"erf", "erf($0)"},
    {"exp", "exp($0)"},
    {"fastgelu", "mul($0, sigmoid(mul($0, 1.702)))"},
    {"gelu", "mul($0, sigmoid(mul($0, mul_add(mul($0, $0), 0.0713548, 1.595769))))"},
    {"greater", "less($1, $0)"},
    {"greaterequal", "less_equal($1, $0)"},
    {"less", "less($0, $1)"},
    {"lessequal", "less_equal($0, $1)"},
    {"log", "log($0)"},
    {"logicaland", "and($0, $1)"},
    {"logicalnot", "not($0)"},
    {"logicalor", "or($0, $1)"},
    {"maskedfill", "select($1, $2, $0)"},
    {"maximum", "max($0, $1)"},
    {"minimum", "min($0, $1)"},
    {"mul", "mul($0, $1)"},
    {"muls", "mul($0, 3)"},
    {"neg", "neg($0)"},
    {"notequal", "not(equal($0, $1))"},
    {"pow", "pow($0, $1)"},
    {"pows", "pow($0, $1)"},
    {"realdiv", "div($0, $1)"},
    {"reciprocal", "div(1, $0)"},
    {"relu", "max($0, 0)"},
    {"relugrad", "select(less(0, $1), $0, 0)"},
    {"rsqrt", "div(1, sqrt($0))"},
    {"select", "select($0, $1, $2)"},
    {"sigmoid", "sigmoid($0)"},
    {"sigmoidgrad", "mul($1, mul($0, sub(1, $0)))"},
    {"sin", "sin($0)"},
    {"sqrt", "sqrt($0)"},
    {"square", "mul($0, $0)"},
    {"sub", "sub($0, $1)"},
    {"swish", "mul($0, sigmoid($0))"},
    {"tanh", "tanh($0)"},
    {"tanhgrad", "mul($1, sub(1, mul($0, $0)))"},
    {"tensormove", "neg($0)"},  // A plain copy would be dropped.
};

constexpr std::pair<absl::string_view, ValueId (*)(Op&)> kOthers[] = {
    {"addrmsnorm", [](Op& op) { return Norm(op, Formula(op, "add($0, $1)"), 2, false); }},
    {"avgpool", [](Op& op) { return Pool(op, ops::Pooling::kMean); }},
    {"batchmatmul", MatMul},
    {"broadcastto", [](Op& op) { return Spread(op, op.Input(0)); }},
    {"concat", Concat},
    {"conv2d", Conv},
    {"conv2dbackpropfilter", ConvFilterGradient},
    {"conv2dbackpropinput", ConvInputGradient},
    {"fill", Fill},
    {"flashattentionscore", TrainingAttention},
    {"foreachaddlist", [](Op& op) { return ForEach(op, "mul_add($1, 3, $0)"); }},
    {"foreachmulscalar", [](Op& op) { return ForEach(op, "mul($0, 3)"); }},
    {"fusedinferattentionscore", InferenceAttention},
    {"gather", Gather},
    {"increflashattention", InferenceAttention},
    {"layernorm",
     [](Op& op) { return Norm(op, op.Input(0), op.profiled.inputs.size() > 3 ? 2 : 1, true); }},
    {"logsoftmax", [](Op& op) { return Softmax(op, true); }},
    {"lpnorm", [](Op& op) { return Reduce(op, op.Input(0), ops::Reduction::kSum); }},
    {"matmul", MatMul},
    {"maxpool", [](Op& op) { return Pool(op, ops::Pooling::kMax); }},
    {"oneslike", Fill},
    {"promptflashattention", InferenceAttention},
    {"quantbatchmatmul", QuantisedMatMul},
    {"reducemax", [](Op& op) { return Reduce(op, op.Input(0), ops::Reduction::kMax); }},
    {"reducemean", [](Op& op) { return Reduce(op, op.Input(0), ops::Reduction::kMean); }},
    {"reducesum", [](Op& op) { return Reduce(op, op.Input(0), ops::Reduction::kSum); }},
    {"rmsnorm", [](Op& op) { return Norm(op, op.Input(0), 1, false); }},
    {"rmsnormgrad", RmsNormGradient},
    {"rotarymul", Rotary},
    {"rotarypositionembedding", Rotary},
    {"rotarypositionembeddinggrad", Rotary},
    {"slice", Slice},
    {"softmax", [](Op& op) { return Softmax(op, false); }},
    {"stridedslice", Slice},
    {"swiglu",
     [](Op& op) {
       return op.Elementwise("mul(mul($0, sigmoid($0)), $1)",
                             {op.Input(0, op.result()), op.Input(0, op.result())});
     }},
    {"swiglugrad", SwiGluGradient},
    {"transdata", TransData},
    {"transpose", Transpose},
    {"zeroslike", Fill},
};

// "MatMulV3" is "matmul".
std::string KindOf(absl::string_view type) {
  std::string kind = absl::AsciiStrToLower(type);
  if (kind.size() > 2 && kind.end()[-2] == 'v' && absl::ascii_isdigit(kind.back()))
    kind.resize(kind.size() - 2);
  return kind;
}

std::optional<ValueId> Build(Op& op, absl::string_view type) {
  const std::string kind = KindOf(type);
  if (kind.ends_with("norm") || kind.ends_with("softmax") || kind.starts_with("reduce"))
    op.ReadFractalsAsMatrices();
  for (const auto& [name, formula] : kFormulas) {
    if (name == kind) return Formula(op, formula);
  }
  for (const auto& [name, build] : kOthers) {
    if (name == kind) return build(op);
  }
  // A last D marks the form that has as attributes what the other has as inputs.
  return kind.ends_with('d') ? Build(op, kind.substr(0, kind.size() - 1)) : std::nullopt;
}

}  // namespace

absl::StatusOr<ir::Graph> GraphOf(const ProfiledOp& profiled) {
  ir::Graph graph;
  Op op(profiled, graph);
  op.set_node_name(profiled.type);
  const bool plausible = profiled.outputs[0].dtype && ElementsOf(op.result()) > 0;
  const std::optional<ValueId> result = plausible ? Build(op, profiled.type) : op.Refuse();
  if (!result) return Unsupported("Kiln has no such operator");
  KILN_RETURN_IF_ERROR(op.status());
  if (op.TypeOf(*result).elements() != ElementsOf(op.result()) &&
      op.profiled.outputs[0].format != "FRACTAL_NZ")
    op.Refuse();
  KILN_RETURN_IF_ERROR(op.status());
  op.Output(*result);
  return graph;
}

}  // namespace kiln::tools
