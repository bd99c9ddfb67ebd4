#include "tools/replay/vendor_graphs.h"

#include <algorithm>
#include <cmath>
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
#include "ir/builder.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/fused_ops.h"

namespace kiln::tools {
namespace {

namespace ops = ir::ops;
using ir::Dims;
using ir::DType;
using ir::ValueId;

class Op : public ir::GraphBuilder {
 public:
  Op(const ProfiledOp& profiled, ir::Graph& graph)
      : GraphBuilder(graph, ir::Folding::kUnlessItGrows), profiled(profiled), graph_(graph) {}

  ValueId Refuse() {
    return Fail(Unsupported("its shapes or types are of a form that replay does not know"));
  }
  const Dims& result() const { return profiled.outputs[0].shape; }
  DType result_type() const { return profiled.outputs[0].dtype.value_or(DType::kF32); }
  Dims ShapeOf(size_t index) const {
    return index < profiled.inputs.size() ? profiled.inputs[index].shape : Dims();
  }

  ValueId Input(size_t index, const std::optional<Dims>& shape = std::nullopt) {
    const std::optional<DType> dtype =
        index < profiled.inputs.size() ? profiled.inputs[index].dtype : std::nullopt;
    const ir::TensorType type{dtype.value_or(DType::kF32), shape.value_or(ShapeOf(index))};
    if (!dtype || !type.is_static() || !ir::CheckType(type).ok() || type.elements() == 0)
      return Refuse();
    return graph_.body.inputs.emplace_back(
        graph_.AddValue(absl::StrCat("x", graph_.body.inputs.size()), type));
  }

  // A bias, a scale or a shift, which our kernels take in float32.
  ValueId Row(size_t index, int64_t length) {
    if (ShapeOf(index).empty() || !status().ok()) return ValueId::kAbsent;
    return graph_.body.inputs.emplace_back(
        graph_.AddValue(absl::StrCat("row", index), {DType::kF32, {length}}));
  }

  const ProfiledOp& profiled;

 private:
  ir::Graph& graph_;
};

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

// FRACTAL_NZ stores [..., R, C] as [..., C/16, R/16, 16, 16].
Dims MatrixOf(const ProfiledTensor& tensor) {
  Dims shape = tensor.shape;
  if (!absl::StartsWith(tensor.format, "FRACTAL_NZ") || shape.size() < 4 ||
      !ir::CheckType({DType::kF32, shape}).ok())
    return shape;
  const auto last = shape.end() - 4;
  const Dims matrix = {last[1] * last[2], last[0] * last[3]};
  shape.insert(shape.erase(last, shape.end()), matrix.begin(), matrix.end());
  return shape;
}

ValueId MatMul(Op& op) {
  if (op.profiled.inputs.size() < 2) return op.Refuse();
  const Dims a = MatrixOf(op.profiled.inputs[0]), b = MatrixOf(op.profiled.inputs[1]),
             y = MatrixOf(op.profiled.outputs[0]);
  if (std::min({a.size(), b.size(), y.size()}) < 2) return op.Refuse();
  for (const int turn_a : {0, 1}) {
    for (const int turn_b : {0, 1}) {
      if (a.rbegin()[1 - turn_a] == y.rbegin()[1] && a.rbegin()[turn_a] == b.rbegin()[1 - turn_b] &&
          b.rbegin()[turn_b] == y.back())
        return op.Add(ops::kMatMul, {op.Input(0, a), op.Input(1, b), op.Row(2, y.back())},
                      ops::MatMulAttributes{turn_a != 0, turn_b != 0});
    }
  }
  return op.Refuse();
}

Dims ImageOf(const Dims& shape) {
  return shape.size() == 5 && ir::CheckType({DType::kF32, shape}).ok()
             ? Dims{shape[0], shape[1] * shape[4], shape[2], shape[3]}
             : shape;
}

// The least stride, and then the least padding, that take x to y.
std::optional<ops::WindowAttributes> WindowBetween(const Dims& x, const Dims& kernel,
                                                   const Dims& y) {
  ops::WindowAttributes window;
  if (x.size() != 4 || y.size() != 4 || std::min({y[2], y[3], kernel[0], kernel[1]}) < 1)
    return std::nullopt;
  for (size_t i = 0; i < 2; ++i) {
    window.strides[i] = std::max<int64_t>(
        std::lround(static_cast<double>(x[2 + i]) / static_cast<double>(y[2 + i])), 1);
    const int64_t padding =
        std::max<int64_t>((y[2 + i] - 1) * window.strides[i] + kernel[i] - x[2 + i], 0);
    window.pads[i] = padding / 2;
    window.pads[2 + i] = padding - padding / 2;
  }
  return window;
}

// FRACTAL_Z weights are [C1 * KH * KW, N1, 16, C0]; their window is taken to be square.
ValueId Conv(Op& op) {
  const Dims x = ImageOf(op.ShapeOf(0)), y = ImageOf(op.result());
  Dims w = op.ShapeOf(1);
  if (x.size() != 4 || y.size() != 4 || w.size() != 4 || x[1] < 1 ||
      !ir::CheckType({DType::kF32, w}).ok())
    return op.Refuse();
  if (op.ShapeOf(0).size() == 5) {
    const int64_t side = std::lround(std::sqrt(w[0] / op.ShapeOf(0)[1]));
    if (side * side * op.ShapeOf(0)[1] != w[0]) return op.Refuse();
    w = {y[1], x[1], side, side};
  }
  const auto window = WindowBetween(x, {w[2], w[3]}, y);
  if (!window || w[1] < 1) return op.Refuse();
  return op.Add(ops::kConv, {op.Input(0, x), op.Input(1, w), op.Row(2, w[0])},
                ops::ConvAttributes{*window, x[1] / w[1]});
}

// The window is taken to be 3 x 3, unless the image is just halved.
ValueId Pool(Op& op, ops::Pooling kind) {
  const Dims x = ImageOf(op.ShapeOf(0)), y = ImageOf(op.result());
  const int64_t side = x.size() == 4 && y.size() == 4 && x[2] / 2 == y[2] && x[2] % 2 == 0 ? 2 : 3;
  const auto window = WindowBetween(x, {side, side}, y);
  return window ? op.Add(ops::kPool, {op.Input(0, x)},
                         ops::PoolAttributes{kind, {side, side}, *window})
                : op.Refuse();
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

// Between NCHW and NC1HWC0.
ValueId TransData(Op& op) {
  const bool packs = op.result().size() == 5;
  const Dims blocked = packs ? op.result() : op.ShapeOf(0);
  if (blocked.size() != 5 || ImageOf(blocked) != (packs ? op.ShapeOf(0) : op.result()))
    return op.Refuse();
  if (!packs) return op.Transpose(op.Input(0), {0, 1, 4, 2, 3});
  return op.Transpose(op.Input(0, Dims{blocked[0], blocked[1], blocked[4], blocked[2], blocked[3]}),
                      {0, 1, 3, 4, 2});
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
    {"sin", "sin($0)"},
    {"sqrt", "sqrt($0)"},
    {"square", "mul($0, $0)"},
    {"sub", "sub($0, $1)"},
    {"swish", "mul($0, sigmoid($0))"},
    {"tanh", "tanh($0)"},
    {"tensormove", "neg($0)"},  // A plain copy would be dropped.
};

constexpr std::pair<absl::string_view, ValueId (*)(Op&)> kOthers[] = {
    {"addrmsnorm", [](Op& op) { return Norm(op, Formula(op, "add($0, $1)"), 2, false); }},
    {"avgpool", [](Op& op) { return Pool(op, ops::Pooling::kMean); }},
    {"batchmatmul", MatMul},
    {"broadcastto", [](Op& op) { return Spread(op, op.Input(0)); }},
    {"concat", Concat},
    {"concatd", Concat},
    {"conv2d", Conv},
    {"fill", Fill},
    {"gather", Gather},
    {"layernorm",
     [](Op& op) { return Norm(op, op.Input(0), op.profiled.inputs.size() > 3 ? 2 : 1, true); }},
    {"logsoftmax", [](Op& op) { return Softmax(op, true); }},
    {"lpnorm", [](Op& op) { return Reduce(op, op.Input(0), ops::Reduction::kSum); }},
    {"matmul", MatMul},
    {"maxpool", [](Op& op) { return Pool(op, ops::Pooling::kMax); }},
    {"oneslike", Fill},
    {"reducemax", [](Op& op) { return Reduce(op, op.Input(0), ops::Reduction::kMax); }},
    {"reducemean", [](Op& op) { return Reduce(op, op.Input(0), ops::Reduction::kMean); }},
    {"reducesum", [](Op& op) { return Reduce(op, op.Input(0), ops::Reduction::kSum); }},
    {"rmsnorm", [](Op& op) { return Norm(op, op.Input(0), 1, false); }},
    {"slice", Slice},
    {"softmax", [](Op& op) { return Softmax(op, false); }},
    {"stridedslice", Slice},
    {"swiglu",
     [](Op& op) {
       return op.Elementwise("mul(mul($0, sigmoid($0)), $1)",
                             {op.Input(0, op.result()), op.Input(0, op.result())});
     }},
    {"transdata", TransData},
    {"transpose", Transpose},
    {"zeroslike", Fill},
};

// "MatMulV3" is "matmul".
std::string KindOf(const std::string& type) {
  std::string kind = absl::AsciiStrToLower(type);
  if (kind.size() > 2 && kind.end()[-2] == 'v' && absl::ascii_isdigit(kind.back()))
    kind.resize(kind.size() - 2);
  return kind;
}

std::optional<ValueId> Build(Op& op) {
  const std::string kind = KindOf(op.profiled.type);
  for (const auto& [name, formula] : kFormulas) {
    if (name == kind) return Formula(op, formula);
  }
  for (const auto& [name, build] : kOthers) {
    if (name == kind) return build(op);
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<ir::Graph> GraphOf(const ProfiledOp& profiled) {
  ir::Graph graph;
  Op op(profiled, graph);
  op.set_node_name(profiled.type);
  const ir::TensorType expected{op.result_type(), op.result()};
  const bool plausible =
      profiled.outputs[0].dtype && expected.is_static() && ir::CheckType(expected).ok();
  const std::optional<ValueId> result = plausible ? Build(op) : op.Refuse();
  if (!result) return Unsupported("Kiln has no such operator");
  KILN_RETURN_IF_ERROR(op.status());
  if (op.TypeOf(*result).elements() != expected.elements() &&
      profiled.outputs[0].format != "FRACTAL_NZ")
    op.Refuse();
  KILN_RETURN_IF_ERROR(op.status());
  graph.body.outputs = {*result};
  graph.output_names = {"y"};
  return graph;
}

}  // namespace kiln::tools
